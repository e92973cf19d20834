"""Whoever comes is caught, once, at the default settings."""

import math

import pytest

from stillwatch.simulation import (
    Animal,
    Car,
    Cloud,
    Dusk,
    Exposure,
    Haze,
    Infrared,
    Lamp,
    Moth,
    Rain,
    Scene,
    Shake,
    Walker,
    crossing,
    standing,
)  # fmt: skip
from stillwatch.simulation.script import Stage
from tests.shared.detection.watching import watch, watch_frames


def test_an_event_is_dated_back_to_when_its_object_appeared():
    watched = watch([Walker(crossing(5, 6, margin=0.06))], 18, least_duration=2)
    first_seen = next(result.time for result in watched.results if result.mask.any())
    announced = next(result.time for result in watched.results if result.motion)
    [(start, end)] = watched.spans
    assert announced >= first_seen + 2
    assert start == pytest.approx(first_seen, abs=0.3)
    assert end == pytest.approx(11, abs=0.4)
    assert watched.events[0].ending == "quiet"


def test_the_mask_is_the_visitor():
    script = [Walker(crossing(4, 6), shadow=0.25)]
    truth = Scene(script).mask(7)[::2, ::2] > 0
    found = watch(script, 7.1).at(7).mask > 0
    assert (truth & found).sum() / (truth | found).sum() > 0.7


def test_someone_who_pauses_for_half_a_minute_is_one_event():
    [(start, end)] = watch([Walker(crossing(4, 6, pause=30), sway=0)], 47).spans
    assert (start, end) == pytest.approx((4.3, 39.7), abs=0.6)


@pytest.mark.parametrize(("light", "scene"), [([Dusk(-1, fade=0)], {}), ([], {"colour": False})], ids=["dusk", "grey"])
def test_so_is_someone_small_and_faint(light, scene):
    watched = watch([Walker(crossing(4, 6, pause=30), size=0.12), *light], 47, scene=scene)
    assert watched.spans == [pytest.approx((4.5, 39.5), abs=0.6)]


def test_a_car_parks_becomes_background_and_leaves_no_ghost():
    route = [(4, -0.35, 0.95), (7, 0.5, 0.95), (30, 0.5, 0.95), (33, 1.35, 0.95)]
    watched = watch([Car(route)], 42, settle_time=10)
    arrival, departure = watched.spans
    assert arrival == pytest.approx((4.3, 17), abs=1)
    assert departure == pytest.approx((30, 33), abs=1)
    assert not watched.at(19).mask.any()
    assert not watched.at(35).mask.any()


@pytest.mark.parametrize("stays", [0.1, 5], ids=["walking", "standing"])
def test_whoever_is_in_the_first_frame_leaves_no_ghost(stays):
    watched = watch([Walker([(0, 0.4, 0.88), (stays, 0.4, 0.88), (stays + 4, 1.1, 0.88)])], stays + 11)
    [(_, end)] = watched.spans
    assert end < stays + 4.5
    assert not watched.at(stays + 5).mask.any()


@pytest.mark.parametrize("rate", [5, 15, 30])
@pytest.mark.parametrize(
    "visitor",
    [
        Walker(crossing(4, 1)),
        Walker(crossing(4, 3, y=3.2, margin=1.2), size=4.5),
        Walker(crossing(4, 5, y=0.7), size=0.08),
    ],
    ids=["crossing in a second", "filling the frame", "far away"],
)
def test_awkward_visitors_are_caught(visitor, rate):
    watched = watch([visitor], 15, rate=rate)
    assert [event.ending for event in watched.events] == ["quiet"]
    assert watched.notices == []


