"""The frame being rendered, before sensor noise and quantisation."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from stillwatch.imaging.pixels import Pixels

Floats = NDArray[np.floating[Any]]
Colour = tuple[int, int, int]


@dataclass(slots=True)
class Shot:
    """YUV 4:2:0 with even sides, in floats so that light can multiply it."""

    time: float
    """Seconds into the script."""
    luma: Floats
    chroma: Floats
    """Shape (2, height / 2, width / 2), with grey at 0."""
    truth: Pixels
    noise: float
    """The sensor's standard deviation, in grey levels."""
    seed: int
    random: np.random.Generator
    """Seeded by the scene and this shot's time."""

    @property
    def width(self) -> int:
        return int(self.luma.shape[1])

    @property
    def height(self) -> int:
        return int(self.luma.shape[0])

    @property
    def unit(self) -> float:
        """Pixels: the height of a 4:3 frame of this area, so that a thing covers the same share of any frame."""
        return math.sqrt(self.width * self.height * 3 / 4)

    def grid(self) -> tuple[Floats, Floats]:
        """A row of x and a column of y, in fractions of the frame."""
        x, y = (np.linspace(0, 1, side, dtype=np.float32) for side in (self.width, self.height))
        return x[None, :], y[:, None]

    def light(self, gain: float | Floats) -> None:
        """Scale the brightness, evenly or by a gain for each pixel."""
        gains = np.broadcast_to(np.asarray(gain, np.float32), self.luma.shape)
        self.luma *= gains
        self.chroma *= gains[::2, ::2]

    def veil(self, brightness: float | Floats, opacity: float | Floats) -> None:
        """Put something grey in front of the picture."""
        self.light(1 - opacity)
        self.luma += brightness * opacity


def mottle(random: np.random.Generator, size: tuple[int, int], cell: float) -> Floats:
    """Smooth noise of about unit deviation, with patches `cell` pixels across."""
    columns, rows = (math.ceil(side / max(cell, 1)) + 1 for side in size)
    coarse = Image.fromarray(random.standard_normal((rows, columns), np.float32))
    return np.asarray(coarse.resize(size, Image.Resampling.BICUBIC))


def smoothstep(values: Floats) -> Floats:
    """0 below 0 and 1 above 1, with a soft edge between."""
    values = values.clip(0, 1)
    return values * values * (3 - 2 * values)
