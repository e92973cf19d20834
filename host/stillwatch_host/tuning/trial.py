"""Evaluates other rules on a logged event.

`makes_event` decides, but is too slow for millions of sightings, so they are filtered and subsampled first. That relies
on two tested properties: a sighting that does not count has no effect, and if a subset of the sightings makes an event,
so does the full set. Neither holds for lines, which are tried apart.
"""

from functools import lru_cache
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from stillwatch.events.rules import RuleFilter, find_events, makes_event, motion_sightings
from stillwatch.events.types import Sighting
from stillwatch.settings.rules import Rules, Zone
from stillwatch_host.tuning.firings import find_crossings
from stillwatch_host.tuning.logged import LoggedEvent, Rows, as_sightings, thin

_CELLS = 64


class Trial:
    """One set of rules, ready to judge many events."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self._without_lines = rules, rules.model_copy(update={"lines": ()})
        own_sizes = [zone.least_size for zone in rules.zones if zone.least_size is not None]
        self._least_size = min([rules.least_size, *own_sizes])
        self._least_ms = int(rules.least_duration * 1000)
        self._candidate_cells = _find_candidate_cells(rules.zones) if rules.zones else None

    def keeps(self, event: LoggedEvent) -> bool:
        if event.tracks.triggered or self._has_motion(event):
            return True
        since = event.tracks.continues_at
        return any(since is None or ms >= since for ms, _ in find_crossings(event.rows, self.rules))

    def splits(self, event: LoggedEvent) -> bool:
        """Whether the rules make several events of it."""
        quiet_ms = round(self.rules.quiet_time * 1000)
        if event.length_ms < quiet_ms or event.tracks.triggered:
            return False
        rows, since = self._candidates(event), event.tracks.continues_at
        if not (self.rules.lines and self.rules.zones):  # for then a crossing is motion where nothing else is
            if not len(rows) or (last := rows["ms"][-1]) - (first := rows["ms"][0] + self._least_ms) < quiet_ms:
                return False
            moving = motion_sightings(as_sightings(thin(rows)), self._without_lines)
            moments = [first, *(each.ms for each in moving), last]
            if all(later - earlier < quiet_ms for earlier, later in pairwise(moments)):
                return False
        events = find_events(event.tracks if self.rules.lines else as_sightings(rows), self.rules, continues_at=since)
        return sum(each.ending != "continued" for each in events) > 1

    def _has_motion(self, event: LoggedEvent) -> bool:
        if event.size < self._least_size or event.length_ms < self._least_ms:
            return False
        if self._makes_event(event, event.sample(self._least_ms)):
            return True
        rows = self._candidates(event)
        if not len(rows) or rows["ms"][-1] - rows["ms"][0] < self._least_ms:
            return False
        return self._makes_event(event, thin(rows)) or self._makes_event(event, rows)

    def _candidates(self, event: LoggedEvent) -> Rows:
        candidates = event.rows["size"] >= self._least_size
        if self._candidate_cells is not None:
            x, heights = event.anchor_points()
            candidates &= self._candidate_cells[_cell(heights), _cell(x)].any(axis=0)
        rows: Rows = event.rows[candidates]
        return rows

    def _makes_event(self, event: LoggedEvent, rows: Rows) -> bool:
        return makes_event(as_sightings(rows), self._without_lines, continues_at=event.tracks.continues_at)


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
