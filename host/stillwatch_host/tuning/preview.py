"""What other rules would have done to the logged events, and what the log cannot tell."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from stillwatch.settings.rules import Rules
from stillwatch_host.store import EventFilter, Mark, Store
from stillwatch_host.store.tracks import Tracks
from stillwatch_host.tuning.trial import LoggedEvent, Trial

MAX_EVENTS = 10_000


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
    """Newest first."""
    looser: list[str] = field(default_factory=list)
    """The ways in which the rules let more through. What that would have added was never logged."""


def preview(store: Store, where: EventFilter, current: Rules, proposed: Rules) -> Preview:
    """Judge the newest events that match, and those marked real however old they are."""
    trial, result = Trial(proposed), Preview(looser=list(loosenings(current, proposed)))
    for tracks in _tracks_to_evaluate(store, where):
        if not tracks.complete:
            result.unknown += 1
            continue
        result.judged += 1
        result.real += tracks.mark == "real"
        result.false += tracks.mark == "false"
        if not trial.keeps(LoggedEvent(tracks)):
            result.dropped.append(Dropped(tracks.id, tracks.started, tracks.mark))
    result.dropped.sort(key=lambda event: -event.started)
    return result


def _tracks_to_evaluate(store: Store, where: EventFilter) -> Iterator[Tracks]:
    seen = set()
    for tracks in islice(store.tracks.each(where), MAX_EVENTS):
        seen.add(tracks.id)
        yield tracks
    real = EventFilter(camera=where.camera, mark="real")
    if any(event.id not in seen for event in store.events.each(real)):  # far cheaper than reading their tracks twice
        yield from (tracks for tracks in store.tracks.each(real) if tracks.id not in seen)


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
    smaller = any(size < before.get(points, current.least_size) for points, size in after.items())
    if smaller and proposed.least_size >= current.least_size:
        yield "a smaller least size in a zone"


def _watched(rules: Rules) -> dict[object, float]:
    """The least size in each watched outline."""
    watched = (zone for zone in rules.zones if zone.kind == "watch")
    return {zone.points: rules.least_size if zone.least_size is None else zone.least_size for zone in watched}
