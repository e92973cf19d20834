"""Zivkovic's mixture, which prunes the components that the data no longer support.

Z. Zivkovic, "Improved adaptive Gaussian mixture model for background subtraction", ICPR 2004.
"""

from typing import NamedTuple

from stillwatch.models.steps import adapt, by_weight, replace, sort, squared_distance
from stillwatch.simd.jit import inlined
from stillwatch.simd.layout import MEAN, VARIANCE, WEIGHT
from stillwatch.simd.memory import Group, Sample, prefetch, reload
from stillwatch.simd.vectors import (
    ONE_REGISTER,
    Flags,
    Vector,
    any_of,
    filled,
    largest,
    maximum,
    nowhere,
    smallest,
    where,
)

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


class _Step(NamedTuple):
    """One frame's change of each weight, up to a common factor: weight * keep - loss, plus gain for the owner."""

    rate: Vector
    keep: Vector
    loss: Vector
    gain: Vector


@inlined
def update(group: Group, sample: Sample, rate: Vector, rule: Zivkovic) -> Flags:
    """Update the model at a rate that is the same for every pixel. Returns the lanes that were background."""
    # The weights are normalised afterwards, so dividing the paper's update by 1 - rate saves multiplying each.
    gain = rate / maximum(1.0 - rate, _TINY)
    step = _Step(rate, filled(1.0), where(rate < 1.0, gain * rule.prune, 1.0), gain)
    return _update(group, sample, step, rule, True)


@inlined
def learn(group: Group, sample: Sample, rate: Vector, rule: Zivkovic) -> None:
    """Update the model at a rate for each pixel, and do not classify the sample."""
    _update(group, sample, _Step(rate, 1.0 - rate, rate * rule.prune, rate), rule, False)


@inlined
def _update(group: Group, sample: Sample, step: _Step, rule: Zivkovic, classify: bool) -> Flags:
    for field in range(MEAN + len(sample)):
        prefetch(group, 0, field)
    for slot in range(1, len(group)):
        prefetch(group, slot, WEIGHT)
    distance, weight = squared_distance(group, 0, sample), _owner_weight(group, 0, step)
    threshold = min(rule.ownership_threshold, rule.background_threshold) if classify else rule.ownership_threshold
    if any_of(distance >= threshold * group[0, VARIANCE]) or smallest(weight) <= largest(step.gain):
        return _update_any(group, sample, distance, step, rule, classify)
    if classify and largest(step.rate) <= 0.0:
        return ~nowhere()
    # The common case: the first component outlasts the decay and owns every sample, so no rank changes.
    reload()
    adapt(group, 0, sample, distance, step.gain / weight, rule.least_variance, rule.most_variance)
    if len(group) == 1 or largest(group[1, WEIGHT]) <= 0.0:
        group[0, WEIGHT] = 1.0
    else:
        group[0, WEIGHT] = weight
        total = weight + _decay(group, 1, step, rule)
        _normalise(group, total if classify else _unless_frozen(total, step))
    return ~nowhere()


@inlined
def _update_any(group: Group, sample: Sample, distance: Vector, step: _Step, rule: Zivkovic, classify: bool) -> Flags:
    reload()
    odds = step.gain / maximum(step.keep, _TINY)  # rate / (1 - rate): the gain of a weight that has yet to decay
    ownership = where(step.rate < 1.0, rule.ownership_threshold, 0.0)  # At rate 1 nothing old survives.
    weight_before, variance = group[0, WEIGHT], _variance_if_live(group, 0)
    background = distance < rule.background_threshold * variance if classify else ~nowhere()
    owned = distance < ownership * variance
    unspent = where(owned, 0.0, odds)
    if ONE_REGISTER or any_of(owned):
        _reward(group, 0, odds - unspent, sample, distance, step, rule)
    for slot in range(1, len(group)):
        reload()
        if not any_of((group[slot, WEIGHT] > 0.0) & ~(owned & background)):
            break
        for field in range(VARIANCE, MEAN + len(sample)):
            prefetch(group, slot, field)
        distance, variance = squared_distance(group, slot, sample), _variance_if_live(group, slot)
        background |= (distance < rule.background_threshold * variance) & (weight_before <= _share(slot, step, rule))
        weight_before += group[slot, WEIGHT]
        near = distance < ownership * variance
        owned |= near
        if ONE_REGISTER or any_of(near):
            _reward(group, slot, where(near, unspent, 0.0), sample, distance, step, rule)
        unspent = where(near, 0.0, unspent)
    reload()
    total = _decay(group, 0, step, rule)
    if any_of(~owned):
        total = _add_component(group, ~owned, total, sample, odds, rule)
    _normalise(group, _unless_frozen(total, step))
    sort(group, by_weight, len(sample))
    return background


@inlined
def _variance_if_live(group: Group, slot: int) -> Vector:
    return where(group[slot, WEIGHT] > 0.0, group[slot, VARIANCE], 0.0)


@inlined
def _share(slot: int, step: _Step, rule: Zivkovic) -> Vector:
    """The most that the slots before a background component may weigh, in terms of their weights before decay."""
    share = 1.0 - rule.foreground_share
    return share + rule.hasty * (share * step.gain + slot * step.loss)


@inlined
def _reward(
    group: Group, slot: int, odds: Vector, sample: Sample, distance: Vector, step: _Step, rule: Zivkovic
) -> None:
    """Update the component where it owns the sample, which is where `odds` is not 0. `_decay` must follow."""
    reload()
    size = odds * step.keep / maximum(_owner_weight(group, slot, step), maximum(step.gain, _TINY))  # At most 1.
    group[slot, WEIGHT] += odds
    adapt(group, slot, sample, distance, size, rule.least_variance, rule.most_variance)


@inlined
def _add_component(group: Group, unowned: Flags, total: Vector, sample: Sample, odds: Vector, rule: Zivkovic) -> Vector:
    """Replace a dead or the lightest component by one that weighs `odds` times the rest. Returns the new total."""
    slot = len(group) - 1
    while slot > 0 and largest(group[slot - 1, WEIGHT]) <= 0.0:
        slot -= 1
    chosen = unowned & ((odds > 0.0) | (total <= 0.0))  # Even a frozen pixel needs a first component.
    others = total - where(chosen, group[slot, WEIGHT], 0.0)
    weight = where(others > 0.0, others * odds, 1.0)
    replace(group, slot, chosen, weight, filled(rule.initial_variance), sample)
    return others + where(chosen, weight, 0.0)


@inlined
def _owner_weight(group: Group, slot: int, step: _Step) -> Vector:
    return group[slot, WEIGHT] * step.keep + (step.gain - step.loss)


@inlined
def _decay(group: Group, first: int, step: _Step, rule: Zivkovic) -> Vector:
    """Decay and prune the weights from this slot on. Returns their sum."""
    total = filled(-0.0)  # Unlike 0.0, it costs nothing to add.
    for slot in range(first, len(group)):
        weight = group[slot, WEIGHT] * step.keep - step.loss
        weight = group[slot, WEIGHT] = where(weight > step.gain * rule.least_weight, weight, 0.0)
        total += weight
    return total


@inlined
def _unless_frozen(total: Vector, step: _Step) -> Vector:
    """1 for a pixel at rate 0, so that rounding cannot change its weights."""
    return where(step.rate > 0.0, total, 1.0)


@inlined
def _normalise(group: Group, total: Vector) -> None:
    scale = 1.0 / total
    for slot in range(len(group)):
        group[slot, WEIGHT] *= scale
