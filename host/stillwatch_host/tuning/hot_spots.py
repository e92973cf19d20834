"""The search for ignore zones: small places where false events keep happening, such as a bush or a screen."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from stillwatch.settings.rules import Rules, Zone
from stillwatch_host.tuning.trial import LoggedEvent, Trial

FEWEST_EVENTS = 3  # fewer may be chance, and an ignore zone is blind for good
MAX_AREA = 0.2
MAX_NEW_ZONES = 4
MAX_ZONES = 32
_MAX_HAUNTS = 8
_MAX_SEEDS = 100
_MARGIN = np.array([-0.02, -0.02, 0.02, 0.02])
_NEIGHBOURHOOD = 3 * _MARGIN

Boxes = NDArray[np.float64]
"""Left, top, right and bottom, along the last axis."""


def ignore_haunts(rules: Rules, real: Sequence[LoggedEvent], false: Sequence[LoggedEvent]) -> Rules:
    """These rules, with an ignore zone on each of the busiest haunts that no real event depends on."""
    most_zones = min(len(rules.zones) + MAX_NEW_ZONES, MAX_ZONES)
    for haunt in islice(_haunts(np.array([event.reach() for event in false])), _MAX_HAUNTS):
        if len(rules.zones) == most_zones:
            break
        left, top, right, bottom = haunt.tolist()
        taken = {zone.name for zone in rules.zones}
        name = next(name for number in count(1) if (name := f"ignored-{number}") not in taken)
        zone = Zone(name=name, kind="ignore", points=((left, top), (right, top), (right, bottom), (left, bottom)))
        trial = Trial(rules.model_copy(update={"zones": (*rules.zones, zone)}))
        if all(map(trial.keeps, real)):
            rules = trial.rules
    return rules


def _haunts(reaches: Boxes) -> Iterator[Boxes]:
    """Boxes that each hold several events whole, the best first.

    Each grows from one event to that event's neighbours and no further, so that strays cannot stretch it.
    """
    while len(reaches) >= FEWEST_EVENTS:
        seeds = reaches[:: len(reaches) // _MAX_SEEDS + 1]
        boxes = [_around(reaches[_within(reaches, seed + _NEIGHBOURHOOD)]) for seed in seeds]
        best = max(boxes, key=lambda box: _worth(box, reaches))
        if not _worth(best, reaches):
            return
        yield best
        reaches = reaches[~_within(reaches, best)]


def _worth(box: Boxes, reaches: Boxes) -> float:
    """The events that it holds, discounted by its area, so that it is not made much larger for the sake of a few."""
    events, area = int(_within(reaches, box).sum()), float(np.prod(box[2:] - box[:2]))
    return events * (1 - 2 * area) if events >= FEWEST_EVENTS and area <= MAX_AREA else 0


def _within(boxes: Boxes, outer: Boxes) -> NDArray[np.bool_]:
    return np.asarray(((boxes[:, :2] >= outer[:2]) & (boxes[:, 2:] <= outer[2:])).all(axis=1))


def _around(boxes: Boxes) -> Boxes:
    """With a margin, in whole percents."""
    box: Boxes = np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)]) + _MARGIN
    return box.round(2).clip(0, 1)
