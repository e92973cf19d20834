"""The Stauffer-Grimson mixture, with a fixed number of components, in the two forms that are in use.

C. Stauffer and W. Grimson, "Adaptive background mixture models for real-time tracking", CVPR 1999.
"""

import math
from typing import NamedTuple

from stillwatch.models.steps import adapt, density, normalise, replace, sort, squared_distance
from stillwatch.simd.jit import inlined
from stillwatch.simd.layout import MEAN, VARIANCE, WEIGHT
from stillwatch.simd.memory import Group, Sample
from stillwatch.simd.vectors import Flags, Vector, any_of, filled, maximum, minimum, nowhere, where

# Weights shrink by a factor and are never pruned. Without a floor they would round to zero, and never grow again.
MIN_WEIGHT = 1e-4

_NONE = -1.0  # The slot number that means no match.
_WIDE = 1e6  # The variance of no match: large enough that the density calculation is skipped.


class BestMatch(NamedTuple):
    initial_variance: float
    least_variance: float
    most_variance: float
    deviations: float
    background_share: float
    least_density: float
    strict: float  # 1 classifies a sample by its best match alone, 0 by any match.


class PerChannel(NamedTuple):
    initial_variance: float
    least_variance: float
    most_variance: float
    deviations: float
    background_share: float
    least_density: float
    first_weight: float


@inlined
def update_best_match(group: Group, sample: Sample, rate: Vector, rule: BestMatch) -> Flags:
    match, first_match, distance, variance = _nearest(group, sample, rule.deviations)
    # The components start identical, so several split a still background, and all but one then drop in rank.
    # With `strict`, samples that best match those low-ranked ones would keep flickering as foreground.
    background = _is_background(group, match if rule.strict else first_match, rule.background_share)
    step = rate * _bounded_density(distance, variance, len(sample), rule.least_density)
    from_new_mean = distance * (1.0 - step) * (1.0 - step)
    _adapt_match(group, match, sample, from_new_mean, step, rule.least_variance, rule.most_variance)
    _shrink_weights(group, match, rate)
    unmatched = (match < 0.0) & (rate > 0.0)
    if any_of(unmatched):
        _replace_lightest(group, unmatched, sample, rule.most_variance)
    share = 1.0 / len(group)
    _normalise_or_reset(group, sample, rate, share, share, rule.initial_variance)
    sort(group, by_weight_over_deviation, len(sample))
    return background


@inlined
def update_per_channel(group: Group, sample: Sample, rate: Vector, rule: PerChannel) -> Flags:
    match, distance, variance = _first_within(group, sample, rule.deviations)
    background = _is_background(group, match, rule.background_share)
    step = rate * _bounded_density(distance, variance, len(sample), rule.least_density)
    _adapt_match(group, match, sample, distance, step, rule.least_variance, rule.most_variance)
    _shrink_weights(group, filled(_NONE), rate)
    for slot in range(len(group)):
        group[slot, WEIGHT] += where(match == slot, rate, 0.0)
    spare_weight = (1.0 - rule.first_weight) / (len(group) - 1)
    unmatched = (match < 0.0) & (rate > 0.0) & (group[0, WEIGHT] > 0.0)
    if any_of(unmatched):
        replace(group, len(group) - 1, unmatched, filled(spare_weight), filled(rule.initial_variance), sample)
    _normalise_or_reset(group, sample, rate, rule.first_weight, spare_weight, rule.initial_variance)
    sort(group, by_weight_over_variance, len(sample))
    return background


@inlined
def by_weight_over_deviation(group: Group, slot: int) -> Vector:
    return group[slot, WEIGHT] * group[slot, WEIGHT] / group[slot, VARIANCE]  # Its square, which ranks alike.


@inlined
def by_weight_over_variance(group: Group, slot: int) -> Vector:
    return group[slot, WEIGHT] / group[slot, VARIANCE]


