"""What every model does to a component, for a group of pixels at a time."""

from stillwatch.jit import inlined
from stillwatch.models.access import Group, Sample
from stillwatch.models.layout import MEAN, VARIANCE, WEIGHT
from stillwatch.models.vectors import Flags, Vector, any_of, filled, maximum, minimum, where


@inlined
def squared_distance(group: Group, slot: int, sample: Sample) -> Vector:
    total: Vector = filled(0.0)
    for channel in range(len(sample)):
        difference = sample[channel] - group[slot, MEAN + channel]
        total += difference * difference
    return total


@inlined
def adapt(group: Group, slot: int, sample: Sample, distance: Vector, step: Vector, least: float, most: float) -> None:
    """Move a component's mean towards the sample and its variance towards `distance`, by a share `step` of the way."""
    for channel in range(len(sample)):
        mean = group[slot, MEAN + channel]
        group[slot, MEAN + channel] = mean + step * (sample[channel] - mean)
    variance = group[slot, VARIANCE]
    bounded = minimum(maximum(variance + step * (distance - variance), least), most)
    group[slot, VARIANCE] = where(step > 0.0, bounded, variance)


@inlined
def replace(group: Group, slot: int, chosen: Flags, weight: Vector, variance: Vector, sample: Sample) -> None:
    """Put a new component, centred on the sample, in a slot of the chosen pixels."""
    group[slot, WEIGHT] = where(chosen, weight, group[slot, WEIGHT])
    group[slot, VARIANCE] = where(chosen, variance, group[slot, VARIANCE])
    for channel in range(len(sample)):
        group[slot, MEAN + channel] = where(chosen, sample[channel], group[slot, MEAN + channel])


@inlined
def promote(group: Group, slot: int, chosen: Flags, channels: int) -> None:
    """Swap a slot with the one before it, in the chosen pixels."""
    if any_of(chosen):
        for field in range(MEAN + channels):
            before, after = group[slot - 1, field], group[slot, field]
            group[slot - 1, field] = where(chosen, after, before)
            group[slot, field] = where(chosen, before, after)
