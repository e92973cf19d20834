"""The real daemon, broker, recorder and store: a replay is what the camera said."""

import json
import random
import time
from collections import defaultdict
from itertools import count

import numpy as np
import pytest

from stillwatch import Change, Notice, Result, Sighting
from stillwatch.events import rules
from stillwatch.events.rules import EventBuilder
from stillwatch.protocol.topics import OFF
from stillwatch.settings.schema import Settings
from stillwatch_edge import main_loop
from stillwatch_host.store import EventFilter
from tests.edge.running_daemon import RunningDaemon
from tests.host.replay.playing import Sent, play
from tests.rigs.waiting import wait_until

PLACES = {
    "zones": [
        {"name": "left", "points": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]], "loiter_time": 1},
        {"name": "right", "points": [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]},
    ],
    "lines": [{"name": "gate", "points": [[0.5, 0], [0.5, 1]]}],
}
NOT_OF_EVENTS = {"availability", "armed", "status", "settings", "record", "backlog", "reply"}
LATER_FIELDS = {"objects", "loitering", "replay"}
SCENE_FRAMES = 300


class RandomScene:
    """Stands in for the detector: people who come and go, changes and tampering, put through the real rules."""

    undecided = False

    def __init__(self, seed):
        dice = random.Random(seed)
        self.started = self.over = False
        self._frames, self._sighted = count(), defaultdict(list)
        for track in range(6):
            first, length = dice.randrange(SCENE_FRAMES - 100), dice.randint(45, 60)
            for frame, x in enumerate(np.linspace(*dice.sample([0.1, 0.9], 2), length).tolist(), first):
                self._sighted[frame].append((track, x - 0.03, 0.3, x + 0.03, 0.6, dice.uniform(0.01, 0.02), True))
        self._changes = {frame + 20: dice.choice(["left", "taken"]) for frame in dice.sample(sorted(self._sighted), 3)}
        self._covered = range(start := dice.randrange(SCENE_FRAMES - 50), start + 20)

    def prepare(self, settings):
        self._rules = EventBuilder(settings.rules)
        return self

    def process(self, frame):
        index, ms, rules = next(self._frames) if self.started else -1, round(frame.time * 1000), self._rules
        self.over = index > SCENE_FRAMES
        events = rules.step(ms, [Sighting(ms, *seen) for seen in self._sighted[index]])
        found = [Change(self._changes[index], frame.time - 1, (0.1, 0.1, 0.2, 0.2))] if index in self._changes else []
        return Result(
            time=frame.time,
            mask=np.eye(16, k=index % 16, dtype=np.uint8) * np.uint8(255 * bool(rules.boxes)),
            motion=rules.motion,
            events=events,
            boxes=rules.boxes,
            zones=rules.zones,
            level=0,
            notices=(Notice("covered", frame.time),) if index == self._covered[0] else (),
            tamper="covered" if index in self._covered else None,
            best=rules.peaks_at(ms),
            objects=rules.objects,
            changes=rules.attribute(found),
            crossings=rules.crossings,
            loitering=rules.loitering,
        )

    def finish(self):
        return self._rules.finish()


@pytest.fixture
def record_live(broker, subscriber, recorder, store, tmp_path):
    """Runs a camera while `happen(daemon)` does, and returns what it published meanwhile, once that is recorded."""

    def record_live(happen):
        usual = {"name": "porch", "broker": broker.url, "state": tmp_path / "state", "quiet_time": 1, "speed": 30}
        live = []
        with RunningDaemon(
            Settings.model_validate(usual | PLACES | {"clips": False, "home_assistant": False})
        ) as porch:
            subscriber.wait_for("stillwatch/porch/status")
            publish = porch.context.mqtt.publish

            def note(topic, payload, *, qos=1, retain=False):
                if (subtopic := topic.split("/", 2)[2]) not in NOT_OF_EVENTS:
                    live.append(Sent(subtopic, payload, qos, time.monotonic()))
                return publish(topic, payload, qos=qos, retain=retain)

            porch.context.mqtt.publish = note
            happen(porch)
            wait_until(lambda: is_recorded(live), "the recorder to catch up")
        wait_until(lambda: is_recorded(live), "the recorder to catch up")
        return live

    def is_recorded(live):
        ends = sum(b'"phase":"end"' in message.payload for message in live if message.subtopic == "event")
        snapshots = sum(message.subtopic == "snapshot" for message in live)
        return snapshots == 2 * ends and len(play(store)) >= len(live)

    return record_live


