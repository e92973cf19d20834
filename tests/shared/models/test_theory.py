"""What the theory predicts of the models."""

import math

import numpy as np
import pytest

from stillwatch.models import Mixture
from tests.shared.models.samples import MODELS, busy_frames, every_model, flat, grey_and_colour, trained


def test_a_stopped_object_is_absorbed_after_about_105_frames():
    mixture = Mixture.zivkovic(components=3, learning_rate=0.001, foreground_share=0.1)
    mixture.apply(flat(50))
    standing_out = sum(mixture.apply(flat(200)).all() for _ in range(300))
    assert standing_out == pytest.approx(math.log(1 - 0.1) / math.log(1 - 0.001), abs=2)


@pytest.mark.parametrize(("prune", "live"), [(0.05, 1), (0.0, 2)])
def test_an_unsupported_component_is_pruned(prune, live):
    mixture = Mixture.zivkovic(components=3, learning_rate=0.01, prune=prune)
    for level in [50, 200] + [50] * 15:
        mixture.apply(flat(level))
    assert (mixture.live_components() == 2).all()
    for _ in range(10):  # The weight, 0.01, falls by a little over 0.01 * prune a frame.
        mixture.apply(flat(50))
    assert (mixture.live_components() == live).all()


@every_model
@grey_and_colour
def test_weights_sum_to_one_and_the_dead_come_last(make, channels):
    mixture = make()
    for frame in busy_frames(200, channels=channels):
        mixture.apply(frame)
        weights = mixture.gaussians().weights
        np.testing.assert_allclose(weights.sum(axis=-1), 1, atol=1e-5)
        assert (weights >= 0).all()
        assert (np.diff(np.sign(weights)) <= 0).all()


def test_the_weights_are_how_often_each_colour_shows():
    mixture = Mixture.zivkovic(components=3, learning_rate=0.005, prune=0)
    for level in [40, 40, 120, 40, 200, 40, 120, 40, 120, 40] * 200:
        mixture.apply(flat(level))
    weights, means, _ = (part[0, 0] for part in mixture.gaussians())
    np.testing.assert_allclose(weights, [0.6, 0.3, 0.1], atol=0.01)
    np.testing.assert_allclose(means[:, 0], [40, 120, 200])


@every_model
def test_noise_stays_background_and_an_object_is_foreground(make):
    frames = np.random.default_rng(0).normal(100, 2, (3000, 8, 8, 3)).astype(np.uint8)
    mixture = trained(make, frames[:-100])
    assert np.mean([mixture.apply(frame) > 0 for frame in frames[-100:]]) < 0.001
    assert mixture.apply(frames[0] + 80).all()


@every_model
def test_a_lasting_change_becomes_the_dominant_component(make):
    mixture = trained(make, [flat(50)] * 50 + [flat(180)] * 1500)
    np.testing.assert_allclose(mixture.background_image(), 180, atol=1)
    assert not mixture.apply(flat(180)).any()


@pytest.mark.parametrize("form", ["best-match", "per-channel"])
def test_samples_that_never_match_leave_stauffer_grimson_bounded(form):
    mixture = MODELS[form](learning_rate=0.1, most_variance=300)
    for frame in np.random.default_rng(0).integers(0, 256, (2000, 4, 4, 3), np.uint8):
        mixture.apply(frame)
    weights, _, variances = mixture.gaussians()
    assert weights.min() > 1e-5
    assert variances.max() <= 300
