"""Privacy masks: polygons that are blacked out before a frame is analysed or shown."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from stillwatch.imaging.frame import Frame

Corners = Sequence[tuple[float, float]]


class Blackout:
    """Polygons, in fractions of the frame, to be painted black on frames of any size."""

    def __init__(self, polygons: Sequence[Corners]) -> None:
        self._polygons = polygons
        self._masks = lru_cache(maxsize=4)(self._rasterise)  # a camera alternates between its streams' sizes

    def apply(self, frame: Frame) -> Frame:
        """A copy with the polygons black; with no polygons, the frame itself."""
        if self._polygons:
            frame = frame.copy()
            self.paint(frame)
        return frame

    def paint(self, frame: Frame) -> None:
        """Black the polygons out in place."""
        if self._polygons:
            full, half = self._masks(frame.width, frame.height)
            np.copyto(frame.luma, np.uint8(0 if frame.full_range else 16), where=full)
            for plane in frame.chroma or ():
                np.copyto(plane, np.uint8(128), where=half)

    def _rasterise(self, width: int, height: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """The luma and chroma masks. Both cover every 2x2 block that a polygon touches."""
        canvas = Image.new("L", (width, height))
        for polygon in self._polygons:
            ImageDraw.Draw(canvas).polygon([(x * width, y * height) for x, y in polygon], fill=255)
        half = np.asarray(canvas.reduce(2)) > 0
        return np.ascontiguousarray(half.repeat(2, axis=0).repeat(2, axis=1)[:height, :width]), half
