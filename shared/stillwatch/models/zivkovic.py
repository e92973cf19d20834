"""Zivkovic's mixture, which prunes the components that the data no longer support.

Z. Zivkovic, "Improved adaptive Gaussian mixture model for background subtraction", ICPR 2004.
"""

from typing import NamedTuple

from stillwatch.models.steps import adapt, by_weight, replace, sort, squared_distance
from stillwatch.simd.jit import inlined
from stillwatch.simd.layout import VARIANCE, WEIGHT
from stillwatch.simd.memory import Group, Sample
from stillwatch.simd.vectors import Flags, Vector, any_of, filled, maximum, nowhere, where

_TINY = 1e-30


class Zivkovic(NamedTuple):
    initial_variance: float
    least_variance: float
    most_variance: float
    ownership_threshold: float
    background_threshold: float
    foreground_share: float
    prune: float
    # As a multiple of the learning rate. The paper prunes at zero; a small floor avoids slow subnormal numbers.
    least_weight: float = 1e-6
    # 1 picks the background by the updated weights, as OpenCV does, which absorbs a change one frame sooner.
    hasty: float = 0.0


@inlined
def update(group: Group, sample: Sample, rate: Vector, rule: Zivkovic) -> Flags:
    """Update the model with a sample. Returns the lanes in which it was background before the update."""
    distance = squared_distance(group, 0, sample)
    threshold = min(rule.ownership_threshold, rule.background_threshold) * group[0, VARIANCE]
    if any_of((distance >= threshold) | (group[0, WEIGHT] <= 0.0) | (rate >= 1.0)):
        return _update_any(group, sample, rate, rule)
    _update_dominant(group, sample, distance, rate, rule)
    return ~nowhere()


@inlined
def _update_dominant(group: Group, sample: Sample, distance: Vector, rate: Vector, rule: Zivkovic) -> None:
    """The common case, in which the first component owns every sample: no other mean is read, and no rank changes."""
    weight = _decayed(group[0, WEIGHT], rate, rule) + rate
    adapt(group, 0, sample, distance, _step(rate, weight), rule.least_variance, rule.most_variance)
    if len(group) == 1 or not any_of(group[1, WEIGHT] > 0.0):
        group[0, WEIGHT] = 1.0
        return
    total = group[0, WEIGHT] = weight
    for slot in range(1, len(group)):
        weight = group[slot, WEIGHT] = _pruned(_decayed(group[slot, WEIGHT], rate, rule), rate, rule)
        total += weight
    _rescale(group, len(group), total, rate)


@inlined
def _update_any(group: Group, sample: Sample, rate: Vector, rule: Zivkovic) -> Flags:
    background, owned = nowhere(), nowhere()
    weight_before, total = filled(0.0), filled(0.0)
    ownership = where(rate < 1.0, rule.ownership_threshold, 0.0)  # At rate 1 nothing old survives.
    used = 0
    for slot in range(len(group)):
        weight = group[slot, WEIGHT]
        live = weight > 0.0
        if slot > 0 and not any_of(live):
            break
        used += 1
        updated = _decayed(weight, rate, rule)
        if slot == 0 or any_of(live & ~(owned & background)):
            distance, variance = squared_distance(group, slot, sample), where(live, group[slot, VARIANCE], 0.0)
            background |= (distance < rule.background_threshold * variance) & (
                weight_before <= 1.0 - rule.foreground_share
            )
            owner = ~owned & (distance < ownership * variance)
            owned |= owner
            gain = where(owner, rate, 0.0)
            updated += gain
            adapt(group, slot, sample, distance, _step(gain, updated), rule.least_variance, rule.most_variance)
        updated = group[slot, WEIGHT] = _pruned(updated, rate, rule)
        weight_before += updated if rule.hasty else weight
        total += updated
    if any_of(~owned):
        used = min(used + 1, len(group))
        total = _add_component(group, used - 1, ~owned, total, sample, rate, rule)
    _rescale(group, used, total, rate)
    sort(group, by_weight, len(sample))
    return background


@inlined
def _add_component(
    group: Group, slot: int, unowned: Flags, total: Vector, sample: Sample, rate: Vector, rule: Zivkovic
) -> Vector:
    """Replace a dead or the lightest component by one of weight `rate` once normalised. Returns the new total."""
    chosen = unowned & ((rate > 0.0) | (total <= 0.0))  # Even a frozen pixel needs a first component.
    others = total - where(chosen, group[slot, WEIGHT], 0.0)
    weight = where(others > 0.0, others * (rate / (1.0 - rate)), 1.0)
    replace(group, slot, chosen, weight, filled(rule.initial_variance), sample)
    return others + where(chosen, weight, 0.0)


@inlined
def _decayed(weight: Vector, rate: Vector, rule: Zivkovic) -> Vector:
    return weight * (1.0 - rate) - rate * rule.prune


@inlined
def _pruned(weight: Vector, rate: Vector, rule: Zivkovic) -> Vector:
    return where(weight > rate * rule.least_weight, weight, 0.0)


@inlined
def _step(gain: Vector, weight: Vector) -> Vector:
    """The step size of the mean and variance: the paper's alpha / weight, capped at 1."""
    return gain / maximum(weight, maximum(gain, _TINY))


@inlined
def _rescale(group: Group, used: int, total: Vector, rate: Vector) -> None:
    scale = where(rate > 0.0, 1.0 / total, 1.0)
    for slot in range(len(group)):  # Not `range(used)`, which would not unroll.
        if slot < used:
            group[slot, WEIGHT] *= scale
