"""Each object has one track, since lines and loitering are counted from them."""

import math

import pytest

from stillwatch.simulation import PassingShadow, Post, Tarpaulin, Walker, Web, crossing
from tests.shared.detection.watching import watch


def courses(watched):
    """For each object, the x of its centre when it first and last counted as motion."""
    found = {}
    for result in watched.results:
        for number, (left, _, right, _) in zip(result.objects, result.boxes, strict=True):
            found.setdefault(number, []).append((left + right) / 2)
    return [(round(xs[0]), round(xs[-1])) for xs in found.values()]


@pytest.mark.parametrize("rate", [5, 15])
@pytest.mark.parametrize("width", [0.03, 0.2], ids=["cut in two", "wholly hidden"])
def test_someone_keeps_their_track_behind_a_post(width, rate):
    assert courses(watch([Post(width=width), Walker(crossing(3, 6))], 10, rate=rate)) == [(0, 1)]


def test_someone_keeps_their_track_through_a_pause():
    assert courses(watch([Walker(crossing(3, 4, pause=10))], 18, rate=5)) == [(0, 1)]


def test_people_who_pass_one_by_one_have_a_track_each():
    assert courses(watch([Walker(crossing(3 + 1.5 * n, 4)) for n in range(4)], 13)) == [(0, 1)] * 4


def test_two_who_pass_each_other_keep_their_own_tracks():
    script = [Walker(crossing(3, 6)), Walker(crossing(3.3, 6, y=0.92, leftward=True), coat=(160, 40, 40))]
    assert courses(watch(script, 10)) == [(0, 1), (1, 0)]


def test_a_shadow_that_moves_apart_from_its_owner_is_no_object():
    assert courses(watch([Walker(crossing(3, 5, y=0.68), size=0.3), PassingShadow(3, 8, y=0.88)], 9)) == [(0, 1)]


def test_what_arrives_and_then_sways_on_the_spot_becomes_background_and_stays_so():
    to_and_fro = [(6 + n, 0.5 + 0.03 * math.cos(math.pi * n), 0.88) for n in range(60)]
    watched = watch([Walker([(3, -0.1, 0.88), *to_and_fro])], 60, rate=5, settle_time=10)
    assert watched.spans[0][0] < 4
    assert not any(result.motion for result in watched.results if result.time > 35)


@pytest.mark.parametrize("swaying", [Web(4), Tarpaulin()], ids=["web", "tarpaulin"])
def test_what_sways_does_not_hold_a_visit_open(swaying):
    [event] = watch([swaying, Walker(crossing(6, 4))], 30, rate=5).events
    assert event.ending == "quiet"
    assert event.started + event.duration < 13
