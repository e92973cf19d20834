import time
from importlib import import_module

import pytest

from stillwatch.events.rules import find_events
from stillwatch.settings.rules import Line, Rules
from stillwatch_host.store import EventFilter
from stillwatch_host.tuning import preview
from stillwatch_host.tuning.preview import loosenings
from tests.host.cameras import Ingester, Journal
from tests.host.tuning.logs import Log, bush, path, rectangle, visitor

PORCH = EventFilter(camera="porch")
HEDGE, PATH = rectangle("ignore", 0.7, 0.1, 0.9, 0.3), rectangle("watch", 0, 0.5, 1, 1)


def dropped(store, rules, where=PORCH):
    return [event.id for event in preview(store, where, Rules(), rules).dropped]


def test_each_rule_drops_what_it_should_newest_first(store, log):
    log.add(visitor())
    small, brief, leaves = log.add(visitor(size=0.001)), log.add(visitor(seconds=0.8)), log.add(bush())
    Log(store, "shed").add(bush(size=0.001))
    assert dropped(store, Rules()) == []
    assert dropped(store, Rules(least_size=0.002)) == [small]
    assert dropped(store, Rules(least_duration=1)) == [brief]
    assert dropped(store, Rules(zones=[HEDGE])) == dropped(store, Rules(zones=[PATH])) == [leaves]
    assert dropped(store, Rules(least_size=0.002, least_duration=1, zones=[HEDGE])) == [leaves, brief, small]


def test_events_marked_real_are_judged_however_old(store, log, monkeypatch):
    monkeypatch.setattr(import_module("stillwatch_host.tuning.preview"), "MAX_EVENTS", 2)
    real = log.add(bush(), "real", ago=90 * 86_400)
    _, second, third = (log.add(bush()) for _ in range(3))
    assert dropped(store, Rules(zones=[HEDGE])) == [third, second, real]
    assert dropped(store, Rules(zones=[HEDGE]), EventFilter(camera="porch", since=time.time())) == [real]


def test_an_event_that_is_open_or_lacks_tracks_is_not_guessed_at(store):
    journal, ingester = Journal(), Ingester(store)
    ingester.write([record for index, record in enumerate(journal.event(seconds=3)[1]) if index != 2])
    ingester.add(journal, ended=False)
    ingester.write(journal.notice("light"))
    result = preview(store, PORCH, Rules(), Rules(least_size=1))
    assert (result.judged, result.unknown, result.dropped) == (0, 2, [])


@pytest.mark.parametrize(
    ("current", "proposed", "expected"),
    [
        ({}, {"least_size": 0.1, "least_duration": 2, "zones": [HEDGE, PATH]}, []),
        ({}, {"least_size": 0}, ["a smaller least size"]),
        ({}, {"least_duration": 0}, ["a shorter least duration"]),
        ({"zones": [HEDGE]}, {}, ["an ignore zone moved or removed"]),
        ({"zones": [PATH]}, {}, ["a watch zone added, moved or removed"]),
        ({}, {"zones": [rectangle("watch", 0, 0, 1, 1, least_size=0)]}, ["a smaller least size in a zone"]),
    ],
)
def test_it_says_when_the_log_cannot_tell(current, proposed, expected):
    assert list(loosenings(Rules(**current), Rules(**proposed))) == expected


def test_the_draft_is_not_blamed_for_what_the_current_rules_drop(store, log):
    leaves, brief = log.add(bush(), "real"), log.add(visitor(seconds=0.8))

    result = preview(store, PORCH, Rules(zones=[HEDGE]), Rules(zones=[HEDGE], least_duration=1))

    assert [[event.id for event in events] for events in (result.dropped, result.already_dropped)] == [
        [brief],
        [leaves],
    ]


@pytest.mark.parametrize("draft", [{"quiet_time": 2}, {"zones": [rectangle("ignore", 0.3, 0, 0.7, 1)]}], ids=str)
def test_it_says_which_visits_would_be_split(store, log, draft):
    log.add(visitor())
    pausing = log.add([seen for seen in visitor(seconds=14) if not 5000 < seen.ms < 8000])

    result = preview(store, PORCH, Rules(), Rules(**draft))

    assert ([event.id for event in result.split], result.dropped) == ([pausing], [])


def test_a_line_and_loitering_are_tried_on_the_logged_tracks(store, log):
    log.add(bush())
    coming, going = log.add(visitor()), log.add(path((0.9, 0.7), (0.1, 0.7), seconds=20))
    gate = Line(name="gate", points=[(0.5, 0), (0.5, 1)])

    result = preview(store, PORCH, Rules(), Rules(lines=[gate], zones=[PATH.model_copy(update={"loiter_time": 10})]))

    assert [each[:5] for each in result.crossings] == [(going, "gate", "out", 1, 10), (coming, "gate", "in", 1, 1.5)]
    assert [each[:4] for each in result.loitering] == [(going, "watch", 1, 10.4)]


def test_a_stay_is_timed_across_the_parts_of_a_long_event(store, log):
    _, second = map(log.add_event, find_events(visitor(seconds=500), Rules()))

    result = preview(store, PORCH, Rules(), Rules(zones=[PATH.model_copy(update={"loiter_time": 400})]))

    assert [each[:4] for each in result.loitering] == [(second, "watch", 1, 100.4)]
