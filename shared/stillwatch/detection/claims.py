"""What the tracker says of each pixel. The stages before it read the previous frame's claims."""

import numpy as np
from numpy.typing import NDArray

from stillwatch.detection.canvas import Bytes, columns, read, write
from stillwatch.detection.runs import OWNER, ROW, START, STOP, Runs
from stillwatch.simd.jit import inlined, kernel
from stillwatch.simd.vectors import WIDTH, maximum, where

FREE = 0  # background, or something that the background does: learn it
NEAR = 1  # beside an object, perhaps a faint part of it
SUSPECT = 2  # perhaps an object: learn slowly
HELD = 3  # an object: do not learn it
ABSORB = 4  # a ghost, or an object that has settled: background from now on

Verdicts = NDArray[np.int64]

HALO = 1  # pixels around a blob that share its claim, for its edge is blurred
NEAR_HALO = 4


@inlined
def _claim(claims: Bytes, y: int, start: int, stop: int, halo: int, claim: int) -> None:
    height, stride = claims.shape
    for row in range(y - halo, y + halo + 1):
        if 0 <= row < height:
            for x in range(start - halo, stop + halo, WIDTH):
                place, at = columns(x), row * stride + x
                inside = (place >= 0.0) & (place < stop + halo) & (place < stride)
                write(claims, at, maximum(read(claims, at), where(inside, claim, FREE)))


def paint(runs: Runs, verdicts: Verdicts, shift: tuple[float, float], claims: Bytes, mask: Bytes) -> int:
    """Renew the claims, and draw the mask as it lies in the shaken frame. Returns the mask's area."""
    claims.fill(FREE)
    return _paint(runs, verdicts, round(shift[0]), round(shift[1]), claims, mask)


@kernel(allocates=False)
def _paint(runs: Runs, verdicts: Verdicts, down: int, right: int, claims: Bytes, mask: Bytes) -> int:
    height, width = mask.shape
    area = 0
    for n in range(len(runs)):
        y, start, stop, verdict = runs[n, ROW], runs[n, START], runs[n, STOP], verdicts[runs[n, OWNER]]
        if verdict == FREE:
            continue
        _claim(claims, y, start, stop, HALO, verdict)
        if verdict == HELD:
            _claim(claims, y, start, stop, NEAR_HALO, NEAR)
        if verdict != ABSORB and 0 <= y + down < height:
            first, last = max(start + right, 0), min(stop + right, width)
            for x in range(first, last):
                mask[y + down, np.uint64(x)] = 255
            area += max(last - first, 0)
    return area
