"""Draws the classified blobs into the update mask and the foreground mask."""

import numpy as np
from numpy.typing import NDArray

from stillwatch.detection.buffers import Bytes, Floats
from stillwatch.detection.segmentation.components import LABEL, ROW, START, STOP, Runs
from stillwatch.detection.update_mask import Update
from stillwatch.simd.jit import inlined, kernel
from stillwatch.simd.planes import columns, read, write
from stillwatch.simd.vectors import WIDTH, maximum, where

Updates = NDArray[np.int64]

DILATION = 1  # pixels around a blob that share its update mode, for its edge is blurred
MARGIN_DILATION = 4
MASK_SCORE = 0.55  # the least foreground score at the edge of the mask


@inlined
def _mark(update_mask: Bytes, y: int, start: int, stop: int, dilation: int, update: int) -> None:
    height, stride = update_mask.shape
    for row in range(y - dilation, y + dilation + 1):
        if 0 <= row < height:
            for x in range(start - dilation, stop + dilation, WIDTH):
                place, at = columns(x), row * stride + x
                inside = (place >= 0.0) & (place < stop + dilation) & (place < stride)
                write(update_mask, at, maximum(read(update_mask, at), where(inside, update, Update.LEARN.value)))


@inlined
def _trimmed(scores: Floats, y: int, start: int, stop: int) -> tuple[int, int]:
    """Without the faint ends of the run: blur and soft shadow, which help to find an object but are no part of it."""
    while start < stop and scores[y, np.uint64(start)] < MASK_SCORE:
        start += 1
    while start < stop and scores[y, np.uint64(stop - 1)] < MASK_SCORE:
        stop -= 1
    return start, stop


def paint(
    runs: Runs, updates: Updates, scores: Floats, shift: tuple[float, float], update_mask: Bytes, mask: Bytes
) -> int:
    """Renew the update mask, and draw the mask as it lies in the shaken frame. Returns the mask's area."""
    update_mask.fill(Update.LEARN.value)
    return _paint(runs, updates, scores, round(shift[0]), round(shift[1]), update_mask, mask)


@kernel(allocates=False)
def _paint(runs: Runs, updates: Updates, scores: Floats, down: int, right: int, update_mask: Bytes, mask: Bytes) -> int:
    height, width = mask.shape
    area = 0
    for n in range(len(runs)):
        y, start, stop, update = runs[n, ROW], runs[n, START], runs[n, STOP], updates[runs[n, LABEL]]
        if update == Update.LEARN.value:
            continue
        _mark(update_mask, y, start, stop, DILATION, update)
        if update == Update.FREEZE.value:
            _mark(update_mask, y, start, stop, MARGIN_DILATION, Update.MARGIN.value)
        if update != Update.ABSORB.value and 0 <= y + down < height:
            start, stop = _trimmed(scores, y, start, stop)
            first, last = max(start + right, 0), min(stop + right, width)
            for x in range(first, last):
                mask[y + down, np.uint64(x)] = 255
            area += max(last - first, 0)
    return area
