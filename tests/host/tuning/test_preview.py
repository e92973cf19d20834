import time
from importlib import import_module

import pytest

from stillwatch.settings.rules import Rules
from stillwatch_host.store import EventFilter
from stillwatch_host.tuning import preview
from stillwatch_host.tuning.preview import loosenings
from tests.host.cameras import Ingester, Journal
from tests.host.tuning.logs import Log, bush, rectangle, visitor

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
