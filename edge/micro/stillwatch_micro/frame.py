"""The node's fixed frame format: 8-bit greyscale, row-major."""

WIDTH = 80
HEIGHT = 60
PIXELS = WIDTH * HEIGHT
