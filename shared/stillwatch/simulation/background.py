"""The scenery as the camera sees it at one moment, with the tree moving in the wind."""

import math

import numpy as np
from PIL import ImageFilter

from stillwatch.simulation.scenery import CROWN, paint_scenery
from stillwatch.simulation.shot import Floats, mottle, smoothstep

# The whole crown, boughs and twigs each bend in their own way.
_BOUGH_FREQUENCIES = np.array([0.37, 0.83, 1.9])  # hertz
_BOUGH_SIZES = (0.5, 0.15, 0.05)  # in frame heights
_BOUGH_SWINGS = np.array([1.0, 0.6, 0.25])
_REACH = 1.35  # of the crown's radius: how far out the picture still moves


class Background:
    def __init__(self, width: int, height: int, seed: int, wind: float) -> None:
        random = np.random.default_rng(seed)
        self._width, self._wind = width, wind
        # A small frame is sampled from a finer painting, so that leaves move by less than a pixel.
        fine = 2 if height < 600 else 1
        painting = paint_scenery(width * fine, height * fine, random).filter(ImageFilter.BoxBlur(fine / 2 - 0.25))
        self._painting = np.asarray(painting.convert("YCbCr")).transpose(2, 0, 1).copy()
        self._luma = self._painting[0, ::fine, ::fine].astype(np.float32)
        self._chroma = self._painting[1:, :: 2 * fine, :: 2 * fine].astype(np.float32) - 128

        self._columns, x = _around(CROWN[0], CROWN[2], width)
        self._rows, y = _around(CROWN[1], CROWN[3], height)
        freedom = smoothstep((_REACH - np.hypot(x[None, :], y[:, None])) * 4) * np.float32(0.004 * height * fine)
        size = (len(x), len(y))
        modes = [[freedom * mottle(random, size, share * height) for _ in "xy"] for share in _BOUGH_SIZES]
        self._modes = np.array(modes, np.float32).transpose(1, 2, 3, 0).reshape(-1, len(_BOUGH_SIZES))
        self._rest = np.mgrid[self._rows, self._columns].astype(np.float32) * fine + 0.5

    def view(self, time: float, pan: float) -> tuple[Floats, Floats]:
        """New luma and chroma planes, for a camera turned right by `pan` frame widths, at most 1."""
        left = 2 * round(min(max(pan, 0), 1) * self._width / 2)
        if self._wind and left < self._columns.stop:
            self._sway(time)
        right = left + self._width
        return self._luma[:, left:right].copy(), self._chroma[:, :, left // 2 : right // 2].copy()

    def _sway(self, time: float) -> None:
        gust = self._wind * (1 + 0.5 * math.sin(0.45 * time) * math.sin(0.17 * time + 1))
        bends = (gust * _BOUGH_SWINGS * np.sin(math.tau * _BOUGH_FREQUENCIES * time)).astype(np.float32)
        rows, columns = (self._rest + np.dot(self._modes, bends).reshape(self._rest.shape)).astype(np.int32)
        places = rows.clip(0, self._painting.shape[1] - 1) * self._painting.shape[2] + columns
        flat = self._painting.reshape(3, -1)
        self._luma[self._rows, self._columns] = flat[0].take(places, mode="clip")
        half_rows, half_columns = (slice(span.start // 2, span.stop // 2) for span in (self._rows, self._columns))
        self._chroma[:, half_rows, half_columns] = flat[1:].take(places[::2, ::2], 1, mode="clip") - np.float32(128)


def _around(centre: float, radius: float, side: int) -> tuple[slice, Floats]:
    """The even span of pixels that the crown can reach, and each one's distance from its centre, in radii."""
    start = 2 * max(0, math.floor((centre - _REACH * radius) * side / 2))
    stop = 2 * math.ceil((centre + _REACH * radius) * side / 2)
    return slice(start, stop), (np.arange(start, stop, dtype=np.float32) / side - centre) / radius
