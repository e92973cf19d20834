"""Frames, colour conversion, PNG and JPEG encoding, and overlays."""
