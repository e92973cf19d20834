"""The detector as a program uses it."""

import math
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from stillwatch import Detector, DetectorSettings, Frame, Zone
from stillwatch.detection.tracking.tracker import MAX_TRACKS
from stillwatch.errors import ImageError
from stillwatch.events.rules import find_events
from stillwatch.settings.model import ModelKind
from stillwatch.simulation import Lamp, Scene, Walker, crossing
from tests.shared.detection.watching import watch, watch_frames

VISIT = [Walker(crossing(3, 4))]
GROUND = [(0, 0.4), (1, 0.4), (1, 1), (0, 1)]


@pytest.fixture(scope="module")
def frames():
    return list(Scene(VISIT).frames(14, 10))


def test_an_event_is_reported_as_it_starts_goes_on_and_ends(frames):
    results = watch_frames(frames).results
    reports = [event for result in results for event in result.events]
    assert [event.phase for event in reports] == ["start", *["update"] * (len(reports) - 2), "end"]
    assert find_events(reports[-1].sightings, reports[-1].rules) == [reports[-1]]
    assert [result.time for result in results if result.best][-1] == pytest.approx(reports[-1].peak)
    assert all(result.level == pytest.approx((result.mask > 0).mean()) for result in results)


def test_zones_are_named_as_a_visitor_passes_through_them(frames):
    door = Zone(name="door", points=[(0, 0), (0.3, 0), (0.3, 1), (0, 1)])
    sky = Zone(name="sky", points=[(0, 0), (1, 0), (1, 0.2)])
    watched = watch_frames(frames, zones=(door, sky), quiet_time=1)
    assert [event.zones for event in watched.events] == [("door",)]
    assert [watched.at(seconds).zones for seconds in (2, 4.1, 6.5)] == [(), ("door",), ()]


def test_an_ignore_zone_keeps_the_mask_and_a_privacy_zone_does_not(frames):
    ignoring = watch_frames(frames, zones=(Zone(name="ground", points=GROUND, kind="ignore"),))
    private = watch_frames(frames, privacy=(GROUND,))
    assert (ignoring.events, private.events) == ([], [])
    assert ignoring.at(5).mask.any()
    assert not private.at(5).mask.any()


@pytest.mark.parametrize("kind", get_args(ModelKind))
def test_every_kind_of_model_tells_a_visitor_from_a_lamp(kind):
    watched = watch([Lamp(3, 6), Walker(crossing(9, 4))], 19, model={"kind": kind})
    assert watched.spans == [pytest.approx((9.2, 12.8), abs=0.5)]


def test_a_sign_that_flashes_becomes_background_in_both_its_states(frames):
    def with_sign(seconds):
        frame = replace(frames[0].copy(), time=seconds)
        frame.luma[180:200, 100:140] = 225 if seconds % 2 < 1 else 25
        return frame

    watched = watch_frames(with_sign(n / 5) for n in range(600))
    assert watched.events == []
    assert not any(result.mask.any() for result in watched.results[-10:])


def test_a_clip_too_short_to_learn_from_is_still_searched():
    assert len(watch([Walker(crossing(0, 1.5))], 1.7).events) == 1


def test_two_frames_a_second_are_enough_for_someone_who_walks():
    assert len(watch([Walker(crossing(4, 6))], 17, rate=2).events) == 1


def test_new_rules_end_the_open_event_and_apply_at_once(frames):
    detector = Detector()
    assert [detector.process(frame).motion for frame in frames[:50]][-1]
    assert detector.configure(DetectorSettings(sensitivity=0.6)) == ()
    [ended] = detector.configure(DetectorSettings(least_size=0.5))
    assert ended.ending == "stopped"
    assert not any(detector.process(frame).motion for frame in frames[50:])


