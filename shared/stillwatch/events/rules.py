"""From tracks to events.

This is a pure function of the sightings and the rules, in plain Python. The camera runs it frame by frame, and
the host runs it again on logged sightings to see what other rules would have done.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import Any, TypeVar

from stillwatch.events.types import Box, Ending, Event, Phase, Sighting
from stillwatch.settings.fields import Point
from stillwatch.settings.rules import Rules

Number = TypeVar("Number", bound=Any)  # a float, or an array of them

LOOKBACK_MS = 5_000  # how far, beyond the least duration, a start can be dated back
MAX_BREAK_MS = 1_000  # an object that fails the rules for longer has to earn the least duration again
UPDATE_MS = 1_000
PART_MS = 300_000  # a longer event, or one with more sightings, goes on in a new part
PART_SIGHTINGS = 20_000


def inside(polygon: Sequence[Point], x: float, y: float) -> bool:
    """Whether a ray from the point crosses the polygon's outline an odd number of times."""
    odd = False
    x0, y0 = polygon[-1]
    for x1, y1 in polygon:
        if (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0):
            odd = not odd
        x0, y0 = x1, y1
    return odd


def anchor_points(left: Number, top: Number, right: Number, bottom: Number) -> tuple[Number, list[Number]]:
    """Where a box is tested against zones: one x, and two heights of which either will do.

    People draw zones both around things and on the ground, so these are the middle and the feet.
    """
    return (left + right) / 2, [(top + bottom) / 2, bottom - (bottom - top) / 20]


class RuleFilter:
    """Picks the sightings that count as motion: in a watched place, large enough, and seen for long enough."""

    def __init__(self, rules: Rules) -> None:
        self._least_size = rules.least_size
        self._least_ms = round(rules.least_duration * 1000)
        self._ignored = [zone.points for zone in rules.zones if zone.kind == "ignore"]
        self._watched = [
            (zone.name, zone.points, rules.least_size if zone.least_size is None else zone.least_size)
            for zone in rules.zones
            if zone.kind == "watch"
        ]
        self._runs: dict[int, tuple[int, int]] = {}  # track: since when and until when it has passed the rules

    def motion_in(self, sighting: Sighting) -> list[str] | None:
        """The watch zones in which this sighting is motion (empty if there are none to name), or else None."""
        zones = self._place(sighting)
        if zones is None:
            return None
        now = sighting.ms
        since, until = self._runs.get(sighting.track, (now, now))
        if now - until > MAX_BREAK_MS:
            since = now
        self._runs[sighting.track] = since, now
        return zones if sighting.confirmed and now - since >= self._least_ms else None

    def forget_before(self, ms: int) -> None:
        self._runs = {track: run for track, run in self._runs.items() if run[1] >= ms}

    def _place(self, sighting: Sighting) -> list[str] | None:
        _, _, left, top, right, bottom, size, _ = sighting
        if not self._watched and size < self._least_size:
            return None
        x, heights = anchor_points(left, top, right, bottom)
        for polygon in self._ignored:
            heights = [y for y in heights if not inside(polygon, x, y)]
        if not self._watched:
            return [] if heights else None
        return [
            name
            for name, polygon, least_size in self._watched
            if size >= least_size and any(inside(polygon, x, y) for y in heights)
        ] or None


@dataclass(slots=True)
class _OpenEvent:
    started_ms: int
    part: int
    log: list[Sighting]
    moved_ms: int = 0
    reported_ms: int = 0
    peak_ms: int = 0
    size: float = -1.0
    boxes: tuple[Box, ...] = ()
    peak_boxes: tuple[Box, ...] = ()
    zones: set[str] = field(default_factory=set)


