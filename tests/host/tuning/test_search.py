from itertools import product
from random import Random

import pytest

from stillwatch.errors import TuningError
from stillwatch.events.rules import makes_event
from stillwatch.settings.rules import Rules
from stillwatch_host.store import EventFilter
from stillwatch_host.store.tracks import Tracks, pack
from stillwatch_host.tuning import suggest
from stillwatch_host.tuning.limits import DURATIONS, SIZES, tighten
from stillwatch_host.tuning.trial import LoggedEvent
from tests.host.tuning.logs import bush, path, visitor


def search(store, **rules):
    return suggest(store, EventFilter(camera="porch"), Rules(**rules))


def marks(found):
    return sorted(event.mark or "unmarked" for event in found.effect.dropped)


def test_the_least_size_rises_no_further_than_it_must(store, log):
    log.add(visitor(size=0.05), "real")
    log.add(visitor(size=0.002), "false")
    log.add(visitor(size=0.001))
    log.add(visitor(size=0.01))
    found = search(store)
    assert found.changes == ["Raise the least size from 0.05% to 0.22%"]
    assert found.rules == Rules(least_size=0.0022)
    assert marks(found) == ["false", "unmarked"]


def test_brief_events_call_for_a_least_duration(store, log):
    log.add(visitor(seconds=6), "real")
    log.add(visitor(seconds=1.2), "false")
    assert search(store).changes == ["Raise the least duration from 0.4 s to 1.5 s"]


def test_a_hot_spot_gets_a_small_ignore_zone_that_strays_do_not_stretch(store, log):
    log.add(visitor(), "real")
    for _ in range(4):
        log.add(bush(), "false")
    log.add(path((0.8, 0.2), (0.4, 0.4), seconds=8), "false")
    found = search(store)
    assert found.changes == ["Ignore the area from 78% to 84% across and 18% to 27% down"]
    assert marks(found) == ["false"] * 4


def test_no_zone_hides_a_real_event(store, log):
    for mark in ("real", "false", "false", "false"):
        log.add(bush(), mark)
    found = search(store)
    assert (found.changes, found.rules, marks(found)) == ([], Rules(), [])


@pytest.mark.parametrize(("present", "absent"), [("real", "false"), ("false", "real")])
def test_it_needs_both_marks(store, log, present, absent):
    log.add(visitor(), present)
    with pytest.raises(TuningError, match=f"is marked {absent}"):
        search(store)


def test_it_will_not_tune_when_every_real_event_is_lost_already(store, log):
    log.add(visitor(size=0.001), "real")
    log.add(visitor(size=0.1), "false")
    with pytest.raises(TuningError, match="already drop"):
        search(store, least_size=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_the_limits_do_as_well_as_trying_them_all(seed):
    chance = Random(seed)

    def event(seconds, powers):
        usual = 10 ** chance.uniform(*powers)
        seen = visitor(seconds=chance.uniform(*seconds))
        seen = [each._replace(size=usual * chance.uniform(1, 2)) for each in seen]
        return LoggedEvent(Tracks("id", "porch", 0, 1, None, False, None, True, [pack(seen)]))

    def kept(events, rules):
        return sum(makes_event(each.tracks, rules) for each in events)

    real, false = [event((1, 3), (-2.4, -1)) for _ in range(50)], [event((0.5, 2), (-3.2, -2)) for _ in range(20)]
    every = [Rules(least_size=size, least_duration=duration) for size, duration in product(SIZES, DURATIONS)]
    safe = [rules for rules in every if all(makes_event(each.tracks, rules) for each in real)]
    rules, left = tighten(Rules(), real, false)
    assert kept(real, rules) == len(real)
    assert 0 < len(left) == kept(false, rules) == min(kept(false, each) for each in safe) < len(false)
