"""The picture that every stage works on: three small planes, in which light acts as a plain factor."""

import math

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from stillwatch.detection.canvas import Floats, canvas
from stillwatch.errors import ImageError
from stillwatch.frame import Frame, Pixels
from stillwatch.jit import inlined, kernel

ANALYSIS_PIXELS = 160 * 120
LEAST_SIDE = 16
CHROMA_WEIGHT = 2.0  # colour differences are small in YUV, but they are little disturbed by light and noise
CLIPPED = f32(248)  # luma above this says only "at least this bright"


class Reducer:
    """Averages square blocks of a frame into planes Y (0 is black, 255 white), U and V (0 is grey)."""

    def __init__(self, height: int, width: int) -> None:
        if min(height, width) < LEAST_SIDE:
            raise ImageError(f"a frame of {width}x{height} is too small; each side needs {LEAST_SIDE} pixels")
        nearest = round(math.sqrt(height * width / ANALYSIS_PIXELS))
        self._factor = max(1, min(nearest, min(height, width) // LEAST_SIDE))
        self.shape = height // self._factor, width // self._factor
        self._planes = canvas(3, *self.shape)
        self._column_sums = np.empty(width, np.uint16)

    def reduce(self, frame: Frame) -> Floats:
        """The frame's planes, valid until the next call."""
        luma = np.ascontiguousarray(frame.luma)
        u, v = map(np.ascontiguousarray, frame.chroma or (_NO_CHROMA, _NO_CHROMA))
        _reduce(luma, u, v, self._factor, frame.full_range, self._column_sums, self._planes, self.shape[1])
        return self._planes


_NO_CHROMA = np.empty((0, 0), np.uint8)


@inlined
def _sum_across(sums: NDArray[np.uint16], halves: int, side: int, scale: float, zero: float, row: Floats) -> None:
    for x in range(len(row)):
        total = f32(0)
        for i in range(side):
            total += f32(sums[np.uint64(x * halves // 2 + i)])
        row[x] = total * scale - zero


@kernel
def _average(
    source: Pixels, halves: int, zero: float, gain: float, sums: NDArray[np.uint16], plane: Floats, across: int
) -> None:
    """Each output pixel steps `halves / 2` source pixels, so chroma can follow luma at any factor."""
    side = max(1, halves // 2)
    scale, offset = f32(gain / side**2), f32(zero * gain)
    width = source.shape[1]
    for y in range(plane.shape[0]):
        top, row = y * halves // 2, plane[y, :across]
        first = source[top]
        if halves == 2:  # the two usual cases, spelt out so that they become vector code
            for x in range(len(row)):
                row[x] = f32(first[x]) * scale - offset
        elif halves == 4:
            second = source[top + 1]
            for x in range(len(row)):
                row[x] = (
                    f32(np.int32(first[2 * x] + first[2 * x + 1] + second[2 * x] + second[2 * x + 1])) * scale - offset
                )
        else:
            sums[:] = 0
            for line in range(top, top + side):
                pixels = source[line]
                for x in range(width):
                    sums[x] += pixels[x]
            _sum_across(sums, halves, side, scale, offset, row)
        plane[y, across:] = row[-1]


@kernel
def _reduce(
    luma: Pixels,
    u: Pixels,
    v: Pixels,
    factor: int,
    full_range: bool,
    sums: NDArray[np.uint16],
    planes: Floats,
    across: int,
) -> None:
    black, luma_gain, chroma_gain = (0.0, 1.0, 1.0) if full_range else (16.0, 255 / 219, 255 / 224)
    _average(luma, 2 * factor, black, luma_gain, sums, planes[0], across)
    if u.size:
        _average(u, factor, 128.0, chroma_gain * CHROMA_WEIGHT, sums, planes[1], across)
        _average(v, factor, 128.0, chroma_gain * CHROMA_WEIGHT, sums, planes[2], across)
    else:
        planes[1:] = 0
