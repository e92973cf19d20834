"""A small canvas on which an actor is drawn in its own coordinates, then laid into the shot with smooth edges."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw

from stillwatch.simulation.shot import Colour, Floats, Shot

Point = tuple[float, float]
Extent = tuple[float, float]
"""How far a figure can reach to either side of its feet, and above them."""

_FINE = 2  # drawn this many times larger, then reduced
_CIRCLE = [(math.cos(step * math.tau / 16), math.sin(step * math.tau / 16)) for step in range(16)]


class Sprite:
    def __init__(self, shot: Shot, extent: Extent, origin: Point, across: Point, up: Point) -> None:
        """`origin` is a place in the shot; `across` and `up` are the figure's unit vectors, all in pixels."""
        self._shot, self._origin, self._across, self._up = shot, origin, across, up
        reach, top = extent
        xs, ys = zip(*(self._in_shot((x, y)) for x in (-reach, reach) for y in (-0.05, top)), strict=True)
        self._bounds = min(xs), min(ys), max(xs), max(ys)
        self._columns, self._rows = _even_span(xs, shot.width), _even_span(ys, shot.height)
        self._size = (self._columns.stop - self._columns.start, self._rows.stop - self._rows.start)
        self.in_view = min(self._size) > 0
        # The four bands hold Y, U, V and opacity. Unlike RGBA, Pillow reduces CMYK band by band.
        self._canvas = Image.new("CMYK", (self._size[0] * _FINE, self._size[1] * _FINE))
        self._pen = ImageDraw.Draw(self._canvas)

    def polygon(self, corners: Sequence[Point], colour: Colour) -> None:
        left, top = self._columns.start, self._rows.start
        points = [((x - left) * _FINE, (y - top) * _FINE) for x, y in map(self._in_shot, corners)]
        self._pen.polygon(points, fill=_ink(colour))

    def box(self, left: float, bottom: float, right: float, top: float, colour: Colour) -> None:
        self.polygon([(left, bottom), (right, bottom), (right, top), (left, top)], colour)

    def disc(self, centre: Point, radius: float, colour: Colour) -> None:
        self.polygon([(centre[0] + radius * x, centre[1] + radius * y) for x, y in _CIRCLE], colour)

    def limb(self, joints: Sequence[Point], radius: float, colour: Colour) -> None:
        for (x0, y0), (x1, y1) in pairwise(joints):
            scale = radius / math.hypot(x1 - x0, y1 - y0)
            dx, dy = (x1 - x0) * scale, (y1 - y0) * scale
            side = [(x0 - dy, y0 + dx), (x1 - dy, y1 + dx), (x1 + dx * 0.8, y1 + dy * 0.8)]
            other = [(x1 + dy, y1 - dx), (x0 + dy, y0 - dx), (x0 - dx * 0.8, y0 - dy * 0.8)]
            self.polygon(side + other, colour)

    def paste(self, texture: Floats) -> None:
        """Lay the figure into the shot and its true mask, with a texture that spans the figure's extent."""
        picture = self._canvas.reduce(_FINE)
        full, half = (
            np.asarray(each).transpose(2, 0, 1).astype(np.float32, "C") for each in (picture, picture.reduce(2))
        )
        luma, chroma = self._under()
        luma *= 1 - full[3] / 255
        luma += full[0] * self._fitted(texture)
        chroma *= 1 - half[3] / 255
        chroma += half[1:3] - half[3] * (128 / 255)
        self._shot.truth[self._rows, self._columns][full[3] > 127] = 255

    def darken(self, depth: float) -> None:
        """Cast the figure as a shadow that takes away this share of the light."""
        gain = 1 - np.asarray(self._canvas.getchannel(3).reduce(_FINE), np.float32) * (depth / 255)
        luma, chroma = self._under()
        luma *= gain
        chroma *= gain[::2, ::2]

    def _in_shot(self, point: Point) -> Point:
        x, y = point
        return (
            self._origin[0] + x * self._across[0] + y * self._up[0],
            self._origin[1] + x * self._across[1] + y * self._up[1],
        )

    def _under(self) -> tuple[Floats, Floats]:
        rows, columns = (slice(span.start // 2, span.stop // 2) for span in (self._rows, self._columns))
        return self._shot.luma[self._rows, self._columns], self._shot.chroma[:, rows, columns]

    def _fitted(self, texture: Floats) -> Floats:
        left, top, right, bottom = self._bounds
        # The canvas overhangs the bounds by up to two pixels.
        x_scale, y_scale = texture.shape[1] / (right - left + 4), texture.shape[0] / (bottom - top + 4)
        x, y = (self._columns.start - left + 2) * x_scale, (self._rows.start - top + 2) * y_scale
        box = (x, y, x + self._size[0] * x_scale, y + self._size[1] * y_scale)
        return np.asarray(Image.fromarray(texture).resize(self._size, Image.Resampling.BILINEAR, box))


def _even_span(values: Sequence[float], limit: int) -> slice:
    start, stop = 2 * math.floor(min(values) / 2), 2 * math.ceil(max(values) / 2)
    return slice(min(max(start, 0), limit), min(max(stop, 0), limit))


@cache
def _ink(colour: Colour) -> tuple[int, ...]:
    return (*Image.new("RGB", (1, 1), colour).convert("YCbCr").tobytes(), 255)


def shade(colour: Colour, gain: float) -> Colour:
    red, green, blue = (min(255, round(value * gain)) for value in colour)
    return red, green, blue
