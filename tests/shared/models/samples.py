"""Models and footage for these tests. Three components wherever it makes no difference, to compile few variants."""

from functools import partial

import numpy as np
import pytest

from stillwatch.models import Mixture

MODELS = {
    "mog2": partial(Mixture.mog2, components=3),
    "zivkovic": partial(Mixture.zivkovic, components=3),
    "best-match": partial(Mixture.stauffer_grimson, "best-match", components=3),
    "per-channel": partial(Mixture.stauffer_grimson, "per-channel", components=3),
    "single": Mixture.single_gaussian,
}

every_model = pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
grey_and_colour = pytest.mark.parametrize("channels", [1, 3], ids=["grey", "colour"])


def busy_frames(count, height=5, width=7, channels=3, seed=0):
    """Noisy pixels that switch between six colours: the first half of them in long stays, the rest at any time."""
    random, pixels = np.random.default_rng(seed), height * width
    colours = random.uniform(20, 235, (6, pixels, channels))
    choices = random.choice(6, (count, pixels), p=[0.6, 0.2, 0.1, 0.04, 0.03, 0.03])
    choices[:, : pixels // 2] = np.arange(count)[:, None] // 60 % 6
    frames = colours[choices, np.arange(pixels)] + random.normal(0, 2.5 / channels**0.5, (count, pixels, channels))
    return np.rint(frames).astype(np.uint8).reshape(count, height, width, *[3] * (channels == 3))


def flat(level, shape=(4, 6)):
    return np.full(shape, level, np.uint8)


def as_planes(image):
    return np.ascontiguousarray(np.atleast_3d(image).transpose(2, 0, 1), np.float32)


def trained(make, frames):
    mixture = make()
    for frame in frames:
        mixture.apply(frame)
    return mixture
