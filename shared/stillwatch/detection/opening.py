"""The first moments of a view. They start the background model, and are then searched like any others."""

import numpy as np

from stillwatch.detection.background import Background
from stillwatch.detection.canvas import Floats, canvas
from stillwatch.settings.model import ModelSettings

SECONDS = 1.9  # long enough for someone who walks to uncover what is behind
SPACING = 0.15  # seconds between the frames that are kept


class Opening:
    def __init__(self, shape: tuple[int, int]) -> None:
        self.moments: list[tuple[float, Floats]] = []
        self.shape = shape

    def add(self, planes: Floats, time: float) -> bool:
        """Returns whether the opening is over, in which case this frame is not part of it."""
        if self.moments and time - self.moments[0][0] >= SECONDS:
            return True
        if not self.moments or time - self.moments[-1][0] >= SPACING:
            copy = canvas(3, *self.shape)
            copy[:] = planes
            self.moments.append((time, copy))
        return False

    def background(self, settings: ModelSettings) -> Background:
        return Background(settings, self.shape, np.stack([planes for _, planes in self.moments]), SECONDS)
