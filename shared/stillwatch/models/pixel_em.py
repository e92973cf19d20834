"""Expectation-maximisation for each pixel, over a stack of frames, with the isotropic Gaussians of the online models.

A round gathers every sample into `sums`, a spare group whose fields hold the sums that the M step divides:
responsibilities under WEIGHT, squared distances under VARIANCE and offsets from the old mean under MEAN.
"""

from stillwatch.models.steps import density, normalise, squared_distance
from stillwatch.simd.jit import inlined
from stillwatch.simd.layout import MEAN, VARIANCE, WEIGHT
from stillwatch.simd.memory import Group, Sample
from stillwatch.simd.vectors import filled, maximum, minimum, nowhere, where

ROUNDS = 4
# The outlier gate, as a squared distance in variances. Without it, a passing object that has no component of its own
# would be averaged into the background.
GATE = 16.0
MIN_SUPPORT = 0.5  # In samples. A component with less is pruned.


@inlined
def clear(sums: Group, channels: int) -> None:
    for slot in range(len(sums)):
        for field in range(MEAN + channels):
            sums[slot, field] = 0.0


@inlined
def expect(group: Group, sample: Sample, likelihoods: Group, sums: Group) -> None:
    """The E step for one sample: add it to each component's sums, weighted by that component's responsibility."""
    channels, total = len(sample), filled(1e-30)
    for slot in range(len(group)):
        distance, variance = squared_distance(group, slot, sample), group[slot, VARIANCE]
        likelihood = group[slot, WEIGHT] * density(distance, variance / channels, channels)
        likelihood = where(distance < GATE * variance, likelihood, 0.0)
        likelihoods[slot, WEIGHT], likelihoods[slot, VARIANCE] = likelihood, distance
        total += likelihood
    for slot in range(len(group)):
        share = likelihoods[slot, WEIGHT] / total
        sums[slot, WEIGHT] += share
        sums[slot, VARIANCE] += share * likelihoods[slot, VARIANCE]
        for channel in range(channels):
            sums[slot, MEAN + channel] += share * (sample[channel] - group[slot, MEAN + channel])


@inlined
def maximise(group: Group, sums: Group, channels: int, least_variance: float, most_variance: float) -> None:
    """The M step. A pixel keeps its components as they are if the round would prune them all."""
    supported = nowhere()
    for slot in range(len(group)):
        supported |= sums[slot, WEIGHT] >= MIN_SUPPORT
    for slot in range(len(group)):
        support = sums[slot, WEIGHT]
        live = support >= MIN_SUPPORT
        scale = where(live, 1.0 / maximum(support, MIN_SUPPORT), 0.0)
        variance = sums[slot, VARIANCE] * scale
        for channel in range(channels):
            shift = sums[slot, MEAN + channel] * scale
            group[slot, MEAN + channel] += shift
            variance -= shift * shift
        variance = minimum(maximum(variance, least_variance), most_variance)
        group[slot, VARIANCE] = where(live, variance, group[slot, VARIANCE])
        group[slot, WEIGHT] = where(supported, where(live, support, 0.0), group[slot, WEIGHT])
    normalise(group, supported)
