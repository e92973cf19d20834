import math

import numpy as np
import pytest

from stillwatch import simulation as sim
from stillwatch.errors import SettingsError
from stillwatch.simulation import Car, Scene, Walker, crossing, standing


def calm(*script, **options):
    return Scene(script, **{"width": 160, "height": 120, "wind": 0, "noise": 0} | options)


def change(scene, time, since=0.0):
    return scene.frame(time).luma.astype(int) - scene.frame(since).luma


def test_a_picture_depends_only_on_the_seed_and_the_time():
    first, second = Scene(seed=1), Scene(seed=1)
    second.frame(22)
    assert np.array_equal(first.frame(6).to_rgb(), second.frame(6).to_rgb())
    assert not np.array_equal(first.frame(6).luma, Scene(seed=2).frame(6).luma)


def test_the_default_script_repeats_three_visits_with_long_gaps():
    scene, times = Scene(width=80, height=60), np.arange(0, 108, 0.5)
    parcel = scene.mask(50) > 0
    assert parcel.any()
    assert not scene.mask(104).any()
    visited = np.array([scene.mask(time)[~parcel].any() for time in times])
    edges = times[1:][np.diff(visited)]
    arrivals, departures = edges[::2], edges[1::2]
    assert len(arrivals) == 6
    assert arrivals[0] == pytest.approx(4, abs=0.5)
    assert min(arrivals[1:] - departures[:-1]) >= 9


@pytest.mark.parametrize("size", [(320, 180), (180, 320), (161, 121)])
def test_an_actor_covers_the_same_share_of_any_frame(size):
    scene = Scene(width=size[0], height=size[1])
    frame = scene.frame(7)
    assert frame.luma.shape == scene.mask(7).shape == size[::-1]
    assert frame.chroma[0].shape == ((size[1] + 1) // 2, (size[0] + 1) // 2)
    assert scene.mask(7).mean() == pytest.approx(Scene().mask(7).mean(), rel=0.2)


def test_a_grey_scene_has_no_chroma():
    assert calm(colour=False).frame(0).chroma is None


def test_frames_come_at_the_given_rate():
    assert [frame.time for frame in calm().frames(1, rate=4)] == [0, 0.25, 0.5, 0.75]


@pytest.mark.parametrize("actor", [Walker(crossing(1, 4)), Car(crossing(1, 4))], ids=["walker", "car"])
def test_the_true_mask_is_what_the_actor_hides(actor):
    scene = calm(actor)
    changed, truth = abs(change(scene, 3)) > 10, scene.mask(3) == 255
    assert (changed & truth).sum() / (changed | truth).sum() > 0.7
    assert not scene.mask(0.5).any()
    assert not scene.mask(5.5).any()


def test_a_shadow_darkens_the_ground_and_stays_out_of_the_mask():
    plain, shaded = calm(Walker(crossing(1, 4))), calm(Walker(crossing(1, 4), shadow=0.5))
    assert (shaded.frame(3).luma < 0.7 * plain.frame(3).luma).sum() > 20
    assert np.array_equal(plain.mask(3), shaded.mask(3))


def test_a_parked_car_is_perfectly_still():
    scene = calm(Car([(0, -0.4, 0.9), (2, 0.5, 0.9), (math.inf, 0.5, 0.9)]))
    assert scene.mask(1000).any()
    assert not change(scene, 1000, since=3).any()


def test_a_waving_walker_moves_only_above_the_waist():
    moved = change(calm(Walker(standing(0, 9), waves=(1, 9), sway=0)), 2.2, since=2) != 0
    assert moved[:80].any()
    assert not moved[80:].any()


def test_someone_very_close_fills_the_frame():
    assert (calm(Walker(crossing(0, 4, y=4.3, margin=1.5), size=6)).mask(2) == 255).mean() > 0.8


def test_the_nearer_actor_is_in_front_whatever_the_order():
    near, far = Walker(standing(0, 1, y=0.95)), Car(standing(0, 1, y=0.85))
    assert np.array_equal(calm(near, far).frame(0).luma, calm(far, near).frame(0).luma)
    assert np.array_equal(calm(near, far).frame(0).luma[90:100, 80], calm(near).frame(0).luma[90:100, 80])


def test_wind_moves_the_tree_alone():
    moved = abs(change(calm(wind=1), 0.6)) > 5
    assert moved[:60, 90:].sum() == moved.sum() > 100


def test_noise_has_the_given_strength_and_is_new_in_each_frame():
    assert change(calm(noise=4), 0.1).std() == pytest.approx(4 * math.sqrt(2), rel=0.05)


@pytest.mark.parametrize(
    ("kind", "least", "most"),
    [
        (sim.Exposure, 0.9, 1),
        (sim.Cloud, 0.4, 1),
        (sim.Lamp, 0.4, 0.9),
        (sim.Infrared, 0.5, 1),
        (sim.Dusk, 0.8, 1),
        (sim.PassingShadow, 0.02, 0.1),
        (sim.Rain, 0.005, 0.1),
        (sim.Insects, 0.0001, 0.01),
        (sim.Shake, 0.1, 0.8),
        (sim.Covered, 0.95, 1),
        (sim.Blinded, 0.95, 1),
        (sim.Turned, 0.6, 1),
    ],
)
def test_a_condition_changes_its_share_of_the_picture_while_it_lasts(kind, least, most):
    scene = calm(kind(1, 20))
    assert least <= (abs(change(scene, 13.1)) > 8).mean() <= most
    assert not scene.mask(13.1).any()
    assert not change(scene, 0.9).any()
    assert not change(scene, 31).any()


def test_infrared_takes_the_colour_away():
    assert np.all(np.array(calm(sim.Infrared()).frame(1).chroma) == 128)


@pytest.mark.parametrize("route", [[(0, 0, 0)], [(2, 0, 0), (1, 1, 1)]])
def test_an_impossible_route_is_refused(route):
    with pytest.raises(SettingsError, match="rising times"):
        Walker(route)
