"""What a caller can rely on, whatever the kind of model."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from stillwatch.errors import ImageError, SettingsError
from stillwatch.models import Mixture
from stillwatch.simd.layout import LANES, MEAN, WEIGHT
from tests.shared.models.samples import MODELS, as_planes, busy_frames, every_model, flat, grey_and_colour, trained

mog2 = MODELS["mog2"]


def masks(make, frames):
    return np.array(list(map(make().apply, frames)))


@grey_and_colour
@pytest.mark.parametrize(("height", "width"), [(1, 1), (1, 17), (15, 1), (8, 8), (5, 13), (19, 23)])
def test_a_pixels_mask_does_not_depend_on_the_size_of_the_frame(height, width, channels):
    frames = busy_frames(80, 19, 23, channels)
    np.testing.assert_array_equal(masks(mog2, frames[:, :height, :width]), masks(mog2, frames)[:, :height, :width])


@pytest.mark.parametrize(
    "view",
    [
        lambda f: f[::-1, ::2],
        lambda f: f[..., ::-1],
        lambda f: f[..., 1],
        lambda f: f[..., :1],
        lambda f: f.swapaxes(0, 1),
        np.asfortranarray,
        lambda f: np.broadcast_to(f[:1], f.shape),
        lambda f: np.frombuffer(f.tobytes(), np.uint8).reshape(f.shape),
    ],
    ids=["stepped", "reversed-channels", "one-plane", "one-channel", "transposed", "fortran", "repeated", "read-only"],
)
def test_any_strides_give_the_same_masks(view):
    frames = [view(frame) for frame in busy_frames(40, 9, 11)]
    np.testing.assert_array_equal(masks(mog2, frames), masks(mog2, [frame.copy().squeeze() for frame in frames]))


@every_model
def test_rate_zero_classifies_without_learning(make):
    frames = busy_frames(90)
    mixture = trained(make, frames[:50])
    before, learning = mixture.gaussians(), copy.deepcopy(mixture)
    np.testing.assert_array_equal(mixture.apply(frames[70], learning_rate=0), learning.apply(frames[70], 1e-6))
    for frame in frames[50:]:
        mixture.apply(frame, learning_rate=0)
    np.testing.assert_equal(mixture.gaussians(), before)


@every_model
def test_rate_one_starts_again_from_the_image(make):
    frames = busy_frames(50)
    mixture = trained(make, frames)
    mixture.apply(frames[0], learning_rate=1)
    np.testing.assert_array_equal(mixture.background_image(), frames[0])
    np.testing.assert_allclose(mixture.gaussians().weights, trained(make, frames[:1]).gaussians().weights, atol=1e-6)


@every_model
def test_learn_freezes_and_replaces_single_pixels(make):
    frames, rates = busy_frames(50), np.zeros((5, 7), np.float32)
    mixture = trained(make, frames)
    before = mixture.gaussians()
    rates[2, 3] = 1
    mixture.learn(np.full((3, 5, 7), -7.5, np.float32), rates)
    for now, then in zip(mixture.gaussians(), before, strict=True):
        np.testing.assert_array_equal(now[rates == 0], then[rates == 0])
    assert (mixture.gaussians().means[2, 3, 0] == -7.5).all()


@every_model
def test_the_first_sample_is_taken_even_at_rate_zero(make):
    mixture, (frame,) = make(), busy_frames(1)
    mixture.learn(as_planes(frame), np.zeros((5, 7), np.float32))
    np.testing.assert_array_equal(mixture.background_image(), frame)


@every_model
def test_the_state_can_be_written_in_place(make):
    mixture = trained(make, [flat(100, (10, 10, 3))] * 5)
    assert mixture.state.shape == (2, mixture.components, MEAN + 3, LANES)
    assert mixture.state.flags.c_contiguous
    mixture.state[:, :, MEAN:] *= 2
    mixture.state[73 // LANES, :, WEIGHT, 73 % LANES] = 0
    assert np.argwhere(mixture.apply(flat(200, (10, 10, 3)))).tolist() == [[7, 3]]
    assert not mixture.apply(flat(200, (10, 10, 3))).any()


def test_models_on_separate_threads_are_independent():
    videos = [busy_frames(100, 40, 40, seed=seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(list(pool.map(masks, [mog2] * 4, videos)), [masks(mog2, video) for video in videos])


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (None, "The image is None"),
        ([[1, 2]], "is a list"),
        (np.zeros((4, 6)), "float64 .* uint8"),
        (flat(0, (4, 6, 4)), r"\(height, width, 3\) for colour"),
        (flat(0, (24,)), r"\(height, width\) for grey"),
        (flat(0, (2, 4, 6, 3)), r"\(height, width\) for grey"),
        (flat(0, (0, 6)), "with 1 to"),
        (np.broadcast_to(np.uint8(0), (10_000, 10_000)), "with 1 to"),
        (flat(0, (6, 4)), "4x6 grey, after images of 6x4 grey"),
        (flat(0, (4, 6, 3)), "6x4 colour, after images of 6x4 grey"),
    ],
)
def test_a_wrong_image_is_refused_and_nothing_is_lost(image, message):
    mixture = trained(mog2, [flat(90)])
    with pytest.raises(ImageError, match=message):
        mixture.apply(image)
    assert not mixture.apply(flat(90)).any()


@pytest.mark.parametrize(
    ("planes", "rates", "message"),
    [
        (np.zeros((3, 4, 6)), np.zeros((4, 6), np.float32), "planes are float64"),
        (np.zeros((2, 4, 6), np.float32), np.zeros((4, 6), np.float32), "1 or 3"),
        (np.zeros((3, 4, 6), np.float32), np.zeros((6, 4), np.float32), "one for each pixel"),
        (np.zeros((3, 4, 6), np.float32), np.zeros((4, 6)), "rates float64"),
        (np.zeros((3, 4, 12), np.float32)[..., ::2], np.zeros((4, 6), np.float32), "C-contiguous"),
    ],
)
def test_learn_refuses_arrays_that_do_not_fit(planes, rates, message):
    with pytest.raises(ImageError, match=message):
        mog2().learn(planes, rates)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Mixture.mog2(components=0), "components is 0: .* 1 to 16"),
        (lambda: Mixture.mog2(components=2.5), "whole number"),
        (lambda: Mixture.mog2(history=0), "history is 0"),
        (lambda: Mixture.mog2(threshold="16"), "threshold is '16'"),
        (lambda: Mixture.zivkovic(learning_rate=float("nan")), "learning_rate is nan: .* 0 to 1"),
        (lambda: Mixture.zivkovic(initial_variance=100), r"most_variance \(75\)"),
        (lambda: Mixture.stauffer_grimson(components=1), "2 to 16"),
        (lambda: Mixture.stauffer_grimson("nearest"), "'best-match' or 'per-channel'"),
        (lambda: Mixture.mog2().apply(flat(0), 1.5), "learning_rate is 1.5"),
    ],
)
def test_a_wrong_parameter_is_named(attempt, message):
    with pytest.raises(SettingsError, match=message):
        attempt()


def test_a_model_has_no_background_before_its_first_image():
    with pytest.raises(ImageError, match="no image yet"):
        mog2().background_image()
