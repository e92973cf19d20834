"""Stillwatch for microcontroller cameras, in MicroPython. docs/micropython.md describes it for users."""

VERSION = "0.2.0"
