"""Objects, lines, loitering, changes and triggers, from sightings alone."""

import json
import math
import random
from itertools import groupby, pairwise

import pytest
from pydantic import ValidationError

from stillwatch import Change, Line, Sighting, Zone
from stillwatch.events.export import event_details
from stillwatch.events.rules import EventBuilder, find_events, makes_event
from stillwatch.settings.rules import Rules

GATE = Line(name="gate", points=[(0.5, 0), (0.5, 1)])
LEFT = Zone(name="left", points=[(0, 0), (0.5, 0), (0.5, 1), (0, 1)])
RIGHT = Zone(name="right", points=[(0.5, 0), (1, 0), (1, 1), (0.5, 1)])
PORCH = RIGHT.model_copy(update={"name": "porch", "loiter_time": 10})
BOX = 0.6, 0.6, 0.7, 0.7


def route(*stops, track=1, confirmed_at=0.0):
    """Ten sightings a second of someone whose feet are at x and y at each stop's time."""
    stops = [(time, x, *(y or [0.6])) for time, x, *y in stops]
    for (start, x0, y0), (end, x1, y1) in pairwise(stops):
        for ms in range(round(start * 1000), round(end * 1000), 100):
            share = (ms / 1000 - start) / (end - start)
            x, y = x0 + share * (x1 - x0), y0 + share * (y1 - y0)
            yield Sighting(ms, track, x - 0.03, y - 0.2, x + 0.03, y, 0.01, ms >= confirmed_at * 1000)


def directions(sightings, line=GATE, **rules):
    events = find_events(sorted(sightings), Rules(lines=[line], **rules))
    return [crossing.direction for event in events for crossing in event.crossings]


def run(builder, sightings, until):
    """Step every frame, empty or not, and yield its time and reports."""
    frames = {ms: list(frame) for ms, frame in groupby(sorted(sightings), lambda sighting: sighting.ms)}
    for ms in range(0, round(until * 1000), 100):
        yield ms / 1000, builder.step(ms, frames.get(ms, []))


def test_each_object_has_its_id_its_zones_in_the_order_entered_and_its_age():
    visitors = [*route((0, 0.1), (4, 0.9), track=7), *route((1, 0.9), (7, 0.1), track=9, confirmed_at=2)]
    leaf = route((0, 0.2), (5, 0.21), track=8, confirmed_at=99)

    [event] = find_events(sorted([*visitors, *leaf]), Rules(zones=[LEFT, RIGHT]))

    assert [(each.id, each.zones, each.appeared, each.duration) for each in event.objects] == [
        (7, ("left", "right"), 0, 3.9),
        (9, ("right", "left"), 1, 5.9),
    ]


def test_an_update_lists_the_objects_that_are_there_and_the_end_lists_all():
    sightings = [*route((0, 0.1), (2, 0.9)), *route((1, 0.1), (12, 0.9), track=2)]

    *_, update, end = [report for _, reports in run(EventBuilder(Rules()), sightings, 20) for report in reports]

    assert [[each.id for each in report.objects] for report in (update, end)] == [[2], [1, 2]]


def test_an_object_keeps_its_age_and_loiters_once_across_the_parts_of_a_long_event():
    first, second = find_events(route((0, 0.1), (2, 0.7), (400, 0.7)), Rules(zones=[PORCH]))

    assert second.objects[0].duration == 399.9
    assert (len(first.loitering), len(second.loitering)) == (1, 0)


def test_a_crossing_has_its_object_its_direction_and_the_time_at_which_it_passed():
    [event] = find_events(route((0, 0.1), (4, 0.9), (8, 0.1), track=3), Rules(lines=[GATE]))

    assert [(each.line, each.direction, each.object, each.time) for each in event.crossings] == [
        ("gate", "in", 3, 2),
        ("gate", "out", 3, 6),
    ]


