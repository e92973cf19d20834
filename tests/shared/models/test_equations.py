"""Every kernel does what its equations say."""

from functools import partial

import numpy as np
import pytest

from stillwatch.models import Mixture
from tests.shared.models import equations
from tests.shared.models.samples import as_planes, busy_frames, grey_and_colour

TOLERANCE = {"rtol": 2e-4, "atol": 1e-6}
# Float32 settles a near tie, in a match or a rank, the other way now and then.
TIES = 0.001

VARIANCES = {"initial_variance": 20.0, "least_variance": 5.0, "most_variance": 60.0}
ZIVKOVIC = VARIANCES | {"components": 3, "prune": 0.05, "foreground_share": 0.2}
ZIVKOVIC |= {"ownership_threshold": 9.0, "background_threshold": 16.0}
FIXED = VARIANCES | {"components": 3, "deviations": 2.5, "background_share": 0.7, "least_density": 0.0}
BEST_MATCH = partial(Mixture.stauffer_grimson, "best-match"), equations.best_match
PER_CHANNEL = partial(Mixture.stauffer_grimson, "per-channel"), equations.per_channel
CASES = {
    "zivkovic": (Mixture.zivkovic, equations.zivkovic, ZIVKOVIC),
    "zivkovic-one": (Mixture.zivkovic, equations.zivkovic, ZIVKOVIC | {"components": 1}),
    "zivkovic-five": (Mixture.zivkovic, equations.zivkovic, ZIVKOVIC | {"components": 5}),
    "zivkovic-narrow": (Mixture.zivkovic, equations.zivkovic, ZIVKOVIC | {"background_threshold": 3.0}),
    "best-match": (*BEST_MATCH, FIXED | {"strict": False, "least_density": 0.05}),
    "best-match-strict": (*BEST_MATCH, FIXED | {"strict": True, "least_density": 0.01}),
    "per-channel": (*PER_CHANNEL, FIXED | {"first_weight": 0.8}),
    "per-channel-constant-rate": (*PER_CHANNEL, FIXED | {"first_weight": 0.8, "least_density": 1.0}),
    "single": (Mixture.single_gaussian, equations.single_gaussian, VARIANCES | {"deviations": 2.5}),
}


def pixel_mixtures(mixture):
    weights, means, variances = (np.concatenate(part).astype(float) for part in mixture.gaussians())
    return [
        [equations.Component(*parts) for parts in zip(*pixel, strict=True) if parts[0] > 0]
        for pixel in zip(weights, means, variances, strict=True)
    ]


def same(ours, theirs):
    a, b = ([(c.weight, c.variance, *c.mean) for c in mixture] for mixture in (ours, theirs))
    return len(a) == len(b) and np.allclose(a, b, **TOLERANCE)


@grey_and_colour
@pytest.mark.parametrize(("make", "update", "parameters"), CASES.values(), ids=CASES)
def test_each_step_of_apply_follows_the_equations(make, update, parameters, channels):
    frames, mixture = busy_frames(150, channels=channels), make(learning_rate=0.06, **parameters)
    pixels, agreed, foreground = [[] for _ in range(35)], [], []
    for frame in frames:
        samples = frame.reshape(35, -1).astype(float)
        expected = [update(pixel, x, 0.06, parameters) for pixel, x in zip(pixels, samples, strict=True)]
        mask = mixture.apply(frame).ravel()
        before, pixels = pixels, pixel_mixtures(mixture)
        agreed += list((mask == np.where(expected, 0, 255)) & list(map(same, pixels, before)))
        foreground.append(np.mean(mask > 0))
    assert np.mean(agreed) >= 1 - TIES
    assert 0.05 < np.mean(foreground) < 0.7


@pytest.mark.parametrize("case", ["zivkovic", "best-match", "per-channel", "single"])
def test_learn_follows_the_equations_at_each_pixels_own_rate(case):
    make, update, parameters = CASES[case]
    mixture, pixels, agreed = make(**parameters), [[] for _ in range(35)], []
    random = np.random.default_rng(0)
    for frame in busy_frames(100):
        planes, rates = as_planes(frame) - 128.25, (10 ** random.uniform(-3, -0.3, (5, 7))).astype(np.float32)
        for pixel, x, rate in zip(pixels, planes.reshape(3, -1).T.astype(float), rates.flat, strict=True):
            update(pixel, x, float(rate), parameters)
        mixture.learn(planes, rates)
        before, pixels = pixels, pixel_mixtures(mixture)
        agreed += map(same, pixels, before)
    assert np.mean(agreed) >= 1 - TIES


def test_rounding_does_not_build_up_over_a_long_run():
    mixture, pixels, agreed = Mixture.zivkovic(learning_rate=0.01, **ZIVKOVIC), [[] for _ in range(35)], []
    for frame in busy_frames(600):
        samples = zip(pixels, frame.reshape(35, -1).astype(float), strict=True)
        agreed += list((mixture.apply(frame).ravel() == 0) == [equations.zivkovic(*s, 0.01, ZIVKOVIC) for s in samples])
    assert np.mean(agreed) >= 1 - TIES
