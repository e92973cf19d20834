"""The rule filter and the event state machine, which turn tracks into events.

This is a pure function of the sightings and the rules, in plain Python. The camera runs it frame by frame, and
the host runs it again on logged sightings to see what other rules would have done.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from stillwatch.events.lines import LineCounter, Number
from stillwatch.events.loitering import LoiterTimer
from stillwatch.events.open_event import OpenEvent, OpenObject
from stillwatch.events.types import Box, Change, Crossing, Ending, Event, Sighting
from stillwatch.settings.fields import Point
from stillwatch.settings.rules import Rules

LOOKBACK_MS = 5_000  # how far an event's start can be backdated, beyond `least_duration`
MAX_BREAK_MS = 1_000  # a track that fails the rules for longer than this restarts its `least_duration`
UPDATE_MS = 1_000
PART_MS = 300_000  # a longer event continues in a new part
PART_SIGHTINGS = 20_000  # an event with more sightings continues in a new part
TRACK_MEMORY_MS = 60_000  # how long a track that is out of sight keeps its side of each line
MAX_CAUSE_MS = 60_000  # a change that is further than this from every event was caused by none
MAX_CAUSES = 32  # how many of the latest events a change can be attributed to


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
        _, _, left, top, right, bottom, size, _ = sighting
        zones = self.zones_at(left, top, right, bottom, size)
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

    def zones_at(self, left: float, top: float, right: float, bottom: float, size: float) -> list[str] | None:
        """As `motion_in`, by place and size alone."""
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


def line_counter(rules: Rules) -> LineCounter:
    """A line is watched wherever it lies, so of the zones only those to ignore apply."""
    anywhere = RuleFilter(rules.model_copy(update={"zones": [zone for zone in rules.zones if zone.kind == "ignore"]}))
    return LineCounter(
        rules.lines,
        round(rules.least_duration * 1000),
        lambda sighting: sighting.confirmed and anywhere.zones_at(*sighting.box, sighting.size) is not None,
    )


_Match = tuple[Sighting, list[str]]
"""A sighting that counts as motion, and its watch zones."""


class EventBuilder:
    """Opens, updates and closes events as the sightings of each frame come in."""

    def __init__(self, rules: Rules, *, continues_at: int | None = None) -> None:
        self.boxes: tuple[Box, ...] = ()
        """The objects that counted as motion in the latest frame."""
        self.objects: tuple[int, ...] = ()
        """Their ids."""
        self.crossings: tuple[Crossing, ...] = ()
        """Those that the latest frame completed."""
        self.zones: tuple[str, ...] = ()
        """The watch zones that have had motion within the quiet time."""
        self._event: OpenEvent | None = None
        self._number = 0
        self._spans: deque[tuple[int, int, int]] = deque(maxlen=MAX_CAUSES)  # number, first and last ms of past events
        self._continues_at = continues_at
        self._trigger_ms: int | None = None
        self._held_until: float = -math.inf
        self._zone_motion: dict[str, int] = {}
        self._follow(rules)

    @property
    def motion(self) -> bool:
        return self._event is not None

    @property
    def loitering(self) -> tuple[str, ...]:
        """The watch zones in which something is loitering."""
        return self._loiter_timer.zones

    def peaks_at(self, ms: int) -> bool:
        """Whether this frame is the open event's best so far."""
        return self._event is not None and self._event.peak_ms == ms

    def trigger(self, seconds: float) -> None:
        """Take this long, from the next frame on, for motion."""
        self._trigger_ms = max(round(seconds * 1000), self._trigger_ms or 0)

    def step(self, ms: int, sightings: Sequence[Sighting]) -> tuple[Event, ...]:
        """Take one frame's sightings, and return what started, changed or ended."""
        reports: tuple[Event, ...] = ()
        if self._event and ms - self._event.moved_ms >= self._quiet_ms:
            reports = self.finish("quiet")
        if self._trigger_ms is not None:
            self._held_until, self._trigger_ms = max(self._held_until, ms + self._trigger_ms), None
        self.boxes = self.objects = self.crossings = ()
        self._loiter_timer.expire(ms)
        if sightings or ms <= self._held_until:
            reports += self._observe(ms, sightings)
        if self._zone_motion:
            self._zone_motion = {name: at for name, at in self._zone_motion.items() if ms - at < self._quiet_ms}
            self.zones = tuple(sorted(self._zone_motion))
        return reports

    def attribute(self, changes: Iterable[Change]) -> tuple[Change, ...]:
        """Tie each change to the event that is nearest in time. One that has none, or is not watched, is dropped."""
        event, attributed = self._event, []
        spans = [(event.number, event.started_ms, event.moved_ms), *self._spans] if event else self._spans
        for change in changes:
            ms, zones = round(change.time * 1000), self._rule_filter.zones_at(*change.box, size=1.0)
            gaps = {number: max(first - ms, ms - last, 0) for number, first, last in spans}
            if zones is not None and gaps and min(gaps.values()) <= MAX_CAUSE_MS:
                attributed.append(replace(change, event=min(gaps, key=gaps.__getitem__), zones=tuple(zones)))
        if event:
            event.changes += tuple(change for change in attributed if change.event == event.number)
        return tuple(attributed)

    def finish(self, ending: Ending = "stopped") -> tuple[Event, ...]:
        """End the open event, if there is one, and reset the state."""
        reports = (self._close(self._event, ending),) if self._event else ()
        self._event, self.boxes, self.objects, self.crossings = None, (), (), ()
        if ending == "quiet":  # outside the watch zones, something may be half-way across a line
            self._reset()
        else:
            self._follow(self._rules)
        return reports

    def change(self, rules: Rules) -> tuple[Event, ...]:
        """Follow other rules from now on. An event has one set of rules, so the open one ends."""
        if rules == self._rules:
            return ()
        reports = self.finish()
        self._follow(rules)
        return reports

    def _follow(self, rules: Rules) -> None:
        self._rules = rules
        self._quiet_ms = round(rules.quiet_time * 1000)
        self._recent_ms = round(rules.least_duration * 1000) + LOOKBACK_MS
        self._line_counter = line_counter(rules) if rules.lines else None
        self._held_until = -math.inf
        self._reset()

    def _reset(self) -> None:
        self._rule_filter, self._loiter_timer = RuleFilter(self._rules), LoiterTimer(self._rules)
        self._recent: deque[Sighting] = deque()
        self._zone_motion = {}
        self._pruned_ms = -math.inf
        self.zones = ()

    def _observe(self, ms: int, sightings: Sequence[Sighting]) -> tuple[Event, ...]:
        self._buffer(ms, sightings)
        matches, crossings = self._match(sightings)
        if self._continues_at is not None and ms < self._continues_at:
            return ()
        if event := self._event:
            event.log += sightings
        if not (matches or ms <= self._held_until):
            return ()
        self.crossings = crossings
        if event is None:
            tracks = {sighting.track for sighting, _ in matches}
            appeared = next((sighting.ms for sighting in self._recent if sighting.track in tracks), ms)
            event = self._open(appeared, 1) if self._continues_at is None else self._open(ms, 2)
            self._extend(event, ms, matches, crossings)
            return (event.report("start", self._rules),)
        self._extend(event, ms, matches, crossings)
        if ms - event.started_ms >= PART_MS or len(event.log) >= PART_SIGHTINGS:
            end, following = self._close(event, "continued"), self._open(ms, event.part + 1)
            following.objects = event.objects_to_continue(self._rules)
            self._extend(following, ms, matches, ())
            return end, following.report("start", self._rules)
        return (event.report("update", self._rules),) if ms - event.reported_ms >= UPDATE_MS else ()

    def _match(self, sightings: Sequence[Sighting]) -> tuple[list[_Match], tuple[Crossing, ...]]:
        """A sighting that completes a crossing is motion even outside the watch zones, so that it has an event."""
        matches: list[_Match] = []
        crossings: tuple[Crossing, ...] = ()
        for sighting in sightings:
            zones = self._rule_filter.motion_in(sighting)
            if self._line_counter and (crossed := self._line_counter.observe(sighting, sightings)):
                crossings, zones = crossings + crossed, zones or []
            if zones is not None:
                matches.append((sighting, zones))
        return matches, crossings

    def _buffer(self, ms: int, sightings: Sequence[Sighting]) -> None:
        self._recent += sightings
        oldest = ms - self._recent_ms
        while self._recent and self._recent[0].ms < oldest:
            self._recent.popleft()
        if self._pruned_ms < oldest:
            self._pruned_ms = ms
            self._rule_filter.forget_before(oldest)
            if self._line_counter:
                self._line_counter.forget_before(ms - TRACK_MEMORY_MS)

    def _open(self, started_ms: int, part: int) -> OpenEvent:
        self._number += 1
        self._continues_at = None
        self._event = OpenEvent(self._number, started_ms, started_ms, part, list(self._recent))
        return self._event

    def _close(self, event: OpenEvent, ending: Ending) -> Event:
        self._spans.appendleft((event.number, event.started_ms, event.moved_ms))
        return event.report("end", self._rules, ending)

    def _extend(self, event: OpenEvent, ms: int, matches: list[_Match], crossings: tuple[Crossing, ...]) -> None:
        size, boxes, ids = 0.0, [], []
        for sighting, zones in matches:
            size += sighting.size
            boxes.append(sighting[2:6])
            ids.append(sighting.track)
            self._extend_object(event, sighting, zones)
        event.moved_ms = max(ms, event.moved_ms)  # a trigger can open an event before the first frames are searched
        event.boxes = self.boxes = tuple(boxes)
        self.objects = tuple(ids)
        event.crossings += crossings
        event.triggered |= ms <= self._held_until
        if size > event.size:
            event.size, event.peak_ms, event.peak_boxes = size, event.moved_ms, event.boxes

    def _extend_object(self, event: OpenEvent, sighting: Sighting, zones: list[str]) -> None:
        if (tracked := event.objects.get(sighting.track)) is None:
            first = next(each for each in self._recent if each.track == sighting.track)
            tracked = event.objects[sighting.track] = OpenObject(first, sighting, sighting)
        tracked.last = sighting
        if sighting.size > tracked.largest.size:
            tracked.largest = sighting
        for zone in zones:
            self._zone_motion[zone] = sighting.ms
            event.zones.add(zone)
            if zone not in tracked.zones:
                tracked.zones += (zone,)
            if loitering := self._loiter_timer.observe(sighting, zone, tracked.first):
                event.loitering += (loitering,)


