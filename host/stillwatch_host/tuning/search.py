"""Stricter rules that drop the most events marked false and keep every one marked real."""

from dataclasses import dataclass, replace
from itertools import islice

from stillwatch.errors import TuningError
from stillwatch.settings.rules import Rules
from stillwatch_host.store import EventFilter, Store
from stillwatch_host.tuning.hot_spots import ignore_hot_spots
from stillwatch_host.tuning.limits import tighten
from stillwatch_host.tuning.logged import LoggedEvent
from stillwatch_host.tuning.preview import MAX_EVENTS, Preview, preview
from stillwatch_host.tuning.trial import Trial


@dataclass(frozen=True, slots=True)
class Suggestion:
    rules: Rules
    changes: list[str]
    """How they differ from the current rules, in words. Empty if nothing stricter does better."""
    effect: Preview


def suggest(store: Store, where: EventFilter, current: Rules) -> Suggestion:
    """`where` picks the camera and the false events. All of that camera's real events count, however old."""
    real = _load(store, EventFilter(camera=where.camera, mark="real"), limit=None)
    false = _load(store, replace(where, mark="false"), limit=MAX_EVENTS)
    for events, wanted in ((false, "false, to say what should go"), (real, "real, to say what must stay")):
        if not events:
            raise TuningError(f"None of the events of {where.camera} is marked {wanted}. Mark a few in the dashboard.")
    rules = best_rules(current, real, false)
    return Suggestion(rules, _changes(current, rules), preview(store, where, current, rules))


def best_rules(current: Rules, real: list[LoggedEvent], false: list[LoggedEvent]) -> Rules:
    # Events logged under earlier, looser rules may be lost already. No stricter rule can help them; the preview
    # shows them.
    keeps = Trial(current).keeps
    real, false = list(filter(keeps, real)), list(filter(keeps, false))
    if not real:
        raise TuningError("The current rules already drop every event marked real. Loosen them, or mark newer events.")
    rules, left = tighten(current, real, false)
    if left and (zoned := ignore_hot_spots(current, real, left)) != current:
        zoned, left_by_zones = tighten(zoned, real, list(filter(Trial(zoned).keeps, false)))
        if len(left_by_zones) < len(left):
            return zoned
    return rules


def _load(store: Store, where: EventFilter, limit: int | None) -> list[LoggedEvent]:
    return [LoggedEvent(tracks) for tracks in islice(store.tracks.each(where), limit) if tracks.complete]


def _changes(current: Rules, rules: Rules) -> list[str]:
    changes = []
    if rules.least_size != current.least_size:
        changes.append(f"Raise the least size from {100 * current.least_size:g}% to {100 * rules.least_size:g}%")
    if rules.least_duration != current.least_duration:
        changes.append(f"Raise the least duration from {current.least_duration:g} s to {rules.least_duration:g} s")
    for zone in rules.zones[len(current.zones) :]:
        (left, top), _, (right, bottom), _ = zone.points
        changes.append(f"Ignore the area from {left:.0%} to {right:.0%} across and {top:.0%} to {bottom:.0%} down")
    return changes
