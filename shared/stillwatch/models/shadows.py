"""Shadow detection as in OpenCV's MOG2: a shadow is a background colour scaled down in brightness.

A. Prati, I. Mikic, M. Trivedi and R. Cucchiara, "Detecting moving shadows: algorithms and evaluation", 2003.
"""

from stillwatch.models.zivkovic import Zivkovic
from stillwatch.simd.jit import inlined
from stillwatch.simd.layout import MEAN, VARIANCE, WEIGHT
from stillwatch.simd.memory import Group, Sample
from stillwatch.simd.vectors import Flags, any_of, filled, maximum, nowhere

MIN_BRIGHTNESS = 0.5  # A shadow leaves at least this share of the light.


@inlined
def find_shadows(group: Group, sample: Sample, foreground: Flags, rule: Zivkovic) -> Flags:
    shadow, weight_before = nowhere(), filled(0.0)
    for slot in range(len(group)):
        candidate = foreground & ~shadow & (group[slot, WEIGHT] > 0.0) & (weight_before <= 1.0 - rule.foreground_share)
        if not any_of(candidate):
            break
        shadow |= candidate & _is_dimmed(group, slot, sample, rule.background_threshold)
        weight_before += group[slot, WEIGHT]
    return shadow


@inlined
def _is_dimmed(group: Group, slot: int, sample: Sample, threshold: float) -> Flags:
    """Whether the sample would match this component in some dimmer light."""
    along, length, distance = filled(0.0), filled(0.0), filled(0.0)
    for channel in range(len(sample)):
        mean = group[slot, MEAN + channel]
        along += sample[channel] * mean
        length += mean * mean
    light = along / maximum(length, 1e-6)
    for channel in range(len(sample)):
        difference = sample[channel] - light * group[slot, MEAN + channel]
        distance += difference * difference
    return (light >= MIN_BRIGHTNESS) & (light <= 1.0) & (distance < threshold * group[slot, VARIANCE] * light * light)