def find_events(sightings: Iterable[Sighting], rules: Rules, *, continues_at: int | None = None) -> list[Event]:
    """The finished events that these rules make of these sightings.

    Given an event's own sightings and rules, this gives that event again. For a part after the first, pass its
    start in milliseconds as `continues_at`.
    """
    builder = EventBuilder(rules, continues_at=continues_at)
    reports = [report for ms, frame in _frames(sightings) for report in builder.step(ms, frame)]
    return [report for report in (*reports, *builder.finish("quiet")) if report.phase == "end"]


def makes_event(sightings: Iterable[Sighting], rules: Rules, *, continues_at: int | None = None) -> bool:
    """Whether `find_events` would find anything. It stops reading at the first motion."""
    return any(continues_at is None or each.ms >= continues_at for each in motion_sightings(sightings, rules))


def motion_sightings(sightings: Iterable[Sighting], rules: Rules) -> Iterator[Sighting]:
    """Those that count as motion."""
    rule_filter, lines = RuleFilter(rules), line_counter(rules) if rules.lines else None
    for _, frame in _frames(sightings):
        for sighting in frame:
            crossed = lines and lines.observe(sighting, frame)
            if rule_filter.motion_in(sighting) is not None or crossed:
                yield sighting


def _frames(sightings: Iterable[Sighting]) -> Iterator[tuple[int, list[Sighting]]]:
    return ((ms, list(frame)) for ms, frame in groupby(sightings, attrgetter("ms")))
