"""The same scene gives the same events, however it is filmed."""

import itertools

import numpy as np
import pytest

from stillwatch.simulation import Car, Lamp, Scene, Walker, crossing
from tests.shared.detection.watching import watch, watch_frames

SCRIPT = [Walker(crossing(4, 4, margin=0.15)), Lamp(11), Car(crossing(15, 3, y=0.95, margin=0.6))]
SECONDS = 24


@pytest.fixture(scope="module")
def usual():
    watched = watch(SCRIPT, SECONDS, rate=15)
    assert len(watched.spans) == 2
    return watched


def same_as(watched):
    return [pytest.approx(span, abs=0.5) for span in watched.spans]


@pytest.mark.parametrize("rate", [5, 30])
def test_at_any_frame_rate(usual, rate):
    assert watch(SCRIPT, SECONDS, rate=rate).spans == same_as(usual)


def test_at_a_variable_frame_rate(usual):
    times = itertools.takewhile(
        lambda time: time < SECONDS, np.random.default_rng(1).uniform(1 / 30, 1 / 5, 999).cumsum()
    )
    assert watch_frames(map(Scene(SCRIPT).frame, times)).spans == same_as(usual)


@pytest.mark.parametrize(
    "scene",
    [{"width": 480, "height": 270}, {"width": 240, "height": 426}, {"width": 201, "height": 151}, {"colour": False}],
    ids=["16:9", "portrait", "small and odd", "grey"],
)
def test_in_any_shape_or_colour(usual, scene):
    assert watch(SCRIPT, SECONDS, scene=scene).spans == same_as(usual)


def test_the_same_input_gives_the_same_output(usual):
    again = watch(SCRIPT, SECONDS, rate=15)
    assert again.events == usual.events
    assert all(np.array_equal(a.mask, b.mask) for a, b in zip(again.results, usual.results, strict=True))
