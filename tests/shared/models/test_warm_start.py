"""The fit to a stack of frames."""

import numpy as np
import pytest

from stillwatch.errors import ImageError
from stillwatch.models.pixel_em import GATE, MIN_SUPPORT, ROUNDS
from tests.shared.models.equations import Component, normalise
from tests.shared.models.samples import MODELS, busy_frames, every_model, flat, trained

zivkovic = MODELS["zivkovic"]


def crowded(height=12, width=40):
    """An empty scene, and twenty noisy frames of it that are never without passers-by."""
    random = np.random.default_rng(0)
    scene = random.uniform(40, 110, (height, width, 3))
    frames = scene + random.normal(0, 1.5, (20, *scene.shape))
    for n, frame in enumerate(frames):
        frame[:, (np.arange(width) - 2 * n) % 20 < 6] = random.uniform(160, 255, 3)
    return np.rint(scene).astype(np.uint8), np.rint(frames).astype(np.uint8)


@every_model
def test_what_moved_through_the_stack_leaves_no_ghost(make):
    scene, frames = crowded()
    assert trained(make, frames[:1]).apply(scene).any()
    mixture = make()
    mixture.warm_start(frames)
    np.testing.assert_allclose(mixture.background_image(), scene.astype(int), atol=2)
    np.testing.assert_allclose(mixture.gaussians().weights.sum(axis=-1), 1, atol=1e-5)
    assert not mixture.apply(scene).any()
    assert mixture.apply(flat(0, scene.shape)).all()


@pytest.mark.parametrize("name", ["zivkovic", "best-match", "per-channel"])
def test_a_model_goes_on_learning_in_the_slots_that_the_fit_left_dead(name):
    mixture = MODELS[name](learning_rate=0.05)
    mixture.warm_start([flat(50, (4, 6, 3))] * 3)
    assert (mixture.live_components() == 1).all()
    masks = [mixture.apply(flat(200, (4, 6, 3))).all() for _ in range(300)]
    assert masks[0]
    assert not masks[-1]


def em_round(mixture, samples, least, most):
    shares = np.array(
        [
            [c.weight * c.density(x, c.variance / len(x)) * (c.distance(x) < GATE * c.variance) for x in samples]
            for c in mixture
        ]
    )
    shares /= shares.sum(axis=0) + 1e-300
    for c, share in zip(mixture, shares, strict=True):
        c.weight = share.sum()
        if c.weight >= MIN_SUPPORT:
            c.mean = np.average(samples, axis=0, weights=share)
            c.variance = np.clip(np.average([c.distance(x) for x in samples], weights=share), least, most)
    mixture[:] = [c for c in mixture if c.weight >= MIN_SUPPORT]
    normalise(mixture)


@pytest.mark.parametrize("channels", [1, 3])
def test_the_fit_follows_the_equations_where_components_overlap(channels):
    random = np.random.default_rng(1)
    levels = random.choice([100, 100, 100 + 16 / channels**0.5], (30, 1, 1, 20))
    stack = (levels + random.normal(0, 4 / channels**0.5, (30, channels, 1, 20))).round().astype(np.float32)
    clusters, fitted = zivkovic(prune=0), zivkovic()
    for count, planes in enumerate(stack, 1):
        clusters.learn(planes, np.full((1, 20), 1 / count, np.float32))
    fitted.warm_start(stack.transpose(0, 2, 3, 1).astype(np.uint8))
    assert fitted.live_components().mean() > 1.5
    for x in range(20):
        parts = zip(*(part[0, x].astype(float) for part in clusters.gaussians()), strict=True)
        expected = [Component(*component) for component in parts if component[0] > 0]
        for _ in range(ROUNDS):
            em_round(expected, stack[:, :, 0, x].astype(float), 4, 75)
        weights, means, variances = (part[0, x] for part in fitted.gaussians())
        found = np.column_stack([weights, variances, means])[weights > 0]
        expected = sorted(([c.weight, c.variance, *c.mean] for c in expected), reverse=True)
        np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_a_frame_of_several_bands_is_fitted_throughout():
    (scene, frames), mixture = crowded(91, 103), zivkovic()
    mixture.warm_start(frame for frame in frames)
    np.testing.assert_allclose(mixture.background_image(), scene.astype(int), atol=3)


def test_one_frame_is_a_stack_and_replaces_all_that_was_learnt():
    mixture = trained(zivkovic, busy_frames(20))
    mixture.warm_start([flat(70)])
    np.testing.assert_array_equal(mixture.background_image(), flat(70))


def test_pure_noise_leaves_every_pixel_a_valid_mixture():
    mixture = zivkovic()
    mixture.warm_start(np.random.default_rng(0).integers(0, 256, (40, 30, 30, 3), np.uint8))
    assert np.isfinite(mixture.state).all()
    np.testing.assert_allclose(mixture.gaussians().weights.sum(axis=-1), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("stack", "message"),
    [([], "empty"), ([flat(0), flat(0, (5, 5))], "5x5 grey, after"), (np.zeros((2, 4, 6)), "uint8")],
)
def test_a_wrong_stack_is_refused(stack, message):
    with pytest.raises(ImageError, match=message):
        zivkovic().warm_start(stack)
