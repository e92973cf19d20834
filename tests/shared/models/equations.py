"""The models as their equations state them: one pixel at a time, in float64. The kernels are tested against these.

Each takes a pixel's live components in rank order, changes them in place, and says if the sample was background.
"""

from dataclasses import dataclass

import numpy as np

MIN_WEIGHT = 1e-4


@dataclass(eq=False)
class Component:
    weight: float
    mean: np.ndarray
    variance: float

    def distance(self, x):
        return float(np.sum((x - self.mean) ** 2))

    def density(self, x, variance):
        return np.exp(-self.distance(x) / (2 * variance)) / (2 * np.pi * variance) ** (len(x) / 2)


def normalise(mixture, total=1.0):
    scale = total / sum(c.weight for c in mixture) if mixture else 0
    for c in mixture:
        c.weight *= scale


def first_past(mixture, share):
    """The first components whose weights sum past a share."""
    return mixture[: np.searchsorted(np.cumsum([c.weight for c in mixture]), share, side="right") + 1]


def bounded(variance, p):
    return min(max(variance, p["least_variance"]), p["most_variance"])


def zivkovic(mixture, x, rate, p):
    backgrounds = first_past(mixture, 1 - p["foreground_share"])
    background = any(c.distance(x) < p["background_threshold"] * c.variance for c in backgrounds)
    owner = next((c for c in mixture if c.distance(x) < p["ownership_threshold"] * c.variance), None)
    for c in mixture:
        c.weight += rate * ((c is owner) - c.weight) - rate * p["prune"]
    if owner:
        step, distance = min(rate / owner.weight, 1), owner.distance(x)
        owner.mean = owner.mean + step * (x - owner.mean)
        owner.variance = bounded(owner.variance + step * (distance - owner.variance), p)
    mixture[:] = [c for c in mixture if c.weight > 0]
    if not owner:
        del mixture[p["components"] - 1 :]
        normalise(mixture, 1 - rate)
        mixture.append(Component(rate, x, p["initial_variance"]))
    normalise(mixture)
    mixture.sort(key=lambda c: -c.weight)
    return background


def best_match(mixture, x, rate, p):
    if not mixture:
        mixture += [Component(1 / p["components"], x, p["initial_variance"]) for _ in range(p["components"])]
        return False
    near = [c for c in mixture if c.distance(x) < p["deviations"] ** 2 * c.variance]
    match = min(near, key=lambda c: c.distance(x) / c.variance, default=None)
    background = any(c in first_past(mixture, p["background_share"]) for c in ([match] if p["strict"] else near))
    for c in mixture:
        if c is not match:
            c.weight = max(c.weight * (1 - rate), min(c.weight, MIN_WEIGHT))
    if match:
        step = rate * np.clip(match.density(x, match.variance), p["least_density"], 1)
        match.mean = (1 - step) * match.mean + step * x
        match.variance = bounded((1 - step) * match.variance + step * match.distance(x), p)
    else:
        lightest = min(reversed(mixture), key=lambda c: c.weight)
        new = Component(max(lightest.weight / 2, MIN_WEIGHT), x, bounded(2 * max(c.variance for c in mixture), p))
        mixture[mixture.index(lightest)] = new
    normalise(mixture)
    mixture.sort(key=lambda c: -c.weight / np.sqrt(c.variance))
    return background


def per_channel(mixture, x, rate, p):
    spare = (1 - p["first_weight"]) / (p["components"] - 1)
    if not mixture:
        weights = [p["first_weight"]] + [spare] * (p["components"] - 1)
        mixture += [Component(weight, x, p["initial_variance"]) for weight in weights]
        return False
    match = next((c for c in mixture if all(abs(x - c.mean) < p["deviations"] * np.sqrt(c.variance))), None)
    background = match in first_past(mixture, p["background_share"])
    for c in mixture:
        c.weight = max(c.weight * (1 - rate), min(c.weight, MIN_WEIGHT)) + rate * (c is match)
    if match:
        step = rate * np.clip(match.density(x, match.variance), p["least_density"], 1)
        match.variance = bounded((1 - step) * match.variance + step * match.distance(x), p)
        match.mean = (1 - step) * match.mean + step * x
    else:
        mixture[-1] = Component(spare, x, p["initial_variance"])
    normalise(mixture)
    mixture.sort(key=lambda c: -c.weight / c.variance)
    return background


def single_gaussian(mixture, x, rate, p):
    if not mixture:
        mixture.append(Component(1.0, x, p["initial_variance"]))
        return False
    (c,) = mixture
    background = c.distance(x) < p["deviations"] ** 2 * c.variance
    c.variance = bounded((1 - rate) * c.variance + rate * c.distance(x), p)
    c.mean = (1 - rate) * c.mean + rate * x
    return background
