import re
import signal

import pytest

from stillwatch.errors import BrokerError, SettingsError
from stillwatch.protocol.messages import EventMessage
from stillwatch_host.replay import session
from tests.host.cameras import MASK, SNAPSHOT, Journal
from tests.rigs.waiting import wait_until


def test_an_event_is_published_again_apart_from_the_live_topics(run, ingester, journal, broker, subscriber, subscribe):
    id = ingester.add(journal, 1_780_000_000, zones=["gate"], snapshot=True)
    run("replay", "--broker", broker.url, "--speed", "max")
    subscriber.wait_for("stillwatch-replay/porch/zone/gate/motion", b"OFF")
    assert subscriber.on("stillwatch-replay/porch/#") == subscriber.received
    reports = [EventMessage.decode(payload) for payload in subscriber.payloads("+/+/event")]
    assert [report.phase for report in reports] == ["start", "update", "end"]
    assert {(r.id, r.started.timestamp(), r.zones, r.replay) for r in reports} == {(id, 1_780_000_000, ("gate",), True)}
    assert subscriber.payloads("+/+/mask") == [MASK] * 2
    assert subscriber.payloads("+/+/snapshot") == [SNAPSHOT]
    assert subscriber.payloads("+/+/motion") == [b"ON", b"OFF"]

    latecomer = subscribe(broker)
    latecomer.publish("last", b"")
    latecomer.wait_for("last")
    assert len(latecomer.received) == 1, "something was retained"


def test_a_replay_on_the_live_topics_is_not_recorded(
    run, store, ingester, journal, broker, subscriber, recorder, catch_up
):
    ingester.add(journal, snapshot=True)
    ingester.write(journal.notice("covered"))
    before = list(store.events.each())
    run("replay", "--broker", broker.url, "--speed", "max", "--prefix", "stillwatch", "--kind", "all")
    subscriber.wait_for("stillwatch/porch/notice")
    catch_up()
    assert (recorder.recorded, list(store.events.each())) == (0, before)


def test_it_says_what_it_will_replay(run, ingester, journal, broker):
    for camera, started in (journal, 1_780_000_000), (Journal("yard"), 1_780_000_100):
        ingester.add(camera, started)

    said = run("replay", "--broker", broker.url, "--speed", "90").output

    assert re.search(r"2 events of porch, yard, from 2026-05-2. .* to .*, under stillwatch-replay/", said)
    assert "about 0:00:01" in said


def test_a_replay_among_live_cameras_warns_and_restores_their_states(
    run, ingester, journal, broker, subscriber, caplog
):
    ingester.add(journal, zones=["gate", "gone"])
    for subtopic, payload in {"availability": b"online", "motion": b"ON", "zone/gate/motion": b"OFF"}.items():
        subscriber.publish(f"home/porch/{subtopic}", payload, retain=True)
    options = "--broker", broker.url, "--speed", "max", "--prefix", "home"

    run("replay", *options)

    assert "automations will take this replay for real" in caplog.text
    wait_until(lambda: subscriber.payloads("home/porch/zone/gone/motion") == [b"ON", b"OFF", b"OFF"])
    assert subscriber.payloads("home/porch/motion") == [b"ON", b"ON", b"OFF", b"ON"]
    with pytest.raises(SettingsError, match="leave out --prefix"):
        run("replay", *options, "--home-assistant")


def test_home_assistant_gets_a_twin_that_starts_off(run, ingester, journal, broker, subscriber, monkeypatch):
    monkeypatch.setattr(session, "SUBSCRIBE_SECONDS", 0)
    ingester.add(journal)

    run("replay", "--broker", broker.url, "--speed", "max", "--home-assistant")

    twin = subscriber.wait_for("homeassistant/device/stillwatch-replay_porch/config").json
    assert twin["device"]["name"] == "porch (replay)"
    assert "command_topic" not in str(twin)
    motion = twin["components"]["motion"]
    assert motion["default_entity_id"] == "binary_sensor.porch_replay_motion"
    wait_until(lambda: subscriber.payloads(motion["state_topic"]) == [b"OFF", b"ON", b"OFF"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_replay_leaves_no_motion_on(launch, data, ingester, journal, broker, subscriber, number):
    ingester.add(journal)
    process = launch("stillwatch", "replay", "--data", data, "--broker", broker.url, "--speed", "0.001")
    subscriber.wait_for("+/+/motion", b"ON")
    process.signal(number)
    assert process.wait() != 0
    subscriber.wait_for("+/+/motion", b"OFF")
    assert "Traceback" not in process.output


def test_a_broker_that_is_down_is_named(run, ingester, journal, broker, monkeypatch):
    monkeypatch.setattr(session, "CONNECT_SECONDS", 0.2)
    ingester.add(journal)
    broker.stop()
    with pytest.raises(BrokerError, match=broker.url):
        run("replay", "--broker", broker.url)


@pytest.mark.parametrize(
    ("options", "cause"),
    [([], "name yours with --broker"), (["--speed", "0"], "not a speed")],
)
def test_wrong_options_are_named(run, options, cause):
    with pytest.raises(SettingsError, match=cause):
        run("replay", *options)