@inlined
def _nearest(group: Group, sample: Sample, deviations: float) -> tuple[Vector, Vector, Vector, Vector]:
    """Of the slots that are near enough: the nearest, the first, and the nearest's squared distance and variance."""
    match, first, best, match_variance = filled(_NONE), filled(_NONE), filled(deviations * deviations), filled(_WIDE)
    for slot in range(len(group)):
        variance = group[slot, VARIANCE]
        score = squared_distance(group, slot, sample) / variance
        better = (score < best) & (group[slot, WEIGHT] > 0.0)
        first = where(better & (first < 0.0), slot, first)
        match, best = where(better, slot, match), where(better, score, best)
        match_variance = where(better, variance, match_variance)
    return match, first, best * match_variance, match_variance


@inlined
def _first_within(group: Group, sample: Sample, deviations: float) -> tuple[Vector, Vector, Vector]:
    """The first slot that is near enough in every channel, with its squared distance and its variance."""
    match, match_distance, match_variance = filled(_NONE), filled(0.0), filled(_WIDE)
    for slot in range(len(group)):
        variance = group[slot, VARIANCE]
        found = (match < 0.0) & (group[slot, WEIGHT] > 0.0)
        for channel in range(len(sample)):
            difference = sample[channel] - group[slot, MEAN + channel]
            found &= difference * difference < deviations * deviations * variance
        match, match_variance = where(found, slot, match), where(found, variance, match_variance)
        match_distance = where(found, squared_distance(group, slot, sample), match_distance)
        if not any_of(match < 0.0):
            break
    return match, match_distance, match_variance


@inlined
def _is_background(group: Group, match: Vector, share: float) -> Flags:
    """Whether the match is among the first components whose weights sum past `share`."""
    background, before = nowhere(), filled(0.0)
    for slot in range(len(group)):
        background |= (match == slot) & (before <= share)
        before += group[slot, WEIGHT]
    return background


@inlined
def _bounded_density(distance: Vector, variance: Vector, channels: int, least: float) -> Vector:
    least_over_peak = filled(least * least)  # Squared.
    for _ in range(channels):
        least_over_peak *= 2 * math.pi * variance
    if not any_of(least_over_peak < 1.0):  # As nearly always in colour.
        return filled(least)
    return minimum(maximum(density(distance, variance, channels), least), 1.0)


@inlined
def _adapt_match(
    group: Group, match: Vector, sample: Sample, distance: Vector, step: Vector, least: float, most: float
) -> None:
    for slot in range(len(group)):  # No branch to skip unmatched slots: it would be mispredicted too often.
        adapt(group, slot, sample, distance, where(match == slot, step, 0.0), least, most)


@inlined
def _shrink_weights(group: Group, spared: Vector, rate: Vector) -> None:
    for slot in range(len(group)):
        weight = group[slot, WEIGHT]
        shrunk = maximum(weight * (1.0 - rate), minimum(weight, MIN_WEIGHT))
        group[slot, WEIGHT] = where(spared == slot, weight, shrunk)


@inlined
def _replace_lightest(group: Group, chosen: Flags, sample: Sample, most_variance: float) -> None:
    """Give the lightest component's slot to a new one, half as heavy and with twice the greatest variance."""
    lightest, least_weight, widest = filled(0.0), group[0, WEIGHT], group[0, VARIANCE]
    chosen &= least_weight > 0.0
    for slot in range(1, len(group)):
        weight = group[slot, WEIGHT]
        lightest = where(weight <= least_weight, slot, lightest)
        least_weight = minimum(weight, least_weight)
        widest = maximum(where(weight > 0.0, group[slot, VARIANCE], 0.0), widest)
    weight, variance = maximum(0.5 * least_weight, MIN_WEIGHT), minimum(2.0 * widest, most_variance)
    for slot in range(len(group)):
        replace(group, slot, chosen & (lightest == slot), weight, variance, sample)


@inlined
def _normalise_or_reset(
    group: Group, sample: Sample, rate: Vector, first: float, others: float, variance: float
) -> None:
    """Normalise the weights; where there are none yet, or the rate is 1, start every component at the sample."""
    fresh = (group[0, WEIGHT] <= 0.0) | (rate >= 1.0)
    normalise(group, ~fresh & (rate > 0.0))
    if any_of(fresh):
        for slot in range(len(group)):
            replace(group, slot, fresh, filled(others if slot else first), filled(variance), sample)
