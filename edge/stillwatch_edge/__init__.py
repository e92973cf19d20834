"""The daemon that runs beside the camera."""
