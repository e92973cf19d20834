"""From sightings to events, with no camera."""

import random
from dataclasses import replace

import pytest

from stillwatch import Zone
from stillwatch.events import rules
from stillwatch.events.rules import EventBuilder, find_events, inside, makes_event
from stillwatch.events.types import Sighting
from stillwatch.settings.rules import Rules

LEFT = Zone(name="left", points=[(0, 0), (0.5, 0), (0.5, 1), (0, 1)])
RIGHT = Zone(name="right", points=[(0.5, 0), (1, 0), (1, 1), (0.5, 1)])


def walk(start, seconds, *, track=1, x=(0.1, 0.9), y=0.5, size=0.01, moving_after=0.0):
    steps = round(seconds * 10)
    for step in range(steps + 1):
        middle = x[0] + (x[1] - x[0]) * step / steps
        box = middle - 0.03, y - 0.1, middle + 0.03, y + 0.1
        yield Sighting(round(start * 1000) + 100 * step, track, *box, size, step >= moving_after * 10)


def spans(sightings, **settings):
    return [(event.started, event.duration) for event in find_events(sorted(sightings), Rules(**settings))]


def test_an_event_starts_when_its_object_appeared_and_not_when_it_was_confirmed():
    assert spans(walk(3, 4, moving_after=2)) == [(3, 4)]


@pytest.mark.parametrize(
    "sightings",
    [walk(0, 0.3), walk(0, 4, size=0.0001), walk(0, 4, moving_after=9)],
    ids=["too brief", "too small", "never a visitor"],
)
def test_some_things_make_no_event(sightings):
    assert spans(sightings) == []


@pytest.mark.parametrize(("quiet_time", "expected"), [(5, [(0, 7)]), (2, [(0, 2), (5, 2)])])
def test_the_quiet_time_joins_or_splits_two_visits(quiet_time, expected):
    assert spans([*walk(0, 2), *walk(5, 2, track=2)], quiet_time=quiet_time) == expected


def test_each_watch_zone_has_its_own_motion_state():
    maker, states = EventBuilder(Rules(zones=(LEFT, RIGHT), quiet_time=1)), []
    for ms in range(0, 10_000, 100):
        maker.step(ms, [sighting for sighting in walk(0, 8) if sighting.ms == ms])
        if states[-1:] != [maker.zones]:
            states.append(maker.zones)
    assert states == [(), ("left",), ("left", "right"), ("right",), ()]


def test_a_watch_zone_has_its_own_least_size():
    zones = (LEFT.model_copy(update={"least_size": 0.05}), RIGHT.model_copy(update={"least_size": 0.0001}))
    [event] = find_events(walk(0, 4, size=0.0002), Rules(zones=zones))
    assert event.zones == ("right",)


def test_only_watch_zones_are_watched():
    assert spans(walk(0, 4, x=(0.1, 0.4)), zones=(RIGHT,)) == []


def test_an_ignore_zone_hides_what_stays_inside_it_and_no_more():
    ignored = (LEFT.model_copy(update={"kind": "ignore"}),)
    assert spans(walk(0, 4, x=(0.1, 0.4)), zones=ignored) == []
    assert spans(walk(0, 4), zones=ignored) == [(0, 4)]


def test_a_zone_drawn_on_the_ground_is_entered_by_the_feet():
    step = Zone(name="step", points=[(0, 0.55), (1, 0.55), (1, 0.7), (0, 0.7)])
    assert spans(walk(0, 4), zones=(step,)) == [(0, 4)]


def test_a_polygon_need_not_be_convex():
    letter_u = [(0, 0), (0.3, 0), (0.3, 0.7), (0.7, 0.7), (0.7, 0), (1, 0), (1, 1), (0, 1)]
    assert [inside(letter_u, x, 0.5) for x in (0.2, 0.5, 0.8)] == [True, False, True]


def test_a_long_event_is_cut_into_parts_that_each_replay():
    parts = find_events(walk(0, 700), Rules())
    assert [(part.part, part.started, part.ending) for part in parts] == [
        (1, 0, "continued"),
        (2, 300, "continued"),
        (3, 600, "quiet"),
    ]
    [again] = find_events(parts[2].sightings, parts[2].rules, continues_at=600_000)
    assert (again.started, again.duration) == (600, 100)


def test_a_crowd_cannot_make_a_part_grow_without_bound():
    crowd = sorted(sighting for track in range(40) for sighting in walk(0, 120, track=track))
    assert max(len(part.sightings) for part in find_events(crowd, Rules())) <= rules.PART_SIGHTINGS + 40


@pytest.mark.parametrize("seed", range(25))
def test_an_events_own_sightings_reproduce_it(seed):
    dice = random.Random(seed)
    settings = Rules(zones=dice.choice([(), (LEFT,)]), least_duration=dice.uniform(0, 1), quiet_time=dice.uniform(1, 6))
    sightings = sorted(
        sighting
        for track in range(12)
        for sighting in walk(dice.randrange(60), dice.randint(2, 6), track=track, moving_after=dice.uniform(0, 2))
    )
    events = find_events(sightings, settings)
    assert events
    for event in events:
        assert makes_event(event.sightings, event.rules)
        assert find_events(event.sightings, event.rules) == [replace(event, number=1)]
