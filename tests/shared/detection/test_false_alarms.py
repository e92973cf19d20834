"""Nothing but a visitor starts an event, at the default settings."""

import numpy as np
import pytest

from stillwatch.simulation import (
    Beam,
    Clock,
    Cloud,
    Dusk,
    Exposure,
    Floodlight,
    FocusHunting,
    Infrared,
    Insects,
    KeyframePulse,
    Lamp,
    MainsFlicker,
    Moth,
    PacketLoss,
    PassingShadow,
    Rain,
    Scene,
    Screen,
    Shake,
    Tarpaulin,
    Walker,
    Web,
    crossing,
)
from tests.shared.detection.watching import watch, watch_frames

NUISANCES = {
    "exposure": [Exposure(5, 10), Exposure(15, 20, gain=0.6, fade=0.4)],
    "cloud": [Cloud(5)],
    "lamp": [Lamp(5, 10), Lamp(15, 20, gain=3, radius=0.15, at=(0.7, 0.7))],
    "infrared": [Infrared(5, 15)],
    "sensor noise": [Dusk(5)],
    "rain": [Rain(5)],
    "insects": [Insects(5)],
    "shake": [Shake(5)],
    "cast shadow": [PassingShadow(5)],
    "moths": [Dusk(0, fade=0, noise=3), Moth(4, period=2.5)],
    "headlights": [Dusk(0, fade=0, noise=3), Beam(4)],
    "web": [Web(4)],
    "tarpaulin": [Tarpaulin()],
    "floodlight": [Dusk(0, fade=0, gain=0.3, noise=3), Floodlight(5, 14)],
    "lost packet": [PacketLoss(5, 7), PacketLoss(12, 13, y=0.2)],
    "focus hunting": [FocusHunting(4)],
    "mains flicker": [MainsFlicker(4)],
    "screen": [Screen(4)],
    "clock": [Clock()],
    "keyframe pulsing": [KeyframePulse()],
    "a wild night": [Infrared(4), Rain(7), Shake(10), Insects(13)],
}


@pytest.mark.parametrize("rate", [5, 15])
@pytest.mark.parametrize("script", NUISANCES.values(), ids=NUISANCES)
def test_a_nuisance_starts_nothing(script, rate):
    watched = watch(script, 20, rate=rate)
    assert watched.spans == []
    assert {notice.kind for notice in watched.notices} <= {"light"}


def test_insects_start_nothing_even_at_a_rate_at_which_they_can_be_followed():
    assert watch([Insects(3, count=5)], 30, rate=30).spans == []


def test_a_tree_in_a_gale_starts_nothing():
    assert watch([], 40, scene={"wind": 4}).spans == []


@pytest.mark.parametrize(
    "change", [Exposure(5, 15), Infrared(5, 15), Lamp(5, 15, radius=0.8)], ids=lambda c: type(c).__name__
)
def test_a_change_of_the_whole_scene_is_one_notice(change):
    notices = watch([change], 20).notices
    assert [(notice.kind, round(notice.time)) for notice in notices] == [("light", 5), ("light", 15)]


def test_slow_changes_of_light_are_no_news():
    assert watch([Dusk(4, fade=20)], 25).notices == []


def test_large_slow_snowflakes_start_nothing_and_hide_no_one():
    def with_snow(frame):
        for x, y, nearness in np.random.default_rng(0).random((20, 3)):
            left, top = int(x * frame.width), int((y + frame.time * (0.1 + 0.2 * nearness)) % 1 * frame.height)
            side = 1 + int(7 * nearness)
            frame.luma[top : top + side, left : left + side] = 230
        return frame

    watched = watch_frames(map(with_snow, Scene([Walker(crossing(15, 4))]).frames(25, 10)))
    assert watched.spans == [pytest.approx((15.2, 18.8), abs=1)]


def test_letterbox_bars_that_are_blacker_than_black_do_not_upset_the_light():
    def with_bars(frame):
        frame = frame.in_video_range().copy()
        frame.luma[:32] = frame.luma[-32:] = 12
        return frame

    assert watch_frames(map(with_bars, Scene([Cloud(4)]).frames(25, 10))).spans == []
