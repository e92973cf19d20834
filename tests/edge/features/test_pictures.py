"""Snapshots and the pictures of changes, driven frame by frame, with frames that show their own time."""

import time
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from stillwatch import Change, Frame, Result, Sighting
from stillwatch.events.rules import EventBuilder
from stillwatch.protocol.records import Record
from stillwatch.settings.schema import Settings
from stillwatch_edge.cameras import Capture
from stillwatch_edge.features.changes import Changes
from stillwatch_edge.features.snapshots import DELETION_DELAY, Snapshots, SnapshotTopic

RATE = 5
BOX = 0.4, 0.4, 0.5, 0.5


def stamped(seconds):
    """Whole seconds in the left half's grey, and fifths in the right's."""
    whole, fifths = divmod(round(seconds * RATE), RATE)
    luma = np.full((48, 64), 20 + 4 * (whole % 50), np.uint8)
    luma[:, 32:] = 20 + 40 * fifths
    return Frame(seconds, luma)


def stamp_of(jpeg):
    row = 16 + np.asarray(Image.open(BytesIO(jpeg)))[24] * (219 / 255)
    return round((row[16] - 20) / 4) + round((row[48] - 20) / 40) / RATE


class FakeDaemon:
    """Stands in for the context, the publisher and the main loop, with the real rules."""

    def __init__(self, kind, **settings):
        self.settings, self.armed = Settings(**settings), True
        self.reports, self.published = [], []
        self.rules, self.topic = EventBuilder(self.settings.rules), SnapshotTopic(self)
        self.feature = Snapshots(self, self, self.topic) if kind is Snapshots else Changes(self, self)

    @property
    def snapshots(self):
        return [(each["event"], each["role"], each["offset"], each["shows"]) for each in self.reports]

    @property
    def changes(self):
        return [
            (each["event"], each["index"], each.get("change") or each["role"], each["shows"]) for each in self.reports
        ]

    def stamp(self, *_):
        return None

    stamp_at = stamp

    def publish(self, subtopic, payload):
        self.published.append(payload)

    def report(self, kind, stamp, body=b"", **fields):
        self.reports.append(fields | {"shows": stamp_of(body) if body else None})
        return Record(None, body)

    def run(self, start, end, size=None, *, sides=(0.2, 0.8), finds=None):
        """Frames from `start` to before `end`, with an object of `size(seconds)`. The first one `finds` a change."""
        for index in range(round(start * RATE), round(end * RATE)):
            frame, ms, rules = stamped(index / RATE), index * 1000 // RATE, self.rules
            self.dispatch(
                rules.step(ms, [Sighting(ms, 1, sides[0], 0, sides[1], 1, size(frame.time), True)] if size else [])
            )
            changes, finds = rules.attribute([finds] if finds else []), None
            result = Result(
                frame.time, None, rules.motion, (), rules.boxes, (), 0, (), None, rules.peaks_at(ms), changes=changes
            )
            self.feature.frame(Capture(frame, lambda frame=frame: frame), result)

    def dispatch(self, events):
        for event in events:
            self.feature.event(event, f"e{event.number}")

    def stop(self):
        self.dispatch(self.rules.finish())
        self.feature.stop()


def steady(_):
    return 0.1


def test_an_event_gets_its_first_and_its_best_frame():
    daemon = FakeDaemon(Snapshots)
    daemon.run(2, 8, lambda seconds: 0.2 - abs(seconds - 5.2) / 100)
    daemon.run(8, 20)
    daemon.run(20, 22, lambda seconds: 0.01 + seconds / 1000)
    daemon.stop()
    assert daemon.snapshots == [
        ("e1", "start", 0.4, 2.4),
        ("e1", "best", 3.2, 5.2),
        ("e2", "start", 0.4, 20.4),
        ("e2", "best", 1.8, 21.8),
    ]