class EventBuilder:
    """Opens, updates and closes events as the sightings of each frame come in."""

    def __init__(self, rules: Rules, *, continues_at: int | None = None) -> None:
        self.boxes: tuple[Box, ...] = ()
        """The objects that counted as motion in the latest frame."""
        self.zones: tuple[str, ...] = ()
        """The watch zones that have had motion within the quiet time."""
        self._event: _OpenEvent | None = None
        self._number = 0
        self._continues_at = continues_at
        self._zone_motion: dict[str, int] = {}
        self._adopt(rules)

    @property
    def motion(self) -> bool:
        return self._event is not None

    def peaks_at(self, ms: int) -> bool:
        """Whether this frame is the open event's best so far."""
        return self._event is not None and self._event.peak_ms == ms

    def step(self, ms: int, sightings: Sequence[Sighting]) -> tuple[Event, ...]:
        """Take one frame's sightings, and return what started, changed or ended."""
        reports: tuple[Event, ...] = ()
        if self._event and ms - self._event.moved_ms >= self._quiet_ms:
            reports = self.finish("quiet")
        self.boxes = ()
        if sightings:
            reports += self._observe(ms, sightings)
        if self._zone_motion:
            self._zone_motion = {name: at for name, at in self._zone_motion.items() if ms - at < self._quiet_ms}
            self.zones = tuple(sorted(self._zone_motion))
        return reports

    def finish(self, ending: Ending = "stopped") -> tuple[Event, ...]:
        """End the open event, if there is one, and start afresh."""
        reports = (self._report(self._event, "end", ending),) if self._event else ()
        self._event, self.boxes = None, ()
        self._adopt(self._rules)
        return reports

    def change(self, rules: Rules) -> tuple[Event, ...]:
        """Follow other rules from now on. An event has one set of rules, so the open one ends."""
        if rules == self._rules:
            return ()
        reports = self.finish()
        self._adopt(rules)
        return reports

    def _adopt(self, rules: Rules) -> None:
        self._rules = rules
        self._quiet_ms = round(rules.quiet_time * 1000)
        self._recent_ms = round(rules.least_duration * 1000) + LOOKBACK_MS
        self._rule_filter = RuleFilter(rules)
        self._recent: deque[Sighting] = deque()
        self._zone_motion = {}
        self._tidied_ms: int | None = None
        self.zones = ()

    def _observe(self, ms: int, sightings: Sequence[Sighting]) -> tuple[Event, ...]:
        self._remember(ms, sightings)
        movers, zones = [], []
        for sighting in sightings:
            if (places := self._rule_filter.motion_in(sighting)) is not None:
                movers.append(sighting)
                zones += places
        event = self._event
        if self._continues_at is not None and ms < self._continues_at:
            return ()
        if not movers:
            if event:
                event.log += sightings
            return ()
        if event is None:
            tracks = {mover.track for mover in movers}
            appeared = next(sighting.ms for sighting in self._recent if sighting.track in tracks)
            started, part = (appeared, 1) if self._continues_at is None else (ms, 2)
            return (self._open(started, part, movers, zones),)
        event.log += sightings
        self._absorb(event, movers, zones)
        if ms - event.started_ms >= PART_MS or len(event.log) >= PART_SIGHTINGS:
            return self._report(event, "end", "continued"), self._open(ms, event.part + 1, movers, zones)
        return (self._report(event, "update"),) if ms - event.reported_ms >= UPDATE_MS else ()

    def _remember(self, ms: int, sightings: Sequence[Sighting]) -> None:
        self._recent += sightings
        oldest = ms - self._recent_ms
        while self._recent[0].ms < oldest:
            self._recent.popleft()
        if self._tidied_ms is None or self._tidied_ms < oldest:
            self._rule_filter.forget_before(oldest)
            self._tidied_ms = ms

    def _open(self, started_ms: int, part: int, movers: list[Sighting], zones: list[str]) -> Event:
        self._number += 1
        self._continues_at = None
        self._event = event = _OpenEvent(started_ms, part, list(self._recent))
        self._absorb(event, movers, zones)
        return self._report(event, "start")

    def _absorb(self, event: _OpenEvent, movers: list[Sighting], zones: list[str]) -> None:
        event.moved_ms = now = movers[0].ms
        event.boxes = self.boxes = tuple([mover[2:6] for mover in movers])
        for zone in zones:
            event.zones.add(zone)
            self._zone_motion[zone] = now
        if (size := sum([mover.size for mover in movers])) > event.size:
            event.size, event.peak_ms, event.peak_boxes = size, now, event.boxes

    def _report(self, event: _OpenEvent, phase: Phase, ending: Ending | None = None) -> Event:
        event.reported_ms = event.moved_ms
        return Event(
            number=self._number,
            phase=phase,
            started=event.started_ms / 1000,
            duration=(event.moved_ms - event.started_ms) / 1000,
            zones=tuple(sorted(event.zones)),
            boxes=event.peak_boxes if ending else event.boxes,
            size=round(min(event.size, 1.0), 6),
            peak=event.peak_ms / 1000,
            part=event.part,
            ending=ending,
            rules=self._rules,
            sightings=tuple(event.log),
        )


def find_events(sightings: Iterable[Sighting], rules: Rules, *, continues_at: int | None = None) -> list[Event]:
    """The finished events that these rules make of these sightings.

    Given an event's own sightings and rules, this gives that event again. For a part after the first, pass its
    start in milliseconds as `continues_at`.
    """
    maker = EventBuilder(rules, continues_at=continues_at)
    reports = [report for ms, frame in groupby(sightings, attrgetter("ms")) for report in maker.step(ms, list(frame))]
    return [report for report in (*reports, *maker.finish("quiet")) if report.phase == "end"]


def makes_event(sightings: Iterable[Sighting], rules: Rules, *, continues_at: int | None = None) -> bool:
    """Whether `find_events` would find anything. It stops reading at the first motion."""
    rule_filter = RuleFilter(rules)
    return any(
        rule_filter.motion_in(sighting) is not None and (continues_at is None or sighting.ms >= continues_at)
        for sighting in sightings
    )
