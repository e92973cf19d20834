"""Tuning against the real daemon, broker and recorder."""

import json

import pytest
from typer.testing import CliRunner

from stillwatch.errors import TuningError
from stillwatch.events.rules import find_events
from stillwatch.protocol.messages import round_boxes
from stillwatch.settings.broker import BrokerSettings
from stillwatch.settings.rules import Rules
from stillwatch.settings.schema import Settings
from stillwatch_host import cli
from stillwatch_host.recorder import Recorder
from stillwatch_host.store import EventFilter
from stillwatch_host.tuning import preview
from tests.edge.running_daemon import RunningDaemon
from tests.host.tuning.logs import Log, rectangle, visitor
from tests.rigs.waiting import wait_until

ZONES = [rectangle("watch", 0.2, 0, 1, 1), rectangle("ignore", 0.7, 0, 0.8, 1)]


@pytest.fixture
def start_porch(cleanup, broker, store, tmp_path):
    def start(**rules):
        recorder = cleanup.enter_context(Recorder(store, BrokerSettings.from_url(broker.url)))
        usual = {"name": "porch", "broker": broker.url, "state": tmp_path / "state", "speed": 20, "clips": False}
        daemon = cleanup.enter_context(RunningDaemon(Settings.model_validate(usual | rules)))
        wait_until(lambda: (camera := recorder.camera("porch")) and camera.settings and camera.status)
        return daemon

    return start


@pytest.fixture
def tune(store):
    def tune(*arguments):
        line = ["tune", "--data", str(store.folder), *arguments]
        return CliRunner().invoke(cli.build("tune"), line, catch_exceptions=False).stdout

    return tune


@pytest.mark.parametrize("part_ms", [300_000, 1500], ids=["whole", "in parts"])
def test_unchanged_rules_reproduce_the_logged_events_exactly(store, start_porch, monkeypatch, part_ms):
    monkeypatch.setattr("stillwatch.events.rules.PART_MS", part_ms)
    rules = Rules(quiet_time=1, least_duration=0.3, zones=ZONES)
    start_porch(**rules.model_dump()).visit(2)
    motion = EventFilter(kind="motion")
    wait_until(lambda: [event.ending for event in store.events.each(motion)].count("quiet") == 2)

    logged = list(store.events.each(motion))
    assert (len(logged) > 2) == (part_ms < 300_000)
    for event in logged:
        tracks = store.tracks.of(event)
        assert tracks.complete
        assert tracks.rules == rules
        again = find_events(tracks, rules, continues_at=tracks.continues_at)[0]
        assert (again.started, again.duration, again.peak, again.size) == (0, event.duration, event.peak, event.size)
        assert (list(again.zones), round_boxes(again.boxes)) == (event.zones, event.boxes)
        assert again.sightings == tuple(tracks)
    result = preview(store, motion, rules, rules)
    assert (result.judged, result.unknown, result.dropped) == (len(logged), 0, [])


def test_tune_shows_the_effect_and_applies_only_on_request(broker, subscriber, log, start_porch, tune):
    log.add(visitor(), "real")
    log.add(visitor(size=0.002), "false")
    unmarked = log.add(visitor(size=0.001))
    start_porch(zones=ZONES[:1])

    text = tune()
    for words in ("least size from 0.05% to 0.22%", "dropped 1 of the 1 marked false", "kept 1 of the 1", unmarked):
        assert words in text
    assert subscriber.ask("porch", "get")["overridden"] == {}

    assert json.loads(tune("--apply", "--json", "--broker", broker.url))["applied"]
    reply = subscriber.ask("porch", "get")
    assert (reply["settings"]["least_size"], list(reply["overridden"])) == (0.0022, ["least_size"])
    assert "No stricter rules" in tune("--apply", "--broker", broker.url)


def test_tune_says_what_it_lacks(store, log, tune):
    with pytest.raises(TuningError, match="No event is marked false"):
        tune()
    log.add(visitor(), "false")
    Log(store, "shed").add(visitor(), "false")
    with pytest.raises(TuningError, match="--camera: porch, shed"):
        tune()
    with pytest.raises(TuningError, match="camera called 'attic'"):
        tune("--camera", "Attic")
