import pytest

from stillwatch.simulation import Blinded, Covered, Dusk, Floodlight, Turned, Walker, crossing
from tests.shared.detection.watching import watch


@pytest.mark.parametrize(("fault", "kind"), [(Covered(5, 15), "covered"), (Blinded(5, 15), "blinded")])
def test_an_obscured_camera_says_so_until_it_sees_again(fault, kind):
    watched = watch([fault, Walker(crossing(22, 4))], 33)
    assert [(notice.kind, notice.time) for notice in watched.notices if notice.kind != "light"] == [
        (kind, pytest.approx(8.5, abs=1))
    ]
    assert [watched.at(seconds).tamper for seconds in (4, 10, 14.5, 17)] == [None, kind, kind, None]
    assert watched.spans[-1] == pytest.approx((22.2, 25.8), abs=0.5)


@pytest.mark.parametrize("by", [0.15, 0.7])
def test_a_turned_camera_says_so_and_learns_its_new_view(by):
    watched = watch([Turned(5, by=by), Walker(crossing(20, 4))], 31)
    assert [(notice.kind, notice.time) for notice in watched.notices if notice.kind != "light"] == [
        ("turned", pytest.approx(9, abs=1))
    ]
    assert [watched.at(seconds).tamper for seconds in (4, 12, 25)] == [None, "turned", None]
    assert not watched.at(15).mask.any()
    assert watched.spans[-1] == pytest.approx((20.2, 23.8), abs=0.5)


def test_a_nudge_is_taken_in_silence():
    watched = watch([Turned(5, by=0.02)], 20)
    assert (watched.spans, watched.notices) == ([], [])


def test_a_floodlight_that_casts_new_shadows_everywhere_is_not_tampering():
    script = [Dusk(0, fade=0, gain=0.2, noise=1), Floodlight(4, gain=8, radius=2, patch=0.025), Walker(crossing(11, 4))]
    watched = watch(script, 16)
    assert {notice.kind for notice in watched.notices} <= {"light"}
    assert watched.spans == [pytest.approx((11.2, 14.8), abs=0.5)]


def test_nightfall_is_not_tampering():
    assert {notice.kind for notice in watch([Dusk(3, fade=60, gain=0.03)], 70, rate=5).notices} <= {"light"}


def test_someone_in_a_dark_place_is_caught_once_the_light_is_on():
    watched = watch([Dusk(0, 10, fade=0, gain=0.02, noise=3), Walker(crossing(10, 4))], 21)
    assert watched.spans == [pytest.approx((10.5, 13.8), abs=0.7)]


def test_the_edge_of_a_privacy_zone_is_not_taken_for_the_view():
    watched = watch([Covered(5)], 12, privacy=[[(0.2, 0.2), (0.5, 0.2), (0.5, 0.7), (0.2, 0.7)]])
    assert watched.results[-1].tamper == "covered"


def test_a_night_light_is_enough_to_end_the_darkness():
    script = [Dusk(4, 12, fade=0, gain=0.01, noise=3), Dusk(12, fade=0, gain=0.09, noise=3), Walker(crossing(18, 5))]
    watched = watch(script, 29, rate=5)
    assert [watched.at(seconds).tamper for seconds in (11, 14)] == ["covered", None]
    assert len(watched.events) == 1
