"""What the first release wrote must open in every later one. Add fixtures beside these; never change them."""

import json
import shutil

import pytest

from stillwatch.video import open_video
from stillwatch_host.broker.setup import SetupFile
from stillwatch_host.recorder import Feed
from stillwatch_host.recorder.registry import CameraRegistry
from stillwatch_host.store import EventFilter
from stillwatch_host.store.receipts import Stream
from tests.host.cameras import BOX
from tests.rigs.paths import FIXTURES


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(FIXTURES / "recordings-1", tmp_path / "data")


def test_its_events_are_listed(run):
    events = [json.loads(line) for line in run("events", "--json", "--kind", "all").stdout.splitlines()]
    assert [tuple(map(event.get, ("id", "kind", "started", "ending", "mark", "starred"))) for event in events] == [
        ("first-1", "motion", "2026-05-28T20:26:40.000Z", "quiet", "real", True),
        ("first-2", "motion", "2026-05-28T20:27:40.000Z", "quiet", "false", False),
        ("first-n16", "covered", "2026-05-28T20:29:40.000Z", "quiet", None, False),
        ("first-5", "motion", "2026-05-28T20:31:40.000Z", None, None, False),
    ]


def test_its_pictures_and_tracks_are_read(store):
    [event] = store.events.each(EventFilter(zone="gate"))
    assert [(mask.offset, mask.data[1:4]) for mask in store.pictures.masks(event)] == [(0, b"PNG"), (1, b"PNG")]
    assert b"JFIF" in store.pictures.snapshot(event).data
    with open_video(store.pictures.clip(event)) as clip:
        assert sum(1 for _ in clip) == 30
    tracks = store.tracks.of(event)
    assert tracks.complete
    assert [(sighting.ms, sighting.box) for sighting in tracks] == [(ms, BOX) for ms in range(0, 2001, 100)]
    assert store.activity.heat_map(EventFilter()).cells[16][18] == 3


def test_recording_goes_on_where_it_stopped(store, ingester, journal):
    assert ingester.archive.receipts.gaps("porch") == {Stream("first", "events"): ((26, 30),)}
    assert [loss.ranges for loss in store.cameras.losses()] == [[[17, 21]]]
    assert [(deletion.reason, deletion.events) for deletion in store.deletions.recent()] == [("user", 1)]
    assert CameraRegistry(store.cameras, Feed()).get("porch").status.epoch == "first"
    assert store.events.get(ingester.add(journal))


def test_its_cameras_stay_paired(run, data):
    assert run("pair").stdout.split() == ["phone", "subscriber", "porch", "camera"]
    assert SetupFile(data).read().host_settings().url == "mqtts://127.0.0.1:8483"
