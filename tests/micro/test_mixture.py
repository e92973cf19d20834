import math

import numpy as np
import pytest

from stillwatch import Mixture
from stillwatch.simulation import Car, Cloud, Rain, Walker, crossing
from tests.micro.rig import HEIGHT, WIDTH, film, overlap, run, subtract


@pytest.fixture(scope="module")
def busy_drive():
    visitors = [Walker(crossing(1, 4, pause=3)), Car(crossing(7, 3, y=0.95, margin=0.35))]
    return film([*visitors, Cloud(9), Rain(5, 8)], 14, wind=2, noise=5)


def steady(*stretches):
    """Flat frames, from pairs of a grey level and a count."""
    levels = np.concatenate([np.full(count, level, np.uint8) for level, count in stretches])
    return np.broadcast_to(levels[:, None, None], (len(levels), HEIGHT, WIDTH)).copy()


@pytest.mark.parametrize("rate", [0.0001, 0.001, 0.02, 0.5])
def test_its_foreground_is_that_of_the_numba_model(rate, busy_drive, tmp_path):
    reference = Mixture.zivkovic(components=3, learning_rate=rate)
    expected = np.array([reference.apply(frame) > 0 for frame in busy_drive])
    masks, _ = subtract(busy_drive, tmp_path, rate)
    assert overlap(masks[1:], expected[1:]) >= 0.95  # the first is all foreground in both


def test_the_slowest_learning_still_moves_the_mean_and_the_variance(tmp_path):
    rate, count = 0.0001, 2000  # each step of the mean is a twentieth of the unit in which it is stored
    _, (_, means, variances) = subtract(steady((100, 1), (102, count)), tmp_path, rate)
    kept = (1 - rate) ** count
    assert means[..., 0] == pytest.approx(102 - 2 * kept, abs=0.02)
    assert variances[..., 0] == pytest.approx(15 * kept + 4 * kept * (1 - kept), abs=0.1)


@pytest.mark.parametrize("rate", [0.0001, 0.001])
def test_what_stops_becomes_background_when_the_theory_says(rate, tmp_path):
    frames = math.log(0.9) / math.log(1 - rate)
    masks, _ = subtract(steady((100, 1), (200, round(1.2 * frames))), tmp_path, rate)
    assert masks[1:, 0, 0].sum() == pytest.approx(frames, rel=0.03)


def test_a_component_without_support_is_pruned(tmp_path):
    live = [
        np.count_nonzero(subtract(steady((100, 1), (200, 1), (100, count)), tmp_path, 0.001)[1][0][0, 0])
        for count in (80, 110)  # its weight of 0.001 loses a hundredth of that in each frame
    ]
    assert live == [2, 1]


@pytest.mark.parametrize("rate", [0.00001, 0.5])
def test_any_picture_leaves_the_model_in_order(rate, tmp_path):
    frames = np.random.default_rng(0).choice(np.uint8([0, 1, 20, 128, 235, 254, 255]), (60, HEIGHT, WIDTH))
    _, (weights, means, variances) = subtract(frames, tmp_path, rate)
    assert (weights.sum(axis=-1) == 1).all()
    assert (np.diff(weights) <= 2 / 32768).all()
    assert means.max() <= 255
    assert 4 <= variances[weights > 0].min() <= variances.max() <= 75


def test_the_model_takes_under_100_kb():
    code = """
import gc
from stillwatch_micro.mixture import Mixture
gc.collect(); before = gc.mem_alloc(); model = Mixture(); print(gc.mem_alloc() - before)"""
    assert 80_000 < run("-c", code) <= 100_000