@pytest.mark.parametrize(
    ("points", "stops", "expected"),
    [
        ([(0.5, 1), (0.5, 0)], [(0, 0.1), (4, 0.9)], ["out"]),
        ([(0, 0.5), (1, 0.5)], [(0, 0.5, 0.9), (4, 0.5, 0.3)], ["in"]),
        ([(0.5, 0.45), (0.5, 0.55)], [(0, 0.1), (4, 0.9)], ["in"]),
        ([(0.5, 0), (0.5, 0.3)], [(0, 0.1), (4, 0.9)], []),
        ([(0.5, 0), (0.5, 0.3)], [(0, 0.1), (4, 0.9), (5, 0.9, 0.25), (9, 0.1, 0.25)], ["out"]),
    ],
    ids=["drawn upwards", "drawn to the right", "across the body", "past its end", "round the end and back through"],
)
def test_a_line_has_a_direction_and_two_ends(points, stops, expected):
    assert directions(route(*stops), Line(name="gate", points=points)) == expected


@pytest.mark.parametrize(("leaves_to", "expected"), [(0.1, []), (0.9, ["in"])])
def test_dithering_on_the_line_counts_nothing(leaves_to, expected):
    swaying = [(2 + n / 2, 0.5 + 0.025 * (-1) ** n) for n in range(20)]

    assert directions(route((0, 0.1), *swaying, (15, leaves_to))) == expected


@pytest.mark.parametrize(("appears_at", "expected"), [(0.48, ["in"]), (0.495, []), (0.52, [])])
def test_something_that_appears_beside_the_line_crosses_it_and_something_on_it_does_not(appears_at, expected):
    assert directions(route((0, appears_at), (4, 0.9))) == expected


def test_a_track_that_leaps_back_to_the_next_car_does_not_cross_backwards():
    assert directions([*route((0, 0.1), (2, 0.9)), *route((2, 0.1), (4, 0.9))]) == ["in", "in"]


def scaled(sightings, by):
    """The same feet, and `by` times the width and height."""
    for each in sightings:
        x, half = each.centre[0], by * (each.right - each.left) / 2
        top = each.bottom - by * (each.bottom - each.top)
        yield each._replace(left=x - half, top=top, right=x + half, size=each.size * by**2)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (list(scaled(route((1, 0.3, 0.66), (4, 0.9, 0.66), track=2), 0.25)), 1),
        (list(scaled(route((1, 0.3, 0.66), (4, 0.9, 0.66), track=2), 0.6)), 2),
        (list(scaled(route((0, 0.1, 0.95), (1, 0.3, 0.66), (4, 0.9, 0.66), track=2), 0.25)), 2),
        (list(scaled(route((0, 0.3), (4, 0.3), track=2), 6)), 1),
    ],
    ids=["with a shadow", "with a child", "joined by a cat", "beside a parked van"],
)
def test_a_fragment_of_something_does_not_cross_on_its_own(other, expected):
    assert directions([*route((0, 0.1), (4, 0.9)), *other]) == ["in"] * expected


def test_someone_crosses_both_ways_behind_a_post_on_the_line():
    there_and_back = route((0, 0.1), (4, 0.9), (8, 0.1))

    assert directions(each for each in there_and_back if each.right < 0.47 or each.left > 0.53) == ["in", "out"]


def test_only_a_real_object_in_a_place_that_is_not_ignored_crosses():
    ignored = Zone(name="all", kind="ignore", points=[(0.2, 0), (1, 0), (1, 1), (0.2, 1)])
    stops = (0, 0.1), (4, 0.9)

    assert directions([*route(*stops, confirmed_at=99), *route((0, 0.1), (4, 0.2), track=2)]) == []
    assert directions(route(*stops), zones=[ignored]) == directions(route(*stops), least_size=0.02) == []
    assert directions(route(*stops, confirmed_at=3.5)) == ["in"]


def test_a_line_outside_the_watch_zones_still_counts():
    rules = Rules(lines=[GATE], zones=[Zone(name="sky", points=[(0, 0), (1, 0), (1, 0.1)])])

    [event] = find_events(route((0, 0.1), (4, 0.9)), rules)

    assert (len(event.crossings), event.zones, len(event.objects)) == (1, (), 1)
    assert makes_event(event.sightings, rules)


@pytest.mark.parametrize("seed", range(20))
def test_the_crossings_of_any_path_alternate_and_add_up_to_where_it_ends(seed):
    dice = random.Random(seed)
    stops = [(0, 0.1), *((n, dice.gauss(0.5, 0.08)) for n in range(1, 40)), (40, end := dice.choice([0.1, 0.9]))]

    found = directions(route(*stops))

    assert found == (["in", "out"] * 40)[: len(found)]
    assert len(found) % 2 == (end > 0.5)


