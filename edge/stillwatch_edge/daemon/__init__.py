"""What the daemon's main loop and its features share."""