def assert_equal(replayed, live):
    marked = [message for message in replayed if message.payload.startswith(b"{")]
    assert all(message.payload.endswith(b',"replay":true}') for message in marked)
    unmarked = [(subtopic, payload.replace(b',"replay":true', b""), qos) for subtopic, payload, qos, _ in replayed]
    assert unmarked == [message[:3] for message in live]

    # One shift of the replay's clock puts each message between its live time and that of the live message before it.
    again, then = np.array([message.at for message in replayed]), np.array([message.at for message in live])
    apart = np.diff(again) > 1e-7  # the messages of one record share a time
    assert (then[:-1] - again[1:])[apart].max() <= (then - again).min() + 1e-5


@pytest.mark.parametrize("seed", range(4))
def test_a_random_scene_replays_as_it_was_published(record_live, store, monkeypatch, seed):
    scene = RandomScene(seed)
    monkeypatch.setattr(main_loop, "prepare_detector", scene.prepare)
    monkeypatch.setattr(rules, "PART_MS", 4000 if seed % 2 else rules.PART_MS)

    def happen(_):
        scene.started = True
        wait_until(lambda: scene.over, "the scene to end")

    live = record_live(happen)

    assert {"zone/left/loitering", "line/gate/crossing", "change", "change/after", "tamper"} <= {
        m.subtopic for m in live
    }
    assert_equal(play(store), live)
    for event in store.events.each():
        states = {m.subtopic: m.payload for m in play(store, id=event.id) if m.payload in (b"ON", OFF)}
        assert states["motion" if event.kind == "motion" else "tamper"] == OFF
        assert set(states.values()) == {OFF}


def test_detected_visits_and_a_recording_on_request_replay_as_they_were_published(record_live, store, subscriber):
    def happen(porch):
        porch.visit(2)
        assert subscriber.ask("porch", "record", seconds=1.5)["ok"]
        subscriber.wait_for("stillwatch/porch/event", lambda m: m.json["phase"] == "end" and m.json.get("triggered"))

    live = record_live(happen)

    assert [message.payload for message in live if "/count/" in message.subtopic] == [b"1", b"2"]
    assert [(event.triggered, len(event.objects)) for event in store.events.each()] == [
        (False, 1),
        (False, 1),
        (True, 0),
    ]
    assert_equal(play(store), live)


@pytest.mark.parametrize("seed", range(2))
def test_the_first_releases_records_replay_from_their_tracks(record_live, store, monkeypatch, seed):
    scene = RandomScene(seed)
    monkeypatch.setattr(main_loop, "prepare_detector", scene.prepare)

    def happen(_):
        scene.started = True
        wait_until(lambda: scene.over, "the scene to end")

    def as_first_released(messages):
        """Each camera thread's messages are in order, and the snapshots have a thread of their own."""
        for subtopic, payload, *_ in messages:
            if subtopic == "event":
                yield {key: value for key, value in json.loads(payload).items() if key not in LATER_FIELDS}
            elif subtopic.endswith(("motion", "mask")):
                yield subtopic, payload

    live = record_live(happen)
    monkeypatch.setattr(store.records, "of", lambda event: [])
    replayed = play(store)

    assert list(as_first_released(replayed)) == list(as_first_released(live))
    assert [m.payload for m in replayed if m.subtopic == "snapshot"] == [
        m.payload for m in live if m.subtopic == "snapshot"
    ]
    first = next(store.events.each(EventFilter(kind="motion")))
    on, off = (message.at for message in play(store, id=first.id) if message.subtopic == "motion")
    assert off - on == pytest.approx(first.duration - 0.4 + 1, abs=0.01)  # less the least duration, plus the quiet time
