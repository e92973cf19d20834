"""Rotation by quarter turns, and mirroring."""

from typing import NamedTuple, Self

import numpy as np

from stillwatch.imaging.frame import Frame
from stillwatch.imaging.pixels import Pixels
from stillwatch.settings.camera import CameraSettings

_ROTATIONS = {0: (False, False, False), 90: (True, False, True), 180: (True, True, False), 270: (False, True, True)}


class Orientation(NamedTuple):
    """One of a frame's eight orientations. The transposition comes before the flips."""

    hflip: bool = False
    vflip: bool = False
    transpose: bool = False

    @classmethod
    def of(cls, settings: CameraSettings) -> Self:
        """`rotation` clockwise, and then `flip`."""
        hflip, vflip, transpose = _ROTATIONS[settings.rotation]
        return cls(hflip != (settings.flip == "horizontal"), vflip != (settings.flip == "vertical"), transpose)

    def apply(self, frame: Frame) -> Frame:
        """The frame in this orientation, or the frame itself if nothing changes."""
        if not any(self):
            return frame
        chroma = frame.chroma and (self._orient(frame.chroma[0]), self._orient(frame.chroma[1]))
        return Frame(frame.time, self._orient(frame.luma), chroma, frame.full_range)

    def _orient(self, plane: Pixels) -> Pixels:
        plane = plane.T if self.transpose else plane
        return np.ascontiguousarray(plane[:: -1 if self.vflip else 1, :: -1 if self.hflip else 1])
