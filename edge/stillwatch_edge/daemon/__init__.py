"""The daemon's main loop, and what its features share."""
