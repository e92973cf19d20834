"""Padded image buffers, and the vector arithmetic that the stages share.

A buffer is a stack of planes whose rows are a whole number of vectors long, with spare rows before and after.
A kernel can therefore walk it by flat index, and read a pixel's neighbours, with no test for edges.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stillwatch.simd.jit import inlined
from stillwatch.simd.vectors import WIDTH, Vector, maximum, minimum

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]
Colour = tuple[Vector, Vector, Vector]

NOT_SUBNORMAL = 1e-9  # added to a number that would decay for ever, and become slow to compute with
SPARE_ROWS = 8
_CACHE_LINE = 64


def padded(width: int) -> int:
    return -(-width // WIDTH) * WIDTH


def aligned_zeros(*shape: int, dtype: type = np.float32) -> NDArray[Any]:
    """Zeros of shape (..., height, padded width), starting on a cache line."""
    shape = (*shape[:-1], padded(shape[-1]))
    size, spare = int(np.prod(shape)), SPARE_ROWS * shape[-1]
    memory: NDArray[Any] = np.zeros(size + 2 * spare + _CACHE_LINE, dtype)
    start = spare + -memory[spare:].ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[start : start + size].reshape(shape)


@inlined
def distance(one: Colour, other: Colour) -> Vector:
    """Squared, like the variances that it is compared with."""
    y, u, v = one[0] - other[0], one[1] - other[1], one[2] - other[2]
    return y * y + u * u + v * v


@inlined
def scaled(colour: Colour, gain: Vector) -> Colour:
    return colour[0] * gain, colour[1] * gain, colour[2] * gain


@inlined
def absolute(value: Vector) -> Vector:
    return maximum(value, 0.0 - value)


@inlined
def clamp(value: Vector, least: float, most: float) -> Vector:
    return minimum(maximum(value, least), most)
