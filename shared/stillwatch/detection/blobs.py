"""Joins foreground pixels into blobs, as runs along the rows, and measures what tells an object from an artefact."""

import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u64
from numpy.typing import NDArray

from stillwatch.detection.canvas import Bytes, Floats, read
from stillwatch.jit import inlined, kernel
from stillwatch.models.vectors import WIDTH, any_of

Runs = NDArray[np.int32]
ROW, START, STOP, OWNER = range(4)
MOST_BLOBS = 48
BLOB = np.dtype(
    [
        (name, f32)
        for name in "area left top right bottom x y core unrest frame_edge backdrop_edge rim shade rough".split()
    ]
)
LOW = 0.42
CORE = 0.75
LEAST_AREA = 4
GAP = 4


class Blobs:
    def __init__(self, shape: tuple[int, int]) -> None:
        self._width = shape[1]
        self._runs = np.zeros((shape[0] * (shape[1] // 2 + 1), 4), np.int32)
        self._tally = np.zeros((len(self._runs), 3), np.int32)
        self._blobs = np.zeros(MOST_BLOBS, BLOB)

    def find(self, evidence: Floats, relit: Floats, backdrop: Floats, unrest: Floats):
        runs, blobs = _find(evidence, self._width, relit, backdrop, unrest, self._runs, self._tally, self._blobs)
        return self._runs[:runs], self._blobs[:blobs]


@inlined
def _root(runs: Runs, n: int) -> int:
    while runs[n, OWNER] != n:
        runs[n, OWNER] = runs[runs[n, OWNER], OWNER]
        n = runs[n, OWNER]
    return n


@kernel
def _trace(evidence: Floats, width: int, runs: Runs, tally: Runs) -> int:
    """Find the runs, each with its count of core pixels."""
    count = 0
    for y in range(evidence.shape[0]):
        row, start, core = evidence[y], -1, 0
        for first in range(0, width, WIDTH):
            if start < 0 and not any_of(read(row, first) > LOW):
                continue
            for x in range(first, min(first + WIDTH, width)):
                if row[u64(x)] > LOW:
                    if start < 0:
                        start, core = x, 0
                    core += row[u64(x)] > CORE
                elif start >= 0:
                    runs[count, ROW], runs[count, START], runs[count, STOP], tally[count, 1] = y, start, x, core
                    count, start = count + 1, -1
        if start >= 0:
            runs[count, ROW], runs[count, START], runs[count, STOP], tally[count, 1] = y, start, width, core
            count += 1
    return count


@kernel
def _connect(runs: Runs) -> None:
    above = 0
    for n in range(len(runs)):
        runs[n, OWNER] = n
        while runs[above, ROW] < runs[n, ROW] - 1 or (
            runs[above, ROW] < runs[n, ROW] and runs[above, STOP] < runs[n, START]
        ):
            above += 1
        other = above
        while runs[other, ROW] < runs[n, ROW] and runs[other, START] <= runs[n, STOP]:
            a, b = _root(runs, n), _root(runs, other)
            runs[max(a, b), OWNER] = min(a, b)
            other += 1
    for n in range(len(runs)):
        runs[n, OWNER] = runs[runs[n, OWNER], OWNER]


@inlined
def _step(planes: Floats, y0: int, x0: int, y1: int, x1: int) -> float:
    square = f32(0)
    for c in range(3):
        square += (planes[c, u64(y0), u64(x0)] - planes[c, u64(y1), u64(x1)]) ** 2
    return np.sqrt(square)


@kernel
def _find(
    evidence: Floats, width: int, relit: Floats, backdrop: Floats, unrest: Floats, runs: Runs, tally: Runs, blobs
) -> tuple[int, int]:
    count = _trace(evidence, width, runs, tally)
    height = evidence.shape[0]
    _connect(runs[:count])
    for n in range(count):
        root = runs[n, OWNER]
        if root == n:
            tally[n, 0] = 0
        else:
            tally[root, 1] += tally[n, 1]
        tally[root, 0] += runs[n, STOP] - runs[n, START]
    least = LEAST_AREA
    while True:
        found = 0
        for n in range(count):
            if runs[n, OWNER] == n:
                keep = tally[n, 0] >= least and tally[n, 1] > 0
                tally[n, 2] = found if keep else -1
                found += keep
        if found <= MOST_BLOBS:
            break
        least += least // 2
    blobs[:found].view(f32)[:] = 0
    kept = 0
    for n in range(count):
        root = runs[n, OWNER]
        number = tally[root, 2]
        if number < 0:
            continue
        y, start, stop = runs[n, ROW], runs[n, START], runs[n, STOP]
        blob = blobs[number]
        if root == n:
            blob.left, blob.top, blob.core = start, y, tally[n, 1]
        if (
            kept
            and runs[kept - 1, ROW] == y
            and runs[kept - 1, OWNER] == number
            and start - runs[kept - 1, STOP] <= GAP
        ):
            runs[kept - 1, STOP] = stop
        else:
            runs[kept, ROW], runs[kept, START], runs[kept, STOP], runs[kept, OWNER] = y, start, stop, number
            kept += 1
    for n in range(kept):
        y, start, stop, blob = runs[n, ROW], runs[n, START], runs[n, STOP], blobs[runs[n, OWNER]]
        length = stop - start
        blob.area += length
        blob.left, blob.right, blob.bottom = min(blob.left, start), max(blob.right, stop), y + 1
        blob.x += length * (start + stop) / 2
        blob.y += length * (y + 0.5)
        for x in range(start, stop):
            blob.unrest += unrest[y, u64(x)]
            for side in (-1, 1):
                if 2 <= y < height - 2 and evidence[y + side, u64(x)] <= LOW and evidence[y, u64(x)] > LOW:
                    blob.frame_edge += _step(relit, y - side, x, y + 2 * side, x)
                    blob.backdrop_edge += _step(backdrop, y - side, x, y + 2 * side, x)
                    blob.rim += 1
        for inner, outer in ((min(start + 1, stop - 1), start - 2), (max(stop - 2, start), stop + 1)):
            if 0 <= outer < width:
                blob.frame_edge += _step(relit, y, inner, y, outer)
                blob.backdrop_edge += _step(backdrop, y, inner, y, outer)
                blob.rim += 1
    for blob in blobs[:found]:
        blob.x, blob.y, blob.unrest, blob.core = (
            blob.x / blob.area,
            blob.y / blob.area,
            blob.unrest / blob.area,
            blob.core / blob.area,
        )
        blob.frame_edge, blob.backdrop_edge = blob.frame_edge / (blob.rim + 1), blob.backdrop_edge / (blob.rim + 1)
    return kept, found
