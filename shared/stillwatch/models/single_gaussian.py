"""One running mean and variance for each pixel: the baseline that the mixtures improve on.

C. Wren, A. Azarbayejani, T. Darrell and A. Pentland, "Pfinder: real-time tracking of the human body", 1997.
"""

from typing import NamedTuple

from stillwatch.models.steps import adapt, replace, squared_distance
from stillwatch.simd.jit import inlined
from stillwatch.simd.layout import VARIANCE, WEIGHT
from stillwatch.simd.memory import Group, Sample
from stillwatch.simd.vectors import Flags, Vector, any_of, filled


class SingleGaussian(NamedTuple):
    initial_variance: float
    least_variance: float
    most_variance: float
    deviations: float


@inlined
def update(group: Group, sample: Sample, rate: Vector, rule: SingleGaussian) -> Flags:
    live, distance = group[0, WEIGHT] > 0.0, squared_distance(group, 0, sample)
    background = live & (distance < rule.deviations * rule.deviations * group[0, VARIANCE])
    adapt(group, 0, sample, distance, rate, rule.least_variance, rule.most_variance)
    fresh = ~live | (rate >= 1.0)
    if any_of(fresh):
        replace(group, 0, fresh, filled(1.0), filled(rule.initial_variance), sample)
    return background
