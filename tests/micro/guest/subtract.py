"""MicroPython: run the mixture alone on frames.raw, at the learning rate given, into masks.raw and state.raw."""

import sys

from stillwatch_micro.frame import PIXELS
from stillwatch_micro.mixture import RATE_ONE, Mixture

mixture, frame, mask = Mixture(), bytearray(PIXELS), bytearray(PIXELS)
with open("frames.raw", "rb") as frames, open("masks.raw", "wb") as masks:
    while frames.readinto(frame):
        mixture.apply(frame, round(float(sys.argv[1]) * RATE_ONE), mask)
        masks.write(mask)
with open("state.raw", "wb") as state:
    state.write(mixture.state)
