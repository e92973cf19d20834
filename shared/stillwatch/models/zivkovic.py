"""Zivkovic's mixture, which prunes the components that the data no longer support.

Z. Zivkovic, "Improved adaptive Gaussian mixture model for background subtraction", ICPR 2004.
"""

from typing import NamedTuple

from stillwatch.jit import inlined
from stillwatch.models.access import Group, Sample
from stillwatch.models.layout import VARIANCE, WEIGHT
from stillwatch.models.steps import adapt, promote, replace, squared_distance
from stillwatch.models.vectors import Flags, Vector, any_of, filled, minimum, nowhere, where


class Zivkovic(NamedTuple):
    initial_variance: float
    least_variance: float
    most_variance: float
    ownership_threshold: float
    background_threshold: float
    background_share: float
    prune: float
    least_weight: float  # In learning rates. The paper prunes at zero, OpenCV a little above.


@inlined
def update(group: Group, sample: Sample, rate: Vector, rule: Zivkovic) -> Flags:
    """Learn from a sample, and say where it was background beforehand."""
    background, owned = nowhere(), nowhere()
    heavier, total = filled(0.0), filled(0.0)
    used = 0
    for slot in range(len(group)):
        weight = group[slot, WEIGHT]
        live = weight > 0.0
        if not any_of(live):
            break
        used += 1
        updated = weight - rate * (weight + rule.prune)
        if any_of(live & ~(owned & background)):
            distance, variance = squared_distance(group, slot, sample), group[slot, VARIANCE]
            background |= live & (heavier <= rule.background_share) & (distance < rule.background_threshold * variance)
            owner = live & ~owned & (distance < rule.ownership_threshold * variance) & (rate < 1.0)
            owned |= owner
            updated += where(owner, rate, 0.0)
            step = where(owner, minimum(rate / updated, 1.0), 0.0)
            adapt(group, slot, sample, distance, step, rule.least_variance, rule.most_variance)
        updated = where(updated > rate * rule.least_weight, updated, 0.0)
        group[slot, WEIGHT] = updated
        heavier += weight
        total += updated

    novel = ~owned & ((rate > 0.0) | (total <= 0.0))
    if any_of(novel):
        spare = min(used, len(group) - 1)
        used = spare + 1
        total -= where(novel, group[spare, WEIGHT], 0.0)
        weight = where(total > 0.0, total * rate / (1.0 - rate), 1.0)
        replace(group, spare, novel, weight, filled(rule.initial_variance), sample)
        total += where(novel, weight, 0.0)
    scale = where(rate > 0.0, 1.0 / total, 1.0)
    for slot in range(used):
        group[slot, WEIGHT] *= scale
    for slot in range(used - 1, 0, -1):
        promote(group, slot, group[slot, WEIGHT] > group[slot - 1, WEIGHT], len(sample))
    return background
