"""Things left and taken."""

import math

import pytest

from stillwatch.simulation import Car, Floodlight, Lamp, Parcel, PassingShadow, Walker, crossing, standing
from tests.shared.detection.watching import watch

CALLER = [(4, -0.1, 0.9), (7, 0.5, 0.9), (8, 0.5, 0.9), (11, -0.1, 0.9)]


def changes(watched):
    return [change for result in watched.results for change in result.changes]


@pytest.mark.parametrize("rate", [5, 15])
def test_a_parcel_is_left_and_the_event_ends_once_its_carrier_has_gone(rate):
    watched = watch([Walker(CALLER), Parcel(standing(7.5, math.inf, x=0.53, y=0.89))], 19, rate=rate)
    [change], [event] = changes(watched), watched.events
    assert (change.kind, change.event) == ("left", event.number)
    assert change.time == pytest.approx(8, abs=1)
    assert change.box == pytest.approx((0.486, 0.8, 0.574, 0.89), abs=0.02)
    assert event.ending == "quiet"
    assert watched.spans[0][1] < 12.5


def test_a_parcel_is_taken():
    [change] = changes(watch([Walker(CALLER), Parcel(standing(0, 7.5, x=0.53, y=0.89))], 15))
    assert change.kind == "taken"
    assert change.box == pytest.approx((0.486, 0.8, 0.574, 0.89), abs=0.02)


def test_a_car_is_left_and_taken():
    route = [(3, -0.35, 0.95), (6, 0.5, 0.95), (18, 0.5, 0.95), (21, 1.35, 0.95)]
    found = changes(watch([Car(route)], 26, settle_time=8))
    assert [(change.kind, round(change.time)) for change in found] == [("left", 6), ("taken", 18)]


def test_a_parked_car_does_not_hold_the_event_open_once_its_driver_has_gone():
    car = Car([(3, -0.35, 0.95), (6, 0.4, 0.95), (math.inf, 0.4, 0.95)])
    watched = watch([car, Walker([(8, 0.5, 0.94), (12, 1.1, 0.94)], size=0.3)], 20)
    assert [change.kind for change in changes(watched)] == ["left"]
    assert [event.ending for event in watched.events] == ["quiet"]


@pytest.mark.parametrize(
    "script",
    [
        [Walker(crossing(3, 4, pause=12), sway=0)],
        [Walker([(0, 0.5, 0.88), (6, 0.5, 0.88), (9, 1.1, 0.88)])],
        [Walker(crossing(3, 5)), Lamp(5, gain=3, radius=0.1, at=(0.4, 0.8))],
        [Walker(crossing(3, 5)), Floodlight(5, 12, radius=0.3)],
        [Walker(crossing(3, 5)), PassingShadow(4, seconds=30)],
    ],
    ids=["standing until absorbed", "standing from the first frame", "lamp", "floodlight", "shadow"],
)
def test_people_light_and_shadows_are_neither_left_nor_taken(script):
    assert changes(watch(script, 23, rate=5, settle_time=8)) == []
