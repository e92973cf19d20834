"""The migration from the first release's format, on its fixture with more rows added."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import pytest

from stillwatch.errors import StorageError
from stillwatch.system.files import FolderLock
from stillwatch_host.store import EventFilter, Limits, Store, database
from stillwatch_host.store.eviction import DAY
from stillwatch_host.store.tracks import pack
from tests.host.store.visits import walk
from tests.rigs.paths import FIXTURES

COPIES = """
    WITH RECURSIVE numbers(n) AS (SELECT 101 UNION ALL SELECT n + 1 FROM numbers WHERE n < 2600)
    INSERT INTO events (key, id, camera, epoch, received, started, ending, zones, clip_start, clip_bytes)
    SELECT n, 'copy-' || n, camera, epoch, received, started + n, ending, zones, -1, iif(n % 100, 0, length(n))
    FROM numbers, events WHERE key = 1;
    INSERT INTO event_zones SELECT key, 'gate', camera, started FROM events WHERE key > 100;
"""
KILLED_AT_A_CLIP = """
import os, pathlib, signal, sys
from stillwatch_host.store import Store
def kill(event, arguments):
    if event == "os.rename" and arguments[0].endswith(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill)
Store(pathlib.Path(sys.argv[1]))
"""


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(FIXTURES / "recordings-1", tmp_path / "data")


def change(data, script, *values):
    with closing(sqlite3.connect(data / "stillwatch.db")) as connection, connection:
        connection.execute(script, values) if values else connection.executescript(script)


def test_it_survives_being_killed_between_moving_two_clips(data):
    change(data, COPIES)
    for key in range(200, 2601, 100):
        (data / "clips" / str(key // 1000)).mkdir(exist_ok=True)
        (data / "clips" / str(key // 1000) / f"{key}.mp4").write_text(str(key))
    for key in (500, 1500):
        killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_CLIP, data, f"/{key}.mp4"], check=False)
        assert killed.returncode == -signal.SIGKILL
    with Store(data) as store:
        events = list(store.events.each(EventFilter(zone="gate")))
        clips = {event.key: store.pictures.clip(event).read_bytes() for event in events[1:] if event.clip_state}
        assert clips == {key: b"%d" % key for key in range(200, 2601, 100)}
        assert (len(events), store.space.cameras()[0].events) == (2501, 2504)
        assert store.space.cameras()[0].clip_bytes == sum(path.stat().st_size for path in data.rglob("*.mp4"))


def test_recorded_events_get_footprints_from_their_tracks(data):
    change(data, "INSERT INTO sightings VALUES (1, 100, ?)", pack(walk(2, 0.85)))
    with Store(data) as store:
        assert store.activity.heat_map(EventFilter()).cells[28] == [1] * 48


def test_a_file_that_another_event_left_under_the_key_is_not_adopted(data):
    (data / "clips/0/1.mp4").write_bytes(b"another camera's clip")
    with Store(data) as store:
        assert store.pictures.clip(store.events.get("first-1")) is None


@pytest.mark.parametrize(
    ("script", "limits"),
    [
        ("UPDATE events SET received = 1780000400", Limits(30 * DAY, 10**10)),
        (f"UPDATE events SET received = 1780000400 + {40 * DAY}", Limits(None, 10**10)),
        ("UPDATE events SET received = 1780000400, clip_bytes = 4000000000", Limits(30 * DAY, None)),
    ],
)
def test_a_default_that_the_recordings_exceed_was_lifted_and_stays_so(data, script, limits):
    change(data, script)
    with Store(data) as store:
        assert store.limits.get() == limits


def test_an_unset_clock_does_not_hide_that_the_age_limit_was_lifted(data, monkeypatch):
    change(data, f"UPDATE events SET received = 1780000400 + {40 * DAY}")
    monkeypatch.setattr(time, "time", lambda: 5000)
    with Store(data) as store:
        assert store.limits.get().age is None


def test_what_a_rename_made_look_lost_is_not(data):
    lost = json.dumps([[1, 30]])
    change(data, "INSERT INTO receipts VALUES ('door', 'first', 'events', '[]', ?, 1780000000, 30, 0)", lost)
    with Store(data) as store:
        assert store.cameras.losses() == []


def test_it_stops_waiting_once_a_recorder_has_done_it(data, monkeypatch):
    def upgrade_and_record(_):
        monkeypatch.undo()
        upgrading.close()
        Store(data).close()
        held.enter_context(FolderLock(data))

    monkeypatch.setattr(time, "sleep", upgrade_and_record)
    with ExitStack() as held, FolderLock(data) as upgrading, Store(data) as store:
        assert store.events.get("first-1")


def test_it_does_not_begin_under_an_older_recorder(data, monkeypatch):
    monkeypatch.setattr(database, "LOCK_TIMEOUT", 0)
    with FolderLock(data), pytest.raises(StorageError, match="must be upgraded, but another Stillwatch"):
        Store(data)
    assert (data / "clips/0/1.mp4").exists()
