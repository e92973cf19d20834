"""Turns frames the right way up and hides the privacy zones, before anything else sees them."""

from collections.abc import Sequence

from stillwatch.imaging.frame import Frame
from stillwatch.imaging.orientation import Orientation
from stillwatch.privacy import Blackout
from stillwatch.settings.camera import CameraSettings
from stillwatch.settings.fields import Polygon
from stillwatch_edge.cameras.source import Capture

Flips = tuple[bool, bool]
"""Left to right, and top to bottom. Both together make a half turn."""


class View:
    def __init__(self, settings: CameraSettings, privacy: Sequence[Polygon] = ()) -> None:
        self._orientation = Orientation.of(settings)
        self.flips: Flips = self._orientation.hflip, self._orientation.vflip
        self.blackout = Blackout(privacy) if privacy else None

    @property
    def alters(self) -> bool:
        """Whether any pixel changes. If so, nothing may be recorded as the camera sent it."""
        return self.blackout is not None or any(self._orientation)

    def apply(self, frame: Frame, flipped: Flips = (False, False)) -> Frame:
        """What may be seen of a frame that nobody will overwrite, and that its sensor may have flipped already."""
        hflip, vflip, transpose = self._orientation
        frame = Orientation(hflip != flipped[0], vflip != flipped[1], transpose).apply(frame)
        return self.blackout.apply(frame) if self.blackout else frame

    def capture(self, frame: Frame, flipped: Flips = (False, False)) -> Capture:
        frame = self.apply(frame, flipped)
        return Capture(frame, lambda: frame)
