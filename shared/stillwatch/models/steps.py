"""Operations on components that all the models share, vectorised over a group of pixels."""

import math
from collections.abc import Callable

from stillwatch.simd.jit import inlined
from stillwatch.simd.layout import MEAN, VARIANCE, WEIGHT
from stillwatch.simd.memory import Group, Sample, reload
from stillwatch.simd.vectors import (
    ONE_REGISTER,
    Flags,
    Vector,
    any_of,
    filled,
    maximum,
    minimum,
    nowhere,
    square_root,
    where,
)

Rank = Callable[[Group, int], Vector]


@inlined
def squared_distance(group: Group, slot: int, sample: Sample) -> Vector:
    total = filled(0.0)
    for channel in range(len(sample)):
        difference = sample[channel] - group[slot, MEAN + channel]
        total += difference * difference
    return total


@inlined
def density(distance: Vector, variance: Vector, channels: int) -> Vector:
    """The density of an isotropic Gaussian with this variance in each channel, at a squared distance from its mean."""
    peak = 1.0 / square_root(2 * math.pi * variance)
    # exp(x) = exp(x / 64) ** 64, and six terms of the series are enough for so small a power.
    x = maximum(-0.5 / 64 * distance / variance, -0.5)
    result = 1.0 + x * (1.0 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(6):
        result *= result
    for _ in range(channels):
        result *= peak
    return result


@inlined
def adapt(group: Group, slot: int, sample: Sample, distance: Vector, step: Vector, least: float, most: float) -> None:
    """Move a component's mean towards the sample and its variance towards `distance`, by a share `step` of the way."""
    for channel in range(len(sample)):
        mean = group[slot, MEAN + channel]
        group[slot, MEAN + channel] = mean + step * (sample[channel] - mean)
    variance = group[slot, VARIANCE]
    group[slot, VARIANCE] = minimum(maximum(variance + step * (distance - variance), least), most)


@inlined
def replace(group: Group, slot: int, chosen: Flags, weight: Vector, variance: Vector, sample: Sample) -> None:
    """Put a new component, centred on the sample, in a slot of the chosen pixels."""
    group[slot, WEIGHT] = where(chosen, weight, group[slot, WEIGHT])
    group[slot, VARIANCE] = where(chosen, variance, group[slot, VARIANCE])
    for channel in range(len(sample)):
        group[slot, MEAN + channel] = where(chosen, sample[channel], group[slot, MEAN + channel])


@inlined
def normalise(group: Group, chosen: Flags) -> None:
    total = filled(0.0)
    for slot in range(len(group)):
        total += group[slot, WEIGHT]
    scale = where(chosen, 1.0 / total, 1.0)
    for slot in range(len(group)):
        group[slot, WEIGHT] *= scale


@inlined
def by_weight(group: Group, slot: int) -> Vector:
    return group[slot, WEIGHT]


@inlined
def sort(group: Group, rank: Rank, channels: int) -> None:
    """Put the components in falling order of rank. A bubble sort, since they nearly always are in order already."""
    for _ in range(len(group) - 1):
        disorder = nowhere()
        for slot in range(1, len(group)):
            disorder |= rank(group, slot) > rank(group, slot - 1)
        if not any_of(disorder):
            break
        for slot in range(len(group) - 1, 0, -1):
            reload()
            rising = rank(group, slot) > rank(group, slot - 1)
            if ONE_REGISTER or any_of(rising):
                for field in range(MEAN + channels):
                    before, after = group[slot - 1, field], group[slot, field]
                    group[slot - 1, field] = where(rising, after, before)
                    group[slot, field] = where(rising, before, after)
        reload()