def test_someone_who_stands_right_at_the_camera_is_a_visitor_and_not_tampering():
    route = [
        (4, 1.1, 0.9, 1),
        (6, 0.5, 0.95, 1.3),
        (8, 0.5, 3.2, 11),
        (16, 0.5, 3.2, 11),
        (18, 0.5, 0.95, 1.3),
        (20, 1.2, 0.9, 1),
    ]
    watched = watch([Walker(route)], 27)
    assert watched.spans == [pytest.approx((4.2, 19.7), abs=0.7)]
    assert watched.notices == []


def test_someone_very_slow_is_one_event():
    [(start, end)] = watch([Walker(crossing(3, 240, margin=0.05))], 60, rate=5).spans
    assert start < 15
    assert end > 59


def test_someone_who_waves_without_walking_is_caught():
    watched = watch([Walker(standing(0, math.inf), waves=(10, 14))], 23)
    [(start, end)] = watched.spans
    assert start == pytest.approx(10, abs=1)
    assert end < 17


@pytest.mark.parametrize("seconds", [1.5, 6])
@pytest.mark.parametrize(
    "condition",
    [
        Lamp(6),
        Lamp(0, 6),
        Exposure(6),
        Infrared(6),
        Infrared(0, 6),
        Infrared(7),
        Cloud(3),
        Rain(3),
        Shake(3),
        Dusk(0, fade=5),
    ],
    ids=lambda condition: f"{type(condition).__name__} from {condition.start} to {condition.end}",
)
def test_someone_who_walks_in_as_the_conditions_change_is_caught(condition, seconds):
    [(start, end)] = watch([Walker(crossing(6, seconds)), condition], 20).spans
    assert 5.5 < start < 7.2
    assert end == pytest.approx(6 + seconds, abs=1.2)


def test_a_higher_sensitivity_confirms_all_that_a_lower_one_does_and_more():
    script = [Animal(crossing(4, 4), size=0.05), Walker(crossing(6, 3, y=0.7), size=0.1), Moth(3, period=1.5), Rain(6)]
    frames = list(Scene(script).frames(10, 10))
    low, usual, high = (
        {(result.time, box) for result in watch_frames(frames, sensitivity=value).results for box in result.boxes}
        for value in (0, 0.5, 1)
    )
    assert low <= usual <= high
    assert low < high


@pytest.mark.parametrize(
    "script",
    [
        [Walker(crossing(4, 5), coat=(110, 110, 110), trousers=(100, 100, 100)), Haze()],
        [Walker([(4, 0.6, 0.75), (8, 0.7, 0.75)], size=0.15), Dusk(0, fade=0, gain=0.15, noise=1)],
        [Animal([(0, 0.4, 0.9), (4, 0.4, 0.9), (8, 0.55, 0.9)])],
        [Animal([(0, 0.4, 0.9), (8, 0.6, 0.9)])],
    ],
    ids=["grey on grey in haze", "far off at night", "a cat that wakes", "a cat that creeps from the first frame"],
)
def test_faint_and_slow_visitors_are_caught(script):
    assert watch(script, 8, scene={"colour": False, "noise": 1}).events


def test_a_car_that_drives_off_a_plain_yard_is_motion_and_not_tampering():
    script = [Haze(contrast=0, brightness=90), Car([(0, 0.5, 0.7), (5, 0.5, 0.7), (8, 1.6, 0.7)], size=0.35)]
    script[1].stage = Stage.CAMERA  # drawn over the haze, which hides the usual scenery
    watched = watch(script, 14)
    assert watched.spans[0][0] == pytest.approx(5, abs=0.5)
    assert watched.notices == []


def test_someone_who_walks_straight_at_the_camera_is_caught():
    watched = watch([Walker([(5, 0.5, 0.58, 0.4), (11, 0.5, 0.7, 1), (14, 0.5, 0.7, 1)])], 21)
    assert watched.spans == [pytest.approx((5, 14), abs=0.5)]


def test_something_small_and_fast_is_caught_if_it_keeps_its_course():
    assert watch([Walker(crossing(5, 1.5), size=0.12)], 12).spans == [pytest.approx((5.2, 6.3), abs=0.3)]