def test_loitering_is_on_from_the_loiter_time_until_the_object_has_left():
    builder = EventBuilder(Rules(zones=[LEFT, PORCH], quiet_time=2))
    sightings = route((0, 0.05), (2, 0.65), (20, 0.65), (22, 0.05), (40, 0.1))

    on = [time for time, _ in run(builder, sightings, 40) if builder.loitering == ("porch",)]

    assert (on[0], on[-1]) == pytest.approx((11.5, 22.4), abs=0.11)
    assert [(each.zone, each.object) for each in builder.finish()[0].loitering] == [("porch", 1)]


@pytest.mark.parametrize(
    ("sightings", "loiters"),
    [
        ([each for n in range(10) for each in route((3 * n, 0.55), (3 * n + 6, 0.95), track=n)], False),
        (list(route((0, 0.7), (40, 0.7))), False),
        (list(route((0, 0.9), (7, 0.6), (8, 0.2), (15, 0.2), (16, 0.6), (23, 0.9))), False),
        ([each for each in route((0, 0.55), (14, 0.95)) if not 5000 < each.ms < 8000], True),
    ],
    ids=["a stream of passers-by", "a parcel", "two short stays", "behind a post"],
)
def test_what_loiters(sightings, loiters):
    events = find_events(sorted(sightings), Rules(zones=[PORCH]))

    assert events
    assert any(event.loitering for event in events) == loiters


def test_a_change_belongs_to_the_nearest_event_even_after_its_end():
    builder = EventBuilder(Rules(zones=[RIGHT]))
    assert builder.attribute([Change("left", 0, BOX)]) == ()
    sightings = [*route((0, 0.6), (4, 0.9)), *route((20, 0.6), (24, 0.9), track=2)]
    [first] = [report for _, reports in run(builder, sightings, 25) for report in reports if report.ending]

    unwatched, unrelated = Change("left", 22, (0.1, 0.1, 0.2, 0.2)), Change("left", 500, BOX)
    found = builder.attribute([Change("left", 5, BOX), Change("taken", 19, BOX), unwatched, unrelated])

    assert found == (Change("left", 5, BOX, 1, ("right",)), Change("taken", 19, BOX, 2, ("right",)))
    [second] = builder.finish()
    assert second.changes == found[1:]
    for event, kind, time in ((first, "left", 5), (second, "taken", 19)):
        details = json.loads(json.dumps(event_details(event, found)))
        assert details["changes"] == [{"kind": kind, "time": time, "box": list(BOX), "zones": ["right"]}]


def test_a_trigger_makes_an_event_without_motion():
    builder = EventBuilder(Rules(quiet_time=1))
    builder.trigger(3)

    reports = [(time, report) for time, reports in run(builder, [], 10) for report in reports]

    assert [(time, report.phase) for time, report in reports if report.phase != "update"] == [(0, "start"), (4, "end")]
    end = reports[-1][1]
    assert (end.triggered, end.duration, end.size, end.objects) == (True, 3, 0, ())


def test_a_trigger_before_the_first_frames_are_searched_gives_no_negative_times():
    builder = EventBuilder(Rules())
    builder.trigger(1)
    builder.step(2000, [])

    reports = [report for _, reports in run(builder, route((0, 0.1), (2, 0.9)), 9) for report in reports]

    assert min(min(report.duration, report.peak - report.started) for report in reports) >= 0
    assert len(reports[-1].objects) == 1


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({"lines": [GATE, GATE]}, "two lines are called 'gate'"),
        ({"lines": [{"name": "dot", "points": [(0.5, 0.5), (0.5, 0.5)]}]}, "same place"),
        ({"zones": [PORCH.model_dump() | {"kind": "ignore"}]}, "cannot have a loiter_time"),
        ({"zones": [PORCH.model_dump() | {"loiter_time": math.nan}]}, "loiter_time"),
    ],
)
def test_rules_that_could_never_fire_are_refused(rules, words):
    with pytest.raises(ValidationError, match=words):
        Rules(**rules)
