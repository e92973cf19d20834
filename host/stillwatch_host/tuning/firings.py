"""Where lines and loitering would have fired in logged events.

The camera's own code decides. To be quick, it is given only the sightings that can matter.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillwatch.events.lines import MIN_MARGIN, LineGeometry
from stillwatch.events.rules import anchor_points, find_events, line_counter
from stillwatch.events.types import Box, Crossing, Direction
from stillwatch.settings.rules import Rules, Zone
from stillwatch_host.tuning.logged import LoggedEvent, Rows, as_sightings


class WouldCross(NamedTuple):
    id: str
    line: str
    direction: Direction
    object: int
    offset: float
    """Seconds from the event's start."""
    box: Box


class WouldLoiter(NamedTuple):
    id: str
    zone: str
    object: int
    offset: float
    box: Box


class Visit:
    """The consecutive parts of a long event, oldest first, on one clock."""

    def __init__(self, parts: Sequence[LoggedEvent]) -> None:
        self._ids, self._starts = [part.tracks.id for part in parts], [0]
        self._continues = parts[0].tracks.continues_at is not None
        pieces = [parts[0].rows]
        for part in parts[1:]:  # a part starts on the last frame of the one before
            self._starts.append(int(pieces[-1]["ms"][-1]) if len(pieces[-1]) else self._starts[-1])
            pieces.append(part.rows[part.rows["ms"] > 0])
            pieces[-1]["ms"] += self._starts[-1]
        self._rows = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]

    def crossings(self, rules: Rules) -> Iterator[WouldCross]:
        for ms, each in find_crossings(self._rows, rules):
            if ms > 0 or not self._continues:
                id, start = self._part_at(ms)
                yield WouldCross(id, each.line, each.direction, each.object, round(each.time - start, 3), each.box)

    def loitering(self, rules: Rules) -> Iterator[WouldLoiter]:
        rows = self._rows
        tracks = [track for zone in rules.zones if zone.loiter_time for track in _long_stays(rows, zone)]
        if not tracks:
            return
        for event in find_events(as_sightings(rows[np.isin(rows["track"], tracks)]), rules):
            for each in event.loitering:
                id, start = self._part_at(round(each.time * 1000))
                yield WouldLoiter(id, each.zone, each.object, round(each.time - start, 3), each.box)

    def _part_at(self, ms: int) -> tuple[str, float]:
        index = max(bisect_left(self._starts, ms) - 1, 0)
        return self._ids[index], self._starts[index] / 1000


def find_crossings(rows: Rows, rules: Rules) -> list[tuple[int, Crossing]]:
    """In order, each with the ms at which it was completed.

    A sighting is skipped if the counter would make the same of it as of the sightings before and after it.
    """
    if not (rules.lines and len(rows)):
        return []
    in_time, rows = rows, rows[np.argsort(rows["track"], kind="stable")]
    box = left, _, right, bottom = rows["left"], rows["top"], rows["right"], rows["bottom"]
    new_track = _differs(rows["track"])
    passing, turning = np.zeros(len(rows), bool), new_track.copy()
    for line in map(LineGeometry, rules.lines):
        distance = line.distance(left, right, bottom)
        changes_side = _differs(distance > 0)
        passing |= changes_side & ~new_track
        turning |= changes_side | _differs(np.abs(distance) < np.maximum(line.margin(*box), MIN_MARGIN))
    if not passing.any():
        return []
    age = rows["ms"] - rows["ms"][new_track][np.cumsum(new_track) - 1]
    turning |= _differs(
        rows["confirmed"] & (rows["size"] >= rules.least_size) & (age >= round(rules.least_duration * 1000))
    )
    for zone in rules.zones:
        if zone.kind == "ignore":
            turning |= (near := _near(rows, zone)) | _differs(near)
    turning[:-1] |= turning[1:]
    rows = rows[turning & np.isin(rows["track"], rows["track"][passing])]
    starts, stops = (np.searchsorted(in_time["ms"], rows["ms"], side).tolist() for side in ("left", "right"))
    counter = line_counter(rules)
    found = [
        (seen.ms, crossing)
        for seen, start, stop in zip(as_sightings(rows), starts, stops, strict=True)
        for crossing in counter.observe(seen, list(as_sightings(in_time[start:stop])))
    ]
    return sorted(found, key=lambda each: each[0])


def _differs(values: NDArray[np.generic]) -> NDArray[np.bool_]:
    """From the value before. The first one does."""
    differs = np.ones(len(values), bool)
    differs[1:] = values[1:] != values[:-1]
    return differs


def _near(rows: Rows, zone: Zone) -> NDArray[np.bool_]:
    """Whether a sighting may be in the zone, by the zone's bounding box."""
    across, down = zip(*zone.points, strict=True)
    x, (middle, feet) = anchor_points(rows["left"], rows["top"], rows["right"], rows["bottom"])
    return np.asarray((x >= min(across)) & (x <= max(across)) & (feet >= min(down)) & (middle <= max(down)))


def _long_stays(rows: Rows, zone: Zone) -> Iterator[int]:
    """The tracks whose first and last sightings near the zone are its loiter time apart."""
    limit = round((zone.loiter_time or 0) * 1000)
    if len(rows) and rows["ms"][-1] - rows["ms"][0] >= limit:
        near = rows[_near(rows, zone) & rows["confirmed"]]
        for track in set(near["track"].tolist()):
            if np.ptp(near["ms"][near["track"] == track]) >= limit:
                yield track