@pytest.mark.parametrize("sides", [(0, 0.1), (0.9, 1)], ids=["left", "right"])
@pytest.mark.parametrize(
    ("in_view", "end", "shown"),
    [(3.0, 6, 3.0), (3.6, 6, 2.8), (3.2, 3.2, 2.8)],
    ids=["the first whole view", "the best so far after a second", "the best so far at the end"],
)
def test_the_first_picture_waits_while_the_object_is_cut_off_by_a_side(sides, in_view, end, shown):
    daemon = FakeDaemon(Snapshots)
    daemon.run(2, in_view, lambda seconds: 0.2 - abs(seconds - 2.8) / 10, sides=sides)
    daemon.run(in_view, end, steady)
    daemon.stop()
    assert [(role, stamp) for _, role, _, stamp in daemon.snapshots] == [("start", shown), ("best", 2.8)]


def test_an_event_that_is_over_before_any_frame_gets_no_later_picture():
    daemon = FakeDaemon(Snapshots)
    for ms in range(0, 1000, 200):
        daemon.dispatch(daemon.rules.step(ms, [Sighting(ms, 1, 0, 0, 1, 1, 0.1, True)]))
    assert daemon.rules.motion
    daemon.dispatch(daemon.rules.finish())
    daemon.run(60, 61)
    daemon.stop()
    assert daemon.snapshots == []


def test_a_change_comes_after_a_picture_from_before_its_event_and_one_from_now():
    daemon = FakeDaemon(Changes)
    daemon.run(0, 15)
    daemon.run(15, 20, steady)
    daemon.run(20, 27)
    daemon.run(27, 30, steady)
    daemon.run(30, 31, steady, finds=Change("left", 18, BOX))
    daemon.stop()
    assert daemon.changes == [("e1", 0, "before", 10), ("e1", 0, "after", 30), ("e1", 0, "left", None)]


def test_what_is_left_and_taken_in_one_event_is_in_the_picture_before_it_is_taken():
    daemon = FakeDaemon(Changes)
    daemon.run(0, 3)
    daemon.run(3, 10, steady)
    daemon.run(10, 20, steady, finds=Change("left", 6, BOX))
    daemon.run(20, 21, steady, finds=Change("taken", 16, BOX))
    daemon.stop()
    assert daemon.changes[3:] == [("e1", 1, "before", 10), ("e1", 1, "after", 20), ("e1", 1, "taken", None)]


@pytest.mark.parametrize(("deleted", "expected"), [([], [("e1", 0, "left", None)]), (["e1"], [])])
def test_a_change_has_no_pictures_if_they_are_off_and_is_dropped_with_its_event(deleted, expected):
    daemon = FakeDaemon(Changes, pictures=False)
    daemon.run(0, 3)
    daemon.run(3, 6, steady)
    daemon.feature.deleted(deleted)
    daemon.run(6, 7, finds=Change("left", 5, BOX))
    daemon.stop()
    assert daemon.changes == expected


@pytest.mark.parametrize("meanwhile", ["nothing", "deleted", "disarmed"])
def test_the_latest_snapshot_is_repeated_unless_it_may_be_private(meanwhile):
    daemon = FakeDaemon(Snapshots)
    daemon.run(2, 4, steady)
    daemon.stop()
    daemon.topic.connected()
    daemon.topic.repeat()
    daemon.topic.tick(time.monotonic())
    assert daemon.published == []

    if meanwhile == "deleted":
        daemon.topic.deleted(["e1"])
    for daemon.armed in (meanwhile != "disarmed", True):
        daemon.topic.changed()
    daemon.topic.tick(time.monotonic() + DELETION_DELAY)
    assert len(daemon.published) == (meanwhile == "nothing")


def test_the_snapshot_of_an_event_that_disarming_ends_is_never_repeated():
    daemon = FakeDaemon(Snapshots)
    daemon.run(2, 4, steady)
    daemon.armed = False
    daemon.topic.changed()
    daemon.stop()
    daemon.armed = True
    daemon.topic.repeat()
    daemon.topic.tick(time.monotonic() + DELETION_DELAY)
    assert daemon.published == []
