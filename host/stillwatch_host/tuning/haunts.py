"""The search for ignore zones: small places where false events keep happening, such as a bush or a screen."""

import math
from collections.abc import Sequence
from itertools import count

from stillwatch.events import Box
from stillwatch.settings.rules import Rules, Zone
from stillwatch_host.tuning.trial import LoggedEvent, Trial

FEWEST_EVENTS = 3  # fewer may be chance, and an ignore zone is blind for good
LARGEST_AREA = 0.2
MOST_NEW_ZONES = 4
MOST_ZONES = 32
_MOST_HAUNTS = 64
_MARGIN = 0.02


def ignore_haunts(rules: Rules, real: Sequence[LoggedEvent], false: Sequence[LoggedEvent]) -> Rules:
    """These rules, with an ignore zone on each of the busiest haunts that no real event depends on."""
    for left, top, right, bottom in _haunts(false)[: min(MOST_NEW_ZONES, MOST_ZONES - len(rules.zones))]:
        taken = {zone.name for zone in rules.zones}
        name = next(name for number in count(1) if (name := f"ignored-{number}") not in taken)
        zone = Zone(name=name, kind="ignore", points=((left, top), (right, top), (right, bottom), (left, bottom)))
        trial = Trial(rules.model_copy(update={"zones": (*rules.zones, zone)}))
        if all(map(trial.keeps, real)):
            rules = trial.rules
    return rules


def _haunts(events: Sequence[LoggedEvent]) -> list[Box]:
    """Boxes around events that overlap, busiest first."""
    haunts: list[tuple[Box, int]] = []
    for reach in sorted(filter(None, map(_reach, events)), key=_area):
        for index, (box, visits) in enumerate(haunts):
            if _overlap(box, reach) and _area(both := _union(box, reach)) <= LARGEST_AREA:
                haunts[index] = both, visits + 1
                break
        else:
            if _area(reach) <= LARGEST_AREA and len(haunts) < _MOST_HAUNTS:
                haunts.append((reach, 1))
    return [box for box, visits in sorted(haunts, key=lambda haunt: -haunt[1]) if visits >= FEWEST_EVENTS]


def _reach(event: LoggedEvent) -> Box | None:
    """A box, in whole percents, around everywhere that the event's objects moved."""
    moving = event.rows["moving"]
    if not moving.any():
        return None
    x, heights = event.footholds()
    x, heights = x[moving], heights[:, moving]
    left, top = (math.floor(100 * (low - _MARGIN)) / 100 for low in (x.min(), heights.min()))
    right, bottom = (math.ceil(100 * (high + _MARGIN)) / 100 for high in (x.max(), heights.max()))
    return _on_frame(left), _on_frame(top), _on_frame(right), _on_frame(bottom)


def _on_frame(place: float) -> float:
    return min(max(place, 0.0), 1.0)


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _overlap(one: Box, other: Box) -> bool:
    return one[0] <= other[2] and other[0] <= one[2] and one[1] <= other[3] and other[1] <= one[3]


def _union(one: Box, other: Box) -> Box:
    return min(one[0], other[0]), min(one[1], other[1]), max(one[2], other[2]), max(one[3], other[3])
