"""`Mixture.mog2` stands in for OpenCV's MOG2."""

import cv2
import numpy as np
import pytest

from stillwatch.models import Mixture
from tests.shared.models.samples import grey_and_colour


def street(channels):
    """A textured scene, crossed by a block and its shadow, whose light drops half way through."""
    random = np.random.default_rng(0)
    scene = random.uniform(80, 200, (30, 41, channels))
    for n in range(300):
        frame = scene * (1 if n < 150 else 0.85)
        frame[5:15, n % 41 :][:, :4] = (250, 30, 30)[:channels]
        frame[15:22, n % 41 :][:, :4] *= 0.65
        yield (frame + random.normal(0, 2, frame.shape)).clip(0, 255).astype(np.uint8).squeeze()


@grey_and_colour
@pytest.mark.parametrize(
    ("history", "threshold", "shadows", "rate"),
    [(500, 16, False, None), (100, 25, False, None), (500, 16, False, 0.02), (500, 16, True, None)],
    ids=["defaults", "other-parameters", "own-rate", "shadows"],
)
def test_masks_agree_with_opencv(history, threshold, shadows, rate, channels):
    ours = Mixture.mog2(history=history, threshold=threshold, shadows=shadows)
    theirs = cv2.createBackgroundSubtractorMOG2(history, threshold, shadows)
    masks = [(ours.apply(frame, rate), theirs.apply(frame, learningRate=rate or -1)) for frame in street(channels)]
    found, expected = np.array(masks).swapaxes(0, 1)
    for value in [0, 255, 127][: 2 + shadows]:
        assert np.sum((found == value) & (expected == value)) > 0.99 * np.sum((found == value) | (expected == value))
    assert np.mean(found == expected) > 0.999
