"""Greedy scheduling of tubes: each starts near its turn in order of time, where it covers the fewest others."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from stillwatch_host.export.summary.tubes import RATE, Tube

TARGET_FRAMES = 60 * RATE
_MIN_AT_ONCE, _MAX_AT_ONCE = 3, 24  # objects, on average: a quiet day takes under a minute, a crowded one more
_MAX_SHIFT = 3 * RATE  # frames from its turn
_SHIFT_COST = 1e-3  # in grid cells covered, so that it only breaks ties
_GRID = 16


def schedule(tubes: Sequence[Tube]) -> int:
    """Set each tube's `start`, and return the number of frames. The tubes are in order of time."""
    total, longest = sum(map(len, tubes)), max(map(len, tubes))
    length = max(longest, math.ceil(total / _MAX_AT_ONCE), min(TARGET_FRAMES, math.ceil(total / _MIN_AT_ONCE)))
    occupancy = np.zeros((length, _GRID * _GRID), np.float32)
    for index, tube in enumerate(tubes):
        cells, last_start = _cells(tube), length - len(tube)
        turn = round(last_start * index / max(len(tubes) - 1, 1))
        starts = range(max(turn - _MAX_SHIFT, 0), min(turn + _MAX_SHIFT, last_start) + 1)
        costs = [np.vdot(occupancy[at : at + len(tube)], cells) + _SHIFT_COST * abs(at - turn) for at in starts]
        tube.start = starts[np.argmin(costs)]
        occupancy[tube.start : tube.start + len(tube)] += cells
    return max(tube.start + len(tube) for tube in tubes)


def _cells(tube: Tube) -> NDArray[np.float32]:
    """For each frame, 1 in the grid cells that the box touches."""
    left, top, right, bottom = np.array(tube.boxes).T[..., None] * _GRID
    edges = np.arange(_GRID)
    rows, columns = (edges + 1 > top) & (edges < bottom), (edges + 1 > left) & (edges < right)
    return np.array(rows[:, :, None] & columns[:, None, :], np.float32).reshape(len(tube), -1)
