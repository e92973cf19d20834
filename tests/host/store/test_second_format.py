"""What migration 0002's release wrote must open in every later one. Never change its fixture."""

import json
import shutil

import pytest

from stillwatch.video import open_video
from stillwatch_host.store import EventFilter, Limits
from tests.rigs.paths import FIXTURES


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(FIXTURES / "recordings-2", tmp_path / "data")


def test_its_events_are_listed(run):
    events = [json.loads(line) for line in run("events", "--json", "--kind", "all").stdout.splitlines()]
    assert [tuple(map(event.get, ("kind", "started", "ending", "clip_state", "starred"))) for event in events] == [
        ("motion", "2026-09-21T14:13:20.000Z", "quiet", "whole", True),
        ("motion", "2026-09-21T14:15:20.000Z", None, "partial", False),
        ("covered", "2026-09-21T14:16:20.000Z", "quiet", None, False),
    ]


def test_what_its_tracks_told_is_read(store):
    [event] = store.events.each(EventFilter(line="gate", direction="in", label="person", change="left", loitering=True))
    assert [(each.id, each.label, each.has_crop) for each in event.objects] == [
        (1, "person", True),
        (2, "vehicle", False),
    ]
    assert store.pictures.change(event, 0, "before").data.endswith(b"before")
    assert len(store.records.of(event)) == 11
    assert len(list(store.tracks.of(event))) == 42


def test_its_clips_play_as_far_as_they_had_come(store):
    def frames(event):
        with open_video(store.pictures.clip(event)) as clip:
            return sum(1 for _ in clip)

    assert list(map(frames, store.events.each(EventFilter(kind="motion")))) == [30, 10]


def test_recording_goes_on_where_it_stopped(store, ingester, journal):
    assert list(ingester.archive.receipts.gaps("porch").values()) == [((6, 6),)]
    assert store.limits.get() == Limits(None, 50 * 10**9)
    assert [(deletion.reason, deletion.events) for deletion in store.deletions.recent()] == [("user", 1)]
    ingester.add(journal)
    assert [(usage.camera, usage.events) for usage in store.space.cameras()] == [("porch", 4)]
