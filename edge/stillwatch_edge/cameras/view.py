"""Turns frames the right way up and hides the privacy zones, before anything else sees them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stillwatch.imaging.frame import Frame
from stillwatch.imaging.pixels import Pixels
from stillwatch.privacy import Blackout
from stillwatch.settings.camera import CameraSettings
from stillwatch.settings.fields import Polygon
from stillwatch_edge.cameras.source import Capture

Flips = tuple[bool, bool]
"""Left to right, and top to bottom. Both together make a half turn."""


class View:
    def __init__(self, settings: CameraSettings, privacy: Sequence[Polygon] = ()) -> None:
        turned = settings.rotation == 180
        self.flips: Flips = turned != (settings.flip == "horizontal"), turned != (settings.flip == "vertical")
        self.blackout = Blackout(privacy) if privacy else None

    def capture(self, frame: Frame, flipped: Flips = (False, False)) -> Capture:
        """Make a capture of a frame that nobody will overwrite, and that its sensor may have flipped already."""
        if flipped != self.flips:
            frame = _flip(frame, flipped[0] != self.flips[0], flipped[1] != self.flips[1])
        if self.blackout:
            frame = self.blackout.apply(frame)
        return Capture(frame, lambda: frame)


def _flip(frame: Frame, across: bool, down: bool) -> Frame:
    def flip(plane: Pixels) -> Pixels:
        return np.ascontiguousarray(plane[:: -1 if down else 1, :: -1 if across else 1])

    chroma = frame.chroma and (flip(frame.chroma[0]), flip(frame.chroma[1]))
    return replace(frame, luma=flip(frame.luma), chroma=chroma)
