"""The chaos benchmark's test bed, faults, ground truth and audit."""
