"""What other rules would have done to the logged events, and what the log cannot tell."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from stillwatch.settings.rules import Rules
from stillwatch_host.store import EventFilter, Mark, Store
from stillwatch_host.store.tracks import Tracks
from stillwatch_host.tuning.firings import Visit, WouldCross, WouldLoiter
from stillwatch_host.tuning.logged import LoggedEvent
from stillwatch_host.tuning.trial import Trial

MAX_EVENTS = 10_000
MAX_PARTS = 24  # of one visit in memory at once: two hours, or twice the longest loiter time


class Dropped(NamedTuple):
    id: str
    started: float
    mark: Mark | None


@dataclass(slots=True)
class Preview:
    judged: int = 0
    real: int = 0
    """Of those judged, how many are marked real."""
    false: int = 0
    unknown: int = 0
    """Events that cannot be judged: still open, or logged without all their tracks."""
    dropped: list[Dropped] = field(default_factory=list)
    """Those that the current rules keep and the proposed ones do not. Like the other lists, it is newest first."""
    already_dropped: list[Dropped] = field(default_factory=list)
    """Those that were logged under earlier rules, and that the current ones drop too."""
    split: list[Dropped] = field(default_factory=list)
    """Those that would become several events."""
    crossings: list[WouldCross] = field(default_factory=list)
    loitering: list[WouldLoiter] = field(default_factory=list)
    looser: list[str] = field(default_factory=list)
    """The ways in which the rules let more through. What that would have added was never logged."""


def preview(store: Store, where: EventFilter, current: Rules, proposed: Rules) -> Preview:
    """Judge the newest events that match, and those marked real however old they are."""
    comparison, seen = _Comparison(current, proposed), set()
    for parts in _visits(islice(store.tracks.each(where), MAX_EVENTS)):
        for part in parts:
            seen.add(part.tracks.id)
            comparison.judge(part)
        comparison.fire(parts)
    real = EventFilter(camera=where.camera, mark="real")
    if any(event.id not in seen for event in store.events.each(real)):  # far cheaper than reading their tracks twice
        for tracks in store.tracks.each(real):
            if tracks.id not in seen:
                comparison.judge(LoggedEvent(tracks))
    result = comparison.result
    for events in result.dropped, result.already_dropped, result.split:
        events.sort(key=lambda event: -event.started)
    return result


class _Comparison:
    def __init__(self, current: Rules, proposed: Rules) -> None:
        self.result = Preview(looser=list(loosenings(current, proposed)))
        self._current, self._proposed = Trial(current), Trial(proposed)
        self._may_split = _motion_rules(current) != _motion_rules(proposed)
        self._fires = bool(proposed.lines) or any(zone.loiter_time for zone in proposed.zones)

    def judge(self, event: LoggedEvent) -> None:
        result, tracks = self.result, event.tracks
        if not (tracks.complete or tracks.triggered):
            result.unknown += 1
            return
        result.judged += 1
        result.real += tracks.mark == "real"
        result.false += tracks.mark == "false"
        entry, current = Dropped(tracks.id, tracks.started, tracks.mark), self._current
        if not self._proposed.keeps(event):
            was_kept = tracks.rules == current.rules or current.keeps(event)
            (result.dropped if was_kept else result.already_dropped).append(entry)
        elif self._may_split and self._proposed.splits(event) and not current.splits(event):
            result.split.append(entry)

    def fire(self, parts: list[LoggedEvent]) -> None:
        if self._fires and parts[0].tracks.complete:
            visit, rules = Visit(parts), self._proposed.rules
            self.result.crossings += reversed(list(visit.crossings(rules)))
            self.result.loitering += reversed(list(visit.loitering(rules)))


def _visits(newest_first: Iterable[Tracks]) -> Iterator[list[LoggedEvent]]:
    """Groups the consecutive parts of each long event, oldest first."""
    parts: list[LoggedEvent] = []
    for tracks in newest_first:
        if parts:
            later = parts[0].tracks
            if later.part != tracks.part + 1 or not (later.complete and tracks.complete) or len(parts) == MAX_PARTS:
                yield parts
                parts = []
        parts.insert(0, LoggedEvent(tracks))
    if parts:
        yield parts


def _motion_rules(rules: Rules) -> object:
    """What decides when motion stops."""
    zones = [(zone.kind, zone.points, zone.least_size) for zone in rules.zones]
    return rules.least_size, rules.least_duration, rules.quiet_time, zones


def loosenings(current: Rules, proposed: Rules) -> Iterator[str]:
    """Phrases for each change that could make an event where the current rules make none."""
    if proposed.least_size < current.least_size:
        yield "a smaller least size"
    if proposed.least_duration < current.least_duration:
        yield "a shorter least duration"
    ignored = {zone.points for zone in proposed.zones if zone.kind == "ignore"}
    if any(zone.kind == "ignore" and zone.points not in ignored for zone in current.zones):
        yield "an ignore zone moved or removed"
    before, after = _watched(current), _watched(proposed)
    if before and (not after or after.keys() - before.keys()):
        yield "a watch zone added, moved or removed"
    if before and {line.points for line in proposed.lines} - {line.points for line in current.lines}:
        yield "a line added or moved, if it lies outside the watch zones"
    smaller = any(size < before.get(points, current.least_size) for points, size in after.items())
    if smaller and proposed.least_size >= current.least_size:
        yield "a smaller least size in a zone"


def _watched(rules: Rules) -> dict[object, float]:
    """The least size in each watched outline."""
    watched = (zone for zone in rules.zones if zone.kind == "watch")
    return {zone.points: rules.least_size if zone.least_size is None else zone.least_size for zone in watched}
