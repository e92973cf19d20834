"""Pacing, and events whose records do not say what was published."""

import json
import math
import time

import pytest

from stillwatch.protocol.crops import Crop
from stillwatch.protocol.labels import ObjectLabel
from stillwatch_host.replay import plan
from stillwatch_host.store import EventFilter
from tests.host.cameras import BOX, SNAPSHOT, Journal
from tests.host.replay.playing import play


@pytest.mark.parametrize(
    ("speed", "longest_wait", "times"),
    [(1, math.inf, [0, 1, 100]), (10, math.inf, [0, 0.1, 10]), (1, 2, [0, 1, 9.6])],
)
def test_messages_keep_their_spacing_across_cameras_and_only_pauses_are_cut(
    store, ingester, journal, speed, longest_wait, times
):
    began = time.time() - 500
    for camera, offset in [(journal, 0), (Journal("yard"), 1), (journal, 100)]:
        ingester.add(camera, began + offset)
    progress = []

    sent = play(store, speed, longest_wait, progress.append)

    assert [message.at for message in sent if message.payload == b"ON"] == pytest.approx(times, abs=0.01)
    assert plan(store, EventFilter(), speed, longest_wait).seconds == pytest.approx(sent[-1].at, abs=1)
    assert (progress, progress[-1]) == (sorted(progress), 3)
    assert len(progress) >= sent[-1].at


def test_an_event_that_was_cut_off_ends_as_interrupted(store, ingester, journal):
    ingester.add(journal, ended=False)

    *_, end, motion = play(store)

    assert (json.loads(end.payload)["ending"], motion[:2]) == ("interrupted", ("motion", b"OFF"))


def test_labels_come_when_they_were_given_or_else_at_the_end(store, ingester, journal):
    event = store.events.get(ingester.add(journal))
    for id, label, offset in (1, "person", 1.5), (2, "animal", 86_400):
        store.labels.add_crops(event, [(id, 0, Crop(SNAPSHOT, BOX, BOX))])
        crop = store.labels.next_crop(event, id).key
        store.labels.save(event, crop, {label: 0.9}, ObjectLabel(object=id, label=label, score=0.9), offset)

    sent = [message for message in play(store) if message.subtopic.startswith("label")]

    shown = [(m.subtopic, json.loads(m.payload)["labels"] if m.subtopic == "labels" else m.payload) for m in sent]
    assert shown == [
        ("labels", ["person"]),
        ("label/person", b"ON"),
        ("labels", ["person", "animal"]),
        ("label/animal", b"ON"),
        ("label/person", b"OFF"),
        ("label/animal", b"OFF"),
    ]
    assert [message.at for message in sent] == pytest.approx([1.1, 1.1, 6.6, 6.6, 6.6, 6.6], abs=0.01)
