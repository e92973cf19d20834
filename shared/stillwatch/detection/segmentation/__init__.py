"""Background subtraction: from the compensated picture to blobs and their features."""
