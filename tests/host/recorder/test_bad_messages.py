"""Whatever comes over MQTT is refused and counted, or stored so that every reader can read it."""

import json
import logging
import time
from copy import deepcopy
from random import Random

import pytest

from stillwatch.mqtt import IncomingMessage
from stillwatch.protocol.records import RECORD_LIMIT
from stillwatch.protocol.topics import Subtopic
from stillwatch_host import replay
from stillwatch_host.recorder import inbox
from stillwatch_host.recorder.refusals import Refusals
from stillwatch_host.store import EventFilter
from tests.host.cameras import Journal
from tests.rigs.waiting import wait_until

ODD_VALUES = [
    *(None, True, [], {}, [[]], "", "porch", "=1+1", "../..", "\0\n", "\ud800", "x" * 5000, "1900-01-01T00:00:00Z"),
    *(-1, 0, 1, 2, 0.5, -3e9, 3e9, 2**53 - 1, 2**64, 1e308, float("nan"), "2300-12-31T23:59:59Z"),
]


def counts(recorder):
    return {(refusal.camera, refusal.reason): refusal.messages for refusal in recorder.refusals.all()}


def mutated(payload, random):
    """With one value, at any depth, replaced or removed."""
    line, newline, body = payload.partition(b"\n")
    node = root = json.loads(line)
    while True:
        key = random.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (isinstance(node[key], dict | list) and node[key] and random.random() < 0.8):
            break
        node = node[key]
    if random.random() < 0.1:
        del node[key]
    else:
        node[key] = deepcopy(random.choice(ODD_VALUES))
    return json.dumps(root).encode() + newline + body


@pytest.mark.parametrize("seed", [1, 2])
def test_mutated_messages_never_stop_the_recorder_or_its_readers(
    store, recorder, camera, catch_up, subscriber, caplog, run, seed
):
    random, stranger = Random(seed), Journal("stranger")
    for _ in range(60):
        stranger.restart()
        stranger.last.clear()
        records = stranger.event(zones=["gate"], snapshot=True, clip=b"\0\0\0\x18ftypisom")[1] + stranger.notice(
            "light"
        )
        messages = [("record", record.encode()) for record in records] + [("status", stranger.status().encode())] * 4
        for subtopic, payload in messages:
            subscriber.publish(f"stillwatch/stranger/{subtopic}", mutated(payload, random), wait=False)
        subscriber.publish(f"stillwatch/stranger/{random.choice(list(Subtopic))}", random.randbytes(50))
    id, _ = camera.event()
    catch_up()

    assert store.events.get(id).ending == "quiet"
    assert counts(recorder)["stranger", "malformed"] > 300
    assert not [entry.getMessage() for entry in caplog.records if entry.levelno > logging.WARNING]
    assert len(run("export", "--kind", "all").stdout.splitlines()) > 20
    assert all(message.payload for message in replay.timed_messages(store, store.events.each()))
    assert store.activity.heat_map(EventFilter()).events > 10
    assert max(event.started for event in store.events.each()) < time.time() + 86_400


def test_each_kind_of_refusal_is_counted(recorder, subscriber, camera, caplog):
    newer = camera.status().model_dump(mode="json") | {"v": 2}
    for topic, payload in [
        ("porch/record", b"[" * 200_000),
        ("porch/status", b"{" * 100_000),
        ("porch/motion", b"maybe"),
        ("porch/status", newer),
        ("porch/record", bytes(RECORD_LIMIT + 1)),
        ("porch/preview", b"\xff\xd8\xff<html>"),
        ("<b>Porch/status", b"{}"),
        ("yard/status", camera.status().encode()),
    ]:
        subscriber.publish(f"stillwatch/{topic}", payload)
    expected = {("porch", "malformed"): 3, ("porch", "newer"): 1, ("porch", "oversized"): 1, ("porch", "picture"): 1}
    wait_until(
        lambda: counts(recorder) == expected | {("", "name"): 1, ("yard", "malformed"): 1}, lambda: counts(recorder)
    )
    assert [state.name for state in recorder.cameras()] == ["porch"]
    assert len([entry for entry in caplog.records if "Refused" in entry.getMessage()]) == 5  # one for each reason


class TestFloods:
    @pytest.fixture(autouse=True)
    def _inbox(self):
        self.refusals = Refusals()
        self.inbox = inbox.Inbox("stillwatch", self.refusals, clock=lambda: 0)

    def offer(self, topic, times=1, size=100):
        for _ in range(times):
            self.inbox.put(IncomingMessage(f"stillwatch/{topic}", bytes(size), False))

    def test_one_cameras_flood_leaves_room_for_the_others(self):
        self.offer("loud/record", 10_000)
        self.offer("quiet/record")
        assert [arrival.camera for arrival in self.inbox.take(0)] == ["loud"] * inbox.BURST + ["quiet"]
        assert [refusal[:3] for refusal in self.refusals.all()] == [("loud", "flood", 10_000 - inbox.BURST)]

    def test_what_we_asked_for_is_no_flood(self):
        self.offer("porch/record", inbox.BURST)
        self.inbox.take(0)
        self.inbox.expect("porch", 200)
        self.offer("porch/backlog", 300)
        assert len(self.inbox.take(0)) == 200

    def test_waiting_messages_take_bounded_memory(self):
        for number in range(100):
            self.offer(f"camera-{number}/record", size=RECORD_LIMIT)
        assert 0 < len(self.inbox.take(0)) * RECORD_LIMIT <= 128 * 2**20

    def test_the_number_of_cameras_is_bounded(self):
        for number in range(inbox.MAX_CAMERAS + 50):
            self.offer(f"camera-{number}/status")
        assert len(self.inbox.take(0)) == inbox.MAX_CAMERAS
        assert [refusal[:3] for refusal in self.refusals.all()] == [("", "name", 50)]


def test_records_turned_away_in_a_flood_are_fetched_afterwards(store, start_recorder, camera, monkeypatch):
    monkeypatch.setattr(inbox, "BURST", 210)
    recorder, events = start_recorder(), [camera.event() for _ in range(160)]
    camera.send([record for _, records in events for record in records] * 2)
    camera.mqtt.flush()
    wait_until(lambda: camera.report() or camera.confirmed)
    assert counts(recorder)["porch", "flood"] > 0
    assert [event.ending for event in store.events.each()] == ["quiet"] * 160
