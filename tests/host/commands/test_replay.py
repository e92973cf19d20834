import math
import signal
import time
from types import SimpleNamespace

import pytest

from stillwatch.errors import BrokerError, SettingsError
from stillwatch.protocol.messages import EventMessage
from stillwatch_host import replay
from stillwatch_host.commands import replay as replay_command
from tests.host.cameras import MASK, SNAPSHOT, Journal


def test_an_event_is_published_again_apart_from_the_live_topics(run, ingester, journal, broker, subscriber, subscribe):
    id = ingester.add(journal, 1_780_000_000, zones=["gate"], snapshot=True)
    run("replay", "--broker", broker.url, "--speed", "max")
    subscriber.wait_for("stillwatch-replay/porch/motion", b"OFF")
    assert subscriber.on("stillwatch-replay/porch/+") == subscriber.received
    reports = [EventMessage.decode(payload) for payload in subscriber.payloads("+/+/event")]
    assert [report.phase for report in reports] == ["start", "update", "end"]
    assert {(r.id, r.started.timestamp(), r.zones, r.replay) for r in reports} == {(id, 1_780_000_000, ("gate",), True)}
    assert subscriber.payloads("+/+/mask") == [MASK] * 2
    assert subscriber.payloads("+/+/snapshot") == [SNAPSHOT] * 2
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


@pytest.mark.parametrize(
    ("speed", "longest_wait", "times"),
    [(1, math.inf, [0, 1, 100]), (10, math.inf, [0, 0.1, 10]), (1, 0, [0, 0, 0])],
)
def test_messages_keep_their_spacing_across_cameras(store, ingester, journal, speed, longest_wait, times):
    began = time.time() - 500
    for camera, offset in [(journal, 0), (Journal("yard"), 1), (journal, 100)]:
        ingester.add(camera, began + offset)
    slept, sent = [], []
    mqtt = SimpleNamespace(publish=lambda _, payload: not sent.append((payload, sum(slept))), flush=lambda _: True)
    replay.publish(
        mqtt,
        "again",
        replay.timed_messages(store, store.events.each()),
        speed,
        longest_wait,
        clock=lambda: sum(slept),
        sleep=slept.append,
    )
    assert [at for payload, at in sent if payload == b"ON"] == pytest.approx(times, abs=0.01)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_replay_leaves_no_motion_on(launch, data, ingester, journal, broker, subscriber, number):
    ingester.add(journal)
    process = launch("stillwatch", "replay", "--data", data, "--broker", broker.url, "--speed", "0.001")
    subscriber.wait_for("+/+/mask")
    process.signal(number)
    assert process.wait() != 0
    subscriber.wait_for("+/+/motion", b"OFF")
    assert "Traceback" not in process.output


def test_a_broker_that_is_down_is_named(run, ingester, journal, broker, monkeypatch):
    monkeypatch.setattr(replay_command, "CONNECT_SECONDS", 0.2)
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
