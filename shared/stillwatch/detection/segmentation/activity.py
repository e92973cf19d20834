"""The activity map: the share of recent time for which frame differencing has found each pixel changing.

Unlike the background model it learns everywhere, so what sways for long shows in it even if it was taken for an object.
"""

import numpy as np

from stillwatch.detection.buffers import NOT_SUBNORMAL, Bytes, Floats, aligned_zeros
from stillwatch.simd.jit import inlined, kernel
from stillwatch.simd.planes import read, total, write
from stillwatch.simd.vectors import WIDTH, Flags, Vector, filled, where

THRESHOLD = 12.0  # the squared difference, in variances of the picture's noise, that is a change
MIN_MEMORY, MAX_MEMORY = 6.0, 20.0  # seconds; in between, the memory is as long as the view has been watched
PAST_SECONDS = 2.5  # the past map is from one to two times as old as this
LAG = 0.19  # seconds: the least age of the picture that a frame is compared with


@inlined
def has_changed(difference: Vector, variance: Vector) -> Flags:
    return difference * difference > THRESHOLD * variance


class Activity:
    def __init__(self, shape: tuple[int, int], luma: Floats, time: float) -> None:
        self.map = aligned_zeros(*shape)
        self.past, self._next_past = aligned_zeros(*shape), aligned_zeros(*shape)
        """The map as it was some seconds ago, before whatever is now arriving."""
        self.mean = 0.0
        self.changed: Bytes = aligned_zeros(*shape, dtype=np.uint8)
        """1 where the latest update found a change."""
        self._newer, self._older = aligned_zeros(*shape), aligned_zeros(*shape)
        self._newer[:] = self._older[:] = luma
        self._began = self._updated = self._copied = time

    def earlier(self, time: float) -> Floats:
        """The luma of a moment ago: about the same moment at any frame rate."""
        return self._newer if time - self._updated >= LAG else self._older

    def update(self, compensated: Floats, time: float) -> None:
        if time - self._updated < LAG:
            return
        rate = min(time - self._updated, 1.0) / min(max(time - self._began, MIN_MEMORY), MAX_MEMORY)
        self.mean = _update(compensated, self._newer, rate, self._older, self.changed, self.map)
        self._newer, self._older, self._updated = self._older, self._newer, time
        if time - self._copied >= PAST_SECONDS:
            self.past, self._next_past, self._copied = self._next_past, self.past, time
            self._next_past[:] = self.map


@kernel(allocates=False)
def _update(compensated: Floats, before: Floats, rate: float, kept: Floats, changes: Bytes, activity: Floats) -> float:
    size, sums = activity.size, filled(0.0)
    for at in range(0, size, WIDTH):
        luma, usual = read(compensated, at), read(activity, at)
        changed = where(has_changed(luma - read(before, at), read(compensated, 3 * size + at)), 1.0, NOT_SUBNORMAL)
        write(activity, at, usual + rate * (changed - usual))
        write(changes, at, changed)
        write(kept, at, luma)
        sums += usual
    return float(total(sums) / size)
