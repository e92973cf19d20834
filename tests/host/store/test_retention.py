import shutil
import time
from random import Random
from types import SimpleNamespace

import pytest

from stillwatch.protocol.records import SnapshotHeader
from stillwatch_host.store import retention
from stillwatch_host.store.retention import DAY, Limits, Retention
from tests.host.cameras import SNAPSHOT, Ingester

CLIP = b"\0\0\0\x18ftypisom" + Random(0).randbytes(100_000)
LARGE_SNAPSHOT = SNAPSHOT + bytes(100_000)


@pytest.fixture
def add(ingester, journal):
    """Adds events of about 200 kB, half of it in the database, that are so many days old."""

    def add(*ages):
        ids = [ingester.add(journal, time.time() - days * DAY, clip=CLIP) for days in ages]
        ingester.write([journal.add(SnapshotHeader, 0, LARGE_SNAPSHOT, event=id, offset=0, role="best") for id in ids])
        return ids

    return add


@pytest.fixture(autouse=True)
def disk(monkeypatch):
    usage = SimpleNamespace(total=10**12, free=10**11)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    return usage


def remaining(store):
    return [event.id for event in store.events.each()]


def test_old_events_go_but_stars_stay(store, add):
    starred, _, _, recent = add(50, 40, 31, 29)
    store.events.star(starred, True)
    Retention(store, Limits()).apply(time.time())
    assert remaining(store) == [starred, recent]
    assert len(list(store.folder.rglob("*.mp4"))) == 2
    [deletion] = store.deletions.recent()
    assert (deletion.reason, deletion.events, deletion.bytes) == ("age", 2, pytest.approx(400_000, rel=0.1))
    assert Ingester(store).archive.receipts.gaps("porch") == {}


def test_a_clock_that_leaps_ahead_deletes_nothing_at_first(store, add):
    uptime = 0
    policy, ids, later = Retention(store, Limits(), lambda: uptime), add(1), time.time() + 3650 * DAY
    policy.apply(time.time())
    policy.apply(later)
    assert remaining(store) == ids
    uptime += retention.CLOCK_JUMP_HOLD_SECONDS
    policy.apply(later + retention.CLOCK_JUMP_HOLD_SECONDS)
    assert remaining(store) == []


def test_the_size_limit_deletes_no_more_than_it_must_and_frees_the_disk(store, add):
    ids = add(*range(29, 0, -1))
    Retention(store, Limits(size=2_000_000)).apply(time.time())
    assert 1_750_000 < store.used_bytes() <= 2_000_000
    assert remaining(store) == ids[-len(remaining(store)) :]
    assert sum(path.stat().st_size for path in store.folder.rglob("*") if path.suffix in (".db", ".mp4")) <= 2_000_000


def test_stars_beyond_the_limit_are_kept_and_reported(store, add):
    ids = add(3, 2, 1)
    for id in ids:
        store.events.star(id, True)
    policy = Retention(store, Limits(size=300_000))
    policy.apply(time.time())
    assert remaining(store) == ids
    assert "--keep-size" in policy.trouble


def test_on_a_nearly_full_disk_new_events_replace_old_ones_and_no_more(store, add, disk, monkeypatch):
    monkeypatch.setattr(retention, "MIN_ROOM", 0)
    policy, old = Retention(store, Limits(age=None, size=None)), add(*range(20, 10, -1))
    disk.free = 10**8
    policy.apply(time.time())
    assert remaining(store) == old
    size, new = store.used_bytes(), add(3, 2, 1)
    policy.apply(time.time())
    assert remaining(store) in (old[3:] + new, old[4:] + new)
    assert store.used_bytes() <= size
    assert "nearly full" in policy.trouble
    disk.free = 10**10
    policy.apply(time.time())
    assert policy.trouble is None


def test_pictures_whose_event_never_came_are_deleted(store, ingester, journal):
    empty = store.used_bytes()
    ingester.write([journal.add(SnapshotHeader, 0, LARGE_SNAPSHOT, event="nobody-1", offset=0, role="best")])
    Retention(store, Limits()).apply(time.time() + DAY)
    assert store.used_bytes() > empty + 90_000
    Retention(store, Limits()).apply(time.time() + 8 * DAY)
    assert store.used_bytes() == empty
