"""Follows blobs from frame to frame, and classifies the tracks."""
