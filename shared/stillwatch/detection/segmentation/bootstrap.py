"""Bootstrap: keeps the first frames of a view, whose temporal median starts the background model."""

import numpy as np

from stillwatch.detection.buffers import Floats, aligned_zeros
from stillwatch.detection.illumination.cells import DARK
from stillwatch.detection.segmentation.background import Background
from stillwatch.settings.model import ModelSettings

SECONDS = 1.9  # long enough for someone who walks to uncover what is behind
SPACING = 0.15  # seconds between the frames that are kept


class Bootstrap:
    def __init__(self, shape: tuple[int, int]) -> None:
        self.frames: list[tuple[float, Floats]] = []
        self.shape = shape

    def add(self, planes: Floats, time: float) -> bool:
        """Returns whether the bootstrap is over, in which case this frame is not part of it."""
        if self.frames and time - self.frames[0][0] >= SECONDS:
            return True
        if not self.frames or time - self.frames[-1][0] >= SPACING:
            copy = aligned_zeros(3, *self.shape)
            copy[:] = planes
            self.frames.append((time, copy))
        return False

    def background(self, settings: ModelSettings) -> Background:
        return Background(settings, self.shape, _equalised(np.stack([planes for _, planes in self.frames])))


def _equalised(stack: Floats) -> Floats:
    """Give every frame the last one's exposure and white balance, which a camera takes a moment to find."""
    sample = stack[:, :, ::3, ::3].reshape(len(stack), 3, -1)
    gains = np.median((sample[-1, 0] + DARK) / (sample[:, 0] + DARK), axis=1)[:, None, None]
    tints = np.median((sample[-1, 1:] - gains * sample[:, 1:]) / (sample[-1, 0] + DARK), axis=2)
    stack[:, 0] += DARK
    stack *= gains[..., None]
    stack[:, 0] -= DARK
    stack[:, 1:] += tints[..., None, None] * stack[:, :1]
    return stack
