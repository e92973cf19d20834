"""The rule filter and the event state machine, which turn tracks into events.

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

LOOKBACK_MS = 5_000  # how far an event's start can be backdated, beyond `least_duration`
MAX_BREAK_MS = 1_000  # a track that fails the rules for longer than this restarts its `least_duration`
UPDATE_MS = 1_000
PART_MS = 300_000  # a longer event continues in a new part
PART_SIGHTINGS = 20_000  # an event with more sightings continues in a new part


def inside(polygon: Sequence[Point], x: float, y: float) -> bool:
    """Point-in-polygon test by ray casting (the even-odd rule)."""
    odd = False
    x0, y0 = polygon[-1]
    for x1, y1 in polygon:
        if (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0):
            odd = not odd
        x0, y0 = x1, y1
    return odd


def anchor_points(left: Number, top: Number, right: Number, bottom: Number) -> tuple[Number, list[Number]]:
    """The points of a box that are tested against zones: one x and two y values. Either may match.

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
        self._runs: dict[int, tuple[int, int]] = {}  # track: first and last ms of its run of passing the rules

    def motion_in(self, sighting: Sighting) -> list[str] | None:
        """The watch zones in which this sighting is motion (empty if there are none to name), or else None."""
        zones = self._matching_zones(sighting)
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

    def _matching_zones(self, sighting: Sighting) -> list[str] | None:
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
        self._reset(rules)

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
        """End the open event, if there is one, and reset the state."""
        reports = (self._report(self._event, "end", ending),) if self._event else ()
        self._event, self.boxes = None, ()
        self._reset(self._rules)
        return reports

    def change(self, rules: Rules) -> tuple[Event, ...]:
        """Follow other rules from now on. An event has one set of rules, so the open one ends."""
        if rules == self._rules:
            return ()
        reports = self.finish()
        self._reset(rules)
        return reports

    def _reset(self, rules: Rules) -> None:
        self._rules = rules
        self._quiet_ms = round(rules.quiet_time * 1000)
        self._recent_ms = round(rules.least_duration * 1000) + LOOKBACK_MS
        self._rule_filter = RuleFilter(rules)
        self._recent: deque[Sighting] = deque()
        self._zone_motion = {}
        self._pruned_ms: int | None = None
        self.zones = ()

    def _observe(self, ms: int, sightings: Sequence[Sighting]) -> tuple[Event, ...]:
        self._buffer(ms, sightings)
        matches, zones = [], []
        for sighting in sightings:
            if (places := self._rule_filter.motion_in(sighting)) is not None:
                matches.append(sighting)
                zones += places
        event = self._event
        if self._continues_at is not None and ms < self._continues_at:
            return ()
        if not matches:
            if event:
                event.log += sightings
            return ()
        if event is None:
            tracks = {match.track for match in matches}
            appeared = next(sighting.ms for sighting in self._recent if sighting.track in tracks)
            started, part = (appeared, 1) if self._continues_at is None else (ms, 2)
            return (self._open(started, part, matches, zones),)
        event.log += sightings
        self._extend(event, matches, zones)
        if ms - event.started_ms >= PART_MS or len(event.log) >= PART_SIGHTINGS:
            return self._report(event, "end", "continued"), self._open(ms, event.part + 1, matches, zones)
        return (self._report(event, "update"),) if ms - event.reported_ms >= UPDATE_MS else ()

    def _buffer(self, ms: int, sightings: Sequence[Sighting]) -> None:
        self._recent += sightings
        oldest = ms - self._recent_ms
        while self._recent[0].ms < oldest:
            self._recent.popleft()
        if self._pruned_ms is None or self._pruned_ms < oldest:
            self._rule_filter.forget_before(oldest)
            self._pruned_ms = ms

    def _open(self, started_ms: int, part: int, matches: list[Sighting], zones: list[str]) -> Event:
        self._number += 1
        self._continues_at = None
        self._event = event = _OpenEvent(started_ms, part, list(self._recent))
        self._extend(event, matches, zones)
        return self._report(event, "start")

    def _extend(self, event: _OpenEvent, matches: list[Sighting], zones: list[str]) -> None:
        event.moved_ms = now = matches[0].ms
        event.boxes = self.boxes = tuple([match[2:6] for match in matches])
        for zone in zones:
            event.zones.add(zone)
            self._zone_motion[zone] = now
        if (size := sum([match.size for match in matches])) > event.size:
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
    builder = EventBuilder(rules, continues_at=continues_at)
    reports = [report for ms, frame in groupby(sightings, attrgetter("ms")) for report in builder.step(ms, list(frame))]
    return [report for report in (*reports, *builder.finish("quiet")) if report.phase == "end"]


def makes_event(sightings: Iterable[Sighting], rules: Rules, *, continues_at: int | None = None) -> bool:
    """Whether `find_events` would find anything. It stops reading at the first motion."""
    rule_filter = RuleFilter(rules)
    return any(
        rule_filter.motion_in(sighting) is not None and (continues_at is None or sighting.ms >= continues_at)
        for sighting in sightings
    )
