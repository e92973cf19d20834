"""The memory layout of a model's state: float32, shaped `(blocks, slots, 2 + channels, LANES)`.

Pixel `i = y * width + x` lives in block `i // LANES`, lane `i % LANES`. One field of one slot is thus a run of
neighbouring pixels, which loads straight into vector registers, and a slot that is not needed is never fetched
from memory. Slots are in rank order, the dominant component first. A dead slot has weight 0 and comes after the
live ones; a pixel whose weights are all 0 starts afresh from its next sample.
"""

import math

import numpy as np
from numpy.typing import NDArray

LANES = 64

WEIGHT = 0
VARIANCE = 1  # The expected squared distance from the mean, summed over the channels.
MEAN = 2  # Plus the channel.

State = NDArray[np.float32]

_CACHE_LINE = 64


def empty_state(pixels: int, slots: int, channels: int, variance: float) -> State:
    """A state with no live component, aligned so that no vector straddles two cache lines."""
    shape = (math.ceil(pixels / LANES), slots, MEAN + channels, LANES)
    size = math.prod(shape) * np.float32().itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    state = memory[start : start + size].view(np.float32).reshape(shape)
    state[:, :, VARIANCE] = variance  # So that dividing by a dead slot's variance is harmless.
    return state


def by_pixel(state: State, height: int, width: int) -> NDArray[np.float32]:
    """A copy of some part of a state, `(blocks, ..., LANES)`, rearranged as `(height, width, ...)`."""
    inner = state.shape[1:-1]
    return np.moveaxis(state, -1, 1).reshape(-1, *inner)[: height * width].reshape(height, width, *inner).copy()


def by_block(values: NDArray[np.float32]) -> State:
    """The inverse of `by_pixel`, for a whole state."""
    height, width, slots, fields = values.shape
    state = empty_state(height * width, slots, fields - MEAN, variance=1.0)
    state[:, 0, WEIGHT] = 1  # Padding lanes read as black, so make black their background.
    blocks, lanes = np.divmod(np.arange(height * width), LANES)
    state[blocks, :, :, lanes] = values.reshape(-1, slots, fields)
    return state
