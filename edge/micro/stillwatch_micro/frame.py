"""The one size of picture that the node works on: grey, a byte a pixel, row after row."""

WIDTH = 80
HEIGHT = 60
PIXELS = WIDTH * HEIGHT
