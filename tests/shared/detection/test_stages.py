"""The stages' kernels, each against a plain version or a known answer."""

import cv2
import numpy as np
import pytest

from stillwatch import Frame
from stillwatch.detection.blur import blur
from stillwatch.detection.buffers import aligned_zeros
from stillwatch.detection.downscale import CHROMA_WEIGHT, UNSEEN, Downscaler
from stillwatch.detection.illumination.field import Illumination
from stillwatch.detection.levels import Levels
from stillwatch.detection.segmentation import components
from stillwatch.detection.stabilisation.stabiliser import Stabiliser
from stillwatch.simulation import Scene

SHAPE = 120, 160


def plain_blur(plane):
    return cv2.GaussianBlur(plane, (3, 3), 0, borderType=cv2.BORDER_REPLICATE)


def aligned(values):
    result = aligned_zeros(*values.shape)
    result[..., : values.shape[-1]] = values
    return result


@pytest.fixture
def background():
    """The simulated drive as a learned background, with a variance of 10."""
    planes = Downscaler(240, 320).downscale(Scene([]).frame(0))
    return aligned(np.concatenate([planes * 0.6, np.full((1, *SHAPE), 10)]))


@pytest.mark.parametrize(
    ("shape", "factor", "spacing"),
    [((121, 163), 1, 1), ((240, 322), 2, 1), ((360, 481), 3, 1), ((720, 1280), 7, 3), ((2160, 3840), 21, 7)],
)
def test_luma_is_reduced_to_the_means_of_blocks(shape, factor, spacing):
    luma = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    downscaler = Downscaler(*shape)
    height, width = downscaler.shape
    means = luma[: height * factor, : width * factor].reshape(height, factor, width, factor)[:, ::spacing].mean((1, 3))
    assert downscaler.downscale(Frame.from_grey(luma, 0))[0, :, :width] == pytest.approx(means, abs=1e-3)


def test_video_levels_are_stretched_and_chroma_is_blurred():
    frame = Frame.from_yuv420(np.random.default_rng(0).integers(0, 256, (360, 320), np.uint8), 0)
    luma, u, _ = Downscaler(240, 320).downscale(frame)
    assert luma.mean() == pytest.approx((frame.luma.mean() - 16) * 255 / 219, abs=0.05)
    assert u == pytest.approx(plain_blur((frame.chroma[0] - 128.0) * 255 / 224 * CHROMA_WEIGHT), abs=1e-3)


def test_the_blur_is_binomial_up_to_the_edges():
    plane, blurred = aligned(np.random.default_rng(0).random((50, 64))), aligned_zeros(50, 64)
    blur(plane, blurred)
    assert blurred == pytest.approx(plain_blur(plane), abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("width", [48, 53])
def test_blobs_are_the_connected_components_that_weigh_enough(seed, width):
    on = plain_blur(np.random.default_rng(seed).random((48, width))) > 0.6
    scores = aligned(np.where(on, 0.8, 0))
    runs, count = components.ComponentLabeller(on.shape).label(scores)
    found = [set() for _ in range(count)]
    for y, start, stop, blob in runs:
        found[blob] |= {(y, x) for x in range(start, stop) if on[y, x]}
    labelled, labels = cv2.connectedComponents(on.astype(np.uint8), connectivity=8)
    expected = [set(map(tuple, np.argwhere(labels == label))) for label in range(1, labelled)]
    heavy = [pixels for pixels in expected if len(pixels) * (0.8 - components.FOREGROUND) >= components.MIN_MASS]
    assert sorted(map(sorted, found)) == sorted(map(sorted, heavy)) != []


def test_of_too_many_blobs_the_heaviest_are_kept():
    scores = aligned(np.tile(np.pad(np.ones((2, 2)), 1), (30, 40)))
    scores[50:60, 50:60] = 1
    runs, count = components.ComponentLabeller(SHAPE).label(scores)
    assert count == 1
    assert set(runs[:, components.ROW]) >= set(range(50, 60))


@pytest.mark.parametrize("shift", [(0.5, 0), (-1.3, 2.6), (7, -9)])
def test_shake_is_measured_and_undone(background, shift):
    stabiliser = Stabiliser(SHAPE)
    stabiliser.landmarks.choose(background, background, contrast=30)
    stabiliser.stabilise(aligned(background[:3]), 0.1)
    move = np.array([[1.0, 0, shift[1]], [0, 1, shift[0]]])
    shaken = aligned(np.stack([cv2.warpAffine(plane, move, SHAPE[::-1]) for plane in background[:3]]))
    stabilised = stabiliser.stabilise(shaken, 0.1)[0]
    assert stabiliser.shift == pytest.approx(shift, abs=0.25)
    assert abs(stabilised - background[0])[stabilised > UNSEEN].mean() < 4


def test_uneven_light_is_removed_and_an_object_is_not(background):
    lit = aligned(background[:3] * np.linspace(0.7, 1.4, SHAPE[1]))
    lit[0, 60:100, 70:86] = np.random.default_rng(0).uniform(0, 40, (40, 16))
    illumination = Illumination(SHAPE)
    illumination.measure(lit, background, aligned_zeros(*SHAPE, dtype=np.uint8), Levels(background), 0.1)
    error = abs(illumination.remove(lit, background, Levels(background))[0] - background[0])
    assert np.median(error) < 1
    assert np.median(error[60:100, 70:86]) > 40


def test_a_plain_coat_before_a_plain_wall_is_not_taken_for_light():
    wall = aligned(np.stack([np.full(SHAPE, value) for value in (100.0, 0, 0, 1)]))
    visited = aligned(wall[:3])
    visited[0, 40:104, 64:96] = 80
    illumination = Illumination(SHAPE)
    illumination.measure(visited, wall, aligned_zeros(*SHAPE, dtype=np.uint8), Levels(wall), 0.1)
    assert illumination.remove(visited, wall, Levels(wall))[0, 72, 80] < 90


@pytest.mark.parametrize("deviation", [1, 6])
def test_noise_is_measured_whatever_stands_in_the_view(background, deviation):
    levels, noisy = Levels(background), aligned(background)
    noisy[0] += np.random.default_rng(0).normal(0, deviation, SHAPE)
    noisy[0, 30:90, 40:80] += 60
    for _ in range(30):
        levels.measure_noise(noisy, background)
    assert 0.3 < levels.noise / deviation**2 < 0.7  # the median of a squared Gaussian is 0.45 of its mean


def test_haze_raises_the_black_level_and_lowers_the_contrast(background):
    clear, hazy = Levels(background), Levels(background / 3 + 30)
    assert (hazy.black, hazy.contrast) == pytest.approx((clear.black / 3 + 30, max(clear.contrast / 3, 8)), rel=0.02)


def test_the_stabiliser_does_not_follow_the_only_thing_in_a_plain_view(background):
    yard = aligned(np.stack([np.full(SHAPE, value) for value in (100.0, 0, 0, 1)]))
    yard[0, 35:85, 55:105] = background[0, 10:60, 20:70]
    stabiliser = Stabiliser(SHAPE)
    stabiliser.landmarks.choose(yard, yard, contrast=30)
    for step in range(4):
        stabiliser.stabilise(aligned(np.roll(yard[:3], step, axis=2)), 0.1)
    assert (stabiliser.shift, stabiliser.lost) == ((0, 0), False)
