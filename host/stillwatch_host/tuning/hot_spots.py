"""Suggests ignore zones for hot spots: small areas where false events recur, such as a bush or a screen."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from stillwatch.settings.rules import Rules, Zone
from stillwatch_host.tuning.logged import LoggedEvent
from stillwatch_host.tuning.trial import Trial

MIN_EVENTS = 3  # fewer may be chance, and an ignore zone is blind for good
MAX_AREA = 0.2
MAX_NEW_ZONES = 4
MAX_ZONES = 32
_MAX_HOT_SPOTS = 8
_MAX_SEEDS = 100
_MARGIN = np.array([-0.02, -0.02, 0.02, 0.02])
_NEIGHBOURHOOD = 3 * _MARGIN

Boxes = NDArray[np.float64]
"""Left, top, right and bottom, along the last axis."""


def ignore_hot_spots(rules: Rules, real: Sequence[LoggedEvent], false: Sequence[LoggedEvent]) -> Rules:
    """These rules, plus an ignore zone on each of the busiest hot spots that no real event depends on."""
    max_zones = min(len(rules.zones) + MAX_NEW_ZONES, MAX_ZONES)
    for hot_spot in islice(_hot_spots(np.array([event.extent() for event in false])), _MAX_HOT_SPOTS):
        if len(rules.zones) == max_zones:
            break
        left, top, right, bottom = hot_spot.tolist()
        taken = {zone.name for zone in rules.zones}
        name = next(name for number in count(1) if (name := f"ignored-{number}") not in taken)
        zone = Zone(name=name, kind="ignore", points=((left, top), (right, top), (right, bottom), (left, bottom)))
        trial = Trial(rules.model_copy(update={"zones": (*rules.zones, zone)}))
        if all(map(trial.keeps, real)):
            rules = trial.rules
    return rules


def _hot_spots(extents: Boxes) -> Iterator[Boxes]:
    """Greedy clustering: boxes that each contain several events, best first.

    Each box covers only one seed event and its neighbours, so that outliers cannot stretch it.
    """
    while len(extents) >= MIN_EVENTS:
        seeds = extents[:: len(extents) // _MAX_SEEDS + 1]
        boxes = [_bounding_box(extents[_within(extents, seed + _NEIGHBOURHOOD)]) for seed in seeds]
        best = max(boxes, key=lambda box: _score(box, extents))
        if not _score(best, extents):
            return
        yield best
        extents = extents[~_within(extents, best)]


def _score(box: Boxes, extents: Boxes) -> float:
    """The number of events in the box, with a penalty for its area."""
    events, area = int(_within(extents, box).sum()), float(np.prod(box[2:] - box[:2]))
    return events * (1 - 2 * area) if events >= MIN_EVENTS and area <= MAX_AREA else 0


def _within(boxes: Boxes, outer: Boxes) -> NDArray[np.bool_]:
    return np.asarray(((boxes[:, :2] >= outer[:2]) & (boxes[:, 2:] <= outer[2:])).all(axis=1))


def _bounding_box(boxes: Boxes) -> Boxes:
    """With a margin, in whole percents."""
    box: Boxes = np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)]) + _MARGIN
    return box.round(2).clip(0, 1)
