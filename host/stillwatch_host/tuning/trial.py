"""Evaluates other rules on a logged event.

`makes_event` decides, but is too slow for millions of sightings, so they are filtered and subsampled first. That relies
on two tested properties: a sighting that does not count has no effect, and if a subset of the sightings makes an event,
so does the full set.
"""

from functools import lru_cache
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from stillwatch.events.rules import MAX_BREAK_MS, RuleFilter, anchor_points, makes_event
from stillwatch.events.types import SIGHTING_CODES, Box, Sighting
from stillwatch.settings.rules import Rules, Zone
from stillwatch_host.store.tracks import Tracks

_ROW = np.dtype([(name, "<" + code) for name, code in SIGHTING_CODES.items()])
_CELLS = 64
_SAMPLE_MS = MAX_BREAK_MS // 2


class LoggedEvent:
    """An event's sightings as a structured array, with bounds that allow early rejection."""

    __slots__ = ("length_ms", "rows", "size", "tracks")

    def __init__(self, tracks: Tracks) -> None:
        self.tracks = tracks
        self.rows = np.frombuffer(b"".join(tracks.pieces), _ROW)
        self.size = float(self.rows["size"].max(initial=0))
        self.length_ms = int(self.rows["ms"][-1] - self.rows["ms"][0]) if len(self.rows) else 0

    def anchor_points(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each sighting's x, and two rows of y: the points by which zones judge it."""
        x, heights = anchor_points(self.rows["left"], self.rows["top"], self.rows["right"], self.rows["bottom"])
        return x, np.array(heights)

    def extent(self) -> Box:
        """The bounding box of the anchor points."""
        x, heights = self.anchor_points()
        return x.min(), heights.min(), x.max(), heights.max()

    def sample(self, ms: int) -> NDArray[np.void]:
        """A sparse sample from the middle that spans `ms`. It is usually enough to accept a real event."""
        step = len(self.rows) * _SAMPLE_MS // max(self.length_ms, 1) + 1
        span = (ms // _SAMPLE_MS + 1) * step
        first = max(len(self.rows) - span, 0) // 2
        return self.rows[first : first + span + 1 : step]


class Trial:
    """One set of rules, ready to judge many events."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        own_sizes = [zone.least_size for zone in rules.zones if zone.least_size is not None]
        self._least_size = min([rules.least_size, *own_sizes])
        self._least_ms = int(rules.least_duration * 1000)
        self._candidate_cells = _find_candidate_cells(rules.zones) if rules.zones else None

    def keeps(self, event: LoggedEvent) -> bool:
        if event.size < self._least_size or event.length_ms < self._least_ms:
            return False
        if self._makes_event(event, event.sample(self._least_ms)):
            return True
        candidates = event.rows["size"] >= self._least_size
        if self._candidate_cells is not None:
            x, heights = event.anchor_points()
            candidates &= self._candidate_cells[_cell(heights), _cell(x)].any(axis=0)
        rows = event.rows[candidates]
        if not len(rows) or rows["ms"][-1] - rows["ms"][0] < self._least_ms:
            return False
        thinned = rows[rows["ms"] % _SAMPLE_MS < _SAMPLE_MS // 5]
        return self._makes_event(event, thinned) or self._makes_event(event, rows)

    def _makes_event(self, event: LoggedEvent, rows: NDArray[np.void]) -> bool:
        sightings = map(Sighting._make, map(rows.item, range(len(rows))))
        return makes_event(sightings, self.rules, continues_at=event.tracks.continues_at)


def _cell(places: NDArray[np.float64]) -> NDArray[np.intp]:
    """Cells have a margin as wide as the frame, since a camera may report places up to that far outside it."""
    return (places * _CELLS + _CELLS).astype(np.intp)


@lru_cache(maxsize=8)
def _find_candidate_cells(zones: tuple[Zone, ...]) -> NDArray[np.bool_]:
    """A grid that is False where no sighting can count: the cell's centre does not, and no zone edge is near."""
    rule_filter = RuleFilter(Rules(zones=zones, least_duration=0))
    candidates = np.ones((3 * _CELLS + 1, 3 * _CELLS + 1), bool)
    for row, column in product(range(_CELLS), repeat=2):
        x, y = (column + 0.5) / _CELLS, (row + 0.5) / _CELLS
        counts = rule_filter.motion_in(Sighting(0, 0, x, y, x, y, 1.0, True)) is not None
        candidates[_CELLS + row, _CELLS + column] = counts
    for zone in zones:
        for start, end in pairwise([*zone.points, zone.points[0]]):
            columns, rows = _cell(np.linspace(start, end, 2 * _CELLS)).T
            for down, across in product((-1, 0, 1), repeat=2):
                candidates[rows + down, columns + across] = True
    return candidates
