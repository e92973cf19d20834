"""Connected components by union-find on run-length encoded rows, so that the cost follows what moves."""

import numpy as np
from numpy.typing import NDArray

from stillwatch.detection.buffers import Floats
from stillwatch.simd.jit import inlined, kernel
from stillwatch.simd.planes import as_bits, columns, read, total, trailing_zeros
from stillwatch.simd.vectors import WIDTH, filled, where

Runs = NDArray[np.int64]
ROW, START, STOP, LABEL = range(4)

FOREGROUND = 0.45  # a score above this is part of a blob
MIN_MASS = 1.2  # the least sum of a blob's scores in excess of FOREGROUND
MAX_BLOBS = 48
FAINT = 0.25  # a gap in a blob is filled if its score is at least this, on average


class ComponentLabeller:
    def __init__(self, shape: tuple[int, int]) -> None:
        self._runs: Runs = np.zeros((shape[0] * (shape[1] // 2 + 1), 4), np.int64)
        self._masses = np.zeros(len(self._runs), np.float32)
        self._numbers = np.zeros(len(self._runs), np.int64)
        self._width = shape[1]

    def label(self, scores: Floats) -> tuple[Runs, int]:
        """The runs, valid until the next call, each labelled with the number of its blob; and how many blobs."""
        runs = self._runs[: _find_runs(scores, self._width, self._runs)]
        if not len(runs):
            return runs, 0
        _connect(runs)
        kept, blobs = _keep_blobs(scores, runs, self._masses, self._numbers)
        return runs[:kept], blobs


@kernel(allocates=False)
def _find_runs(scores: Floats, width: int, runs: Runs) -> int:
    height, stride = scores.shape
    count = 0
    for y in range(height):
        before = 0
        for x in range(0, width + 1, WIDTH):
            bits = as_bits((read(scores, y * stride + x) > FOREGROUND) & (columns(x) < width))
            changes = (bits ^ (bits << 1 | before)) & ((1 << WIDTH) - 1)
            before = bits >> (WIDTH - 1)
            while changes:
                lane = trailing_zeros(changes)
                changes &= changes - 1
                if bits >> lane & 1:
                    runs[count, ROW], runs[count, START], runs[count, LABEL] = y, x + lane, count
                else:
                    runs[count, STOP] = x + lane
                    count += 1
    return count


@inlined
def _root(runs: Runs, n: int) -> int:
    while runs[n, LABEL] != n:
        runs[n, LABEL] = runs[runs[n, LABEL], LABEL]
        n = runs[n, LABEL]
    return n


@kernel(allocates=False)
def _connect(runs: Runs) -> None:
    """Union-find: afterwards each run's label is the first run of its blob."""
    above = 0
    for n in range(len(runs)):
        y = runs[n, ROW]
        while runs[above, ROW] < y - 1 or (runs[above, ROW] < y and runs[above, STOP] < runs[n, START]):
            above += 1
        other = above
        while runs[other, ROW] < y and runs[other, START] <= runs[n, STOP]:
            one, another = _root(runs, n), _root(runs, other)
            runs[max(one, another), LABEL] = min(one, another)
            other += 1
    for n in range(len(runs)):
        runs[n, LABEL] = runs[runs[n, LABEL], LABEL]


@inlined
def _summed(scores: Floats, y: int, start: int, stop: int) -> float:
    sums = filled(0.0)
    for x in range(start, stop, WIDTH):
        sums += where(columns(x) < stop, read(scores, y * scores.shape[1] + x), 0.0)
    return float(total(sums))


@inlined
def _number_blobs(count: int, masses: Floats, numbers: Runs) -> int:
    """Number the blobs that are heavy enough, and the others -1. If there are too many, the lightest go."""
    least, blobs = MIN_MASS, MAX_BLOBS + 1
    while blobs > MAX_BLOBS:
        blobs = 0
        for n in range(count):
            numbers[n] = blobs if masses[n] >= least else -1
            blobs += masses[n] >= least
        least *= 1.5
    return blobs


@kernel(allocates=False)
def _keep_blobs(scores: Floats, runs: Runs, masses: Floats, numbers: Runs) -> tuple[int, int]:
    for n in range(len(runs)):
        start, stop = runs[n, START], runs[n, STOP]
        masses[n] = 0
        masses[runs[n, LABEL]] += _summed(scores, runs[n, ROW], start, stop) - FOREGROUND * (stop - start)
    blobs, kept = _number_blobs(len(runs), masses, numbers), 0
    for n in range(len(runs)):
        y, start, stop, blob = runs[n, ROW], runs[n, START], runs[n, STOP], numbers[runs[n, LABEL]]
        if blob < 0:
            continue
        if kept and runs[kept - 1, ROW] == y and runs[kept - 1, LABEL] == blob:
            gap = runs[kept - 1, STOP]
            if _summed(scores, y, gap, start) >= FAINT * (start - gap):
                runs[kept - 1, STOP] = stop
                continue
        runs[kept, ROW], runs[kept, START], runs[kept, STOP], runs[kept, LABEL] = y, start, stop, blob
        kept += 1
    return kept, blobs