def test_relearning_takes_the_view_as_it_is(frames):
    detector = Detector()
    for frame in frames[:50]:
        detector.process(frame)
    stopped = [replace(frames[50], time=5 + n / 10) for n in range(40)]
    assert detector.process(stopped[0]).mask.any()
    detector.relearn()
    assert not [detector.process(frame) for frame in stopped[1:]][-1].mask.any()


def test_a_change_of_size_begins_a_new_view(frames):
    wide = Scene([Walker(crossing(17, 4))], width=640, height=360)
    watched = watch_frames([*frames, *(wide.frame(14 + n / 10) for n in range(130))])
    assert len(watched.events) == 2
    assert (watched.at(1).mask.shape, watched.at(20).mask.shape) == ((120, 160), (120, 213))


def test_a_clock_that_goes_back_ends_the_event_and_loses_nothing(frames):
    assert [event.ending for event in watch_frames(frames[:60] + frames).events] == ["stopped", "quiet"]


def test_a_gap_in_the_frames_starts_nothing(frames):
    assert watch_frames(frames[:25] + [replace(frame, time=frame.time + 3600) for frame in frames[80:]]).events == []


def test_a_blown_out_patch_under_changing_light_does_not_blind_the_detector():
    scene = Scene([Walker(crossing(600, 4), size=0.2)], colour=False)
    empty = scene.frame(0).luma

    def under_clouds(seconds):
        luma = scene.frame(seconds).luma if seconds > 599 else empty
        luma = (luma * (1 + 0.2 * math.sin(seconds / 5))).clip(0, 255).astype(np.uint8)
        luma[:60, :120] = 255
        return Frame.from_grey(luma, seconds)

    watched = watch_frames(map(under_clouds, [*np.arange(0, 599, 0.5), *np.arange(599, 606, 0.1)]))
    assert [start for start, _ in watched.spans] == [pytest.approx(600.5, abs=1)]


def test_more_specks_than_can_be_tracked_start_nothing_and_are_forgotten(frames):
    def with_specks(frame, seconds):
        frame = replace(frame.copy(), time=seconds)
        for y, x in dice.integers(0, (234, 314), (100, 2)):
            frame.luma[y : y + 6, x : x + 6] = 255
        return frame

    dice, counts = np.random.default_rng(0), []
    detector = Detector(observer=lambda time, tracks, *_: counts.append(len(tracks)))
    specked = [with_specks(frames[24], 2.5 + n / 120) for n in range(60)]
    assert not any(detector.process(frame).motion for frame in frames[:25] + specked)
    assert max(counts) == MAX_TRACKS
    assert any(detector.process(frame).motion for frame in frames[30:])


@pytest.mark.parametrize("time_of", [lambda n: 1.8e9 + n / 10, lambda n: n // 2 / 5], ids=["since 1970", "in pairs"])
def test_large_or_equal_times_lose_no_visit(frames, time_of):
    assert len(watch_frames(replace(frame, time=time_of(n)) for n, frame in enumerate(frames)).events) == 1


@pytest.mark.parametrize("shape", [(48, 48), (49, 2001), (2001, 49), (135, 241), (1080, 1920)])
@pytest.mark.parametrize("content", ["black", "white", "noise"])
def test_a_picture_of_nothing_starts_nothing_at_any_size(shape, content):
    dice = np.random.default_rng(0)
    low, high = {"black": (0, 1), "white": (255, 256), "noise": (0, 256)}[content]
    watched = watch_frames(Frame.from_grey(dice.integers(low, high, shape, np.uint8), n / 5) for n in range(40))
    assert watched.events == []


def test_frames_that_cannot_be_used_say_why(frames):
    with pytest.raises(ImageError, match="32x24 is too small"):
        Detector().process(Frame.from_grey(np.zeros((24, 32), np.uint8), 0))
    with pytest.raises(ImageError, match="half the size of Y"):
        Detector().process(replace(frames[0], luma=np.zeros((480, 640), np.uint8)))
    with pytest.raises(ImageError, match="number of seconds"):
        Detector().process(replace(frames[0], time=math.nan))
