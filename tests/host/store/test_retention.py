import shutil
import time
from random import Random
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from stillwatch.errors import StorageError
from stillwatch.protocol.records import SnapshotHeader
from stillwatch_host.store import EventFilter, Limits, retention
from stillwatch_host.store.cameras import StoredCamera
from stillwatch_host.store.eviction import DAY
from stillwatch_host.store.retention import Retention
from tests.host.cameras import SNAPSHOT, Ingester, Journal

CLIP = b"\0\0\0\x18ftypisom" + Random(0).randbytes(100_000)
LARGE_SNAPSHOT = SNAPSHOT + bytes(100_000)


@pytest.fixture
def add(ingester, journal):
    """Adds events that are so many days old, by default of about 200 kB, half of it in the database."""

    def add(*ages, camera=journal, clip=CLIP, jpeg=LARGE_SNAPSHOT):
        ids = [ingester.add(camera, time.time() - days * DAY, clip=clip) for days in ages]
        snapshots = [camera.add(SnapshotHeader, 0, jpeg, event=id, offset=0, role="best") for id in ids]
        ingester.write(snapshots, camera.name)
        return ids

    return add


@pytest.fixture(autouse=True)
def disk(monkeypatch):
    usage = SimpleNamespace(total=10**12, free=10**11)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    return usage


def remaining(store, **where):
    return [event.id for event in store.events.each(EventFilter(**where))]


def with_clips(store, **where):
    return [event.id for event in store.events.each(EventFilter(**where)) if store.pictures.clip(event)]


def run(store, days=0, *, clock_ahead=0, **limits):
    """One pass, after the recorder has run for so many days, with the clock so many days on."""
    store.limits.set(store.limits.get()._replace(**limits))
    uptime = 0
    policy = Retention(store, lambda: uptime)
    uptime = days * DAY
    policy.apply(time.time() + clock_ahead * DAY)
    return policy


def test_old_events_go_but_stars_stay(store, add):
    starred, _, _, recent = add(19, 9, 1, 0)
    store.events.star(starred, True)
    heard = []
    store.deletions.on_delete = heard.extend
    assert run(store, 31, clock_ahead=29.5).trouble is None
    assert remaining(store) == [starred, recent]
    assert len(heard) == len(list(store.folder.rglob("*.mp4"))) == 2
    [deletion] = store.deletions.recent()
    assert (deletion.reason, deletion.events, deletion.bytes) == ("age", 2, pytest.approx(400_000, rel=0.1))
    assert Ingester(store).archive.receipts.gaps("porch") == {}


def test_a_clock_that_is_ahead_deletes_only_as_fast_as_the_recorder_runs(store, add):
    first = add(0)
    for _ in range(5):
        policy = run(store, 4, clock_ahead=366)
    second = add(0)
    assert remaining(store) == first + second
    assert "stillwatch prune" in policy.trouble
    run(store, 11, clock_ahead=366)
    assert remaining(store) == second


def run_between_stops(store, boots, *, period=1, hours=8):
    """Run for some hours once in each period of days, and hear a camera that has one of these boots each time."""
    start = time.time()
    for index, boot in enumerate(boots, 1):
        clock = SimpleNamespace(reading=0)
        policy = Retention(store, lambda clock=clock: clock.reading)
        for clock.reading in (60, hours * 3600):
            passed = index * period * DAY + clock.reading
            status = {"boot": boot, "uptime": passed - boots.index(boot) * period * DAY}
            store.cameras.save([StoredCamera("porch", start + passed, status)])
            policy.apply(start + passed)
    return policy


def test_nights_for_which_the_host_was_off_count_if_a_camera_stayed_up(store, add):
    add(0)
    store.limits.set(Limits(8 * DAY, None))
    policy = run_between_stops(store, ["first"] * 4 + ["second"] * 6)
    assert (remaining(store), policy.trouble) == ([], None)


@pytest.mark.parametrize(("boots", "period"), [(list("abcdefghijkl"), 1), (["same"] * 3, 40)])
def test_stops_that_nothing_proves_and_long_ones_wait_for_prune(store, add, boots, period):
    ids = add(0)
    store.limits.set(Limits(8 * DAY, None))
    assert "stillwatch prune" in run_between_stops(store, boots, period=period).trouble
    assert remaining(store) == ids


def test_an_event_that_was_dated_too_early_is_kept_for_the_whole_limit(store, add):
    ids = add(35)
    run(store, 29)
    assert remaining(store) == ids


def test_pruning_takes_the_clock_to_be_right_from_then_on(store, add):
    _, older, newer = add(25, 15, 0)
    policy = Retention(store)
    policy.prune(store.limits.get(), time.time() + 10 * DAY)  # the recorder was stopped for ten days
    assert (remaining(store), policy.trouble) == ([older, newer], None)
    run(store, 4, clock_ahead=366)
    assert remaining(store) == [older, newer]
    run(store, 2, clock_ahead=16)
    assert remaining(store) == [newer]


@pytest.mark.parametrize("wanted", [Limits(5 * DAY, None), Limits(None, 1_000_000)])
def test_limits_that_would_delete_much_are_held_until_pruned(store, add, wanted):
    ids = add(*range(20, 0, -2))
    policy = Retention(store)
    policy.propose(wanted, time.time())
    run(store, 6)
    policy.apply(time.time())
    assert with_clips(store) == ids
    assert f"stillwatch prune {wanted.as_options}" in policy.trouble
    assert None in store.limits.get()  # the limit that was lifted is lifted at once
    Retention(store).prune(wanted, time.time())
    policy.apply(time.time())
    assert (store.limits.get(), policy.trouble) == (wanted, None)
    assert len(with_clips(store)) < 5


def test_limits_that_delete_little_are_adopted(store, add):
    add(*range(20, 0, -1))
    Retention(store).propose(wanted := Limits(19.5 * DAY, 10**8), time.time())
    assert store.limits.get() == wanted


def test_the_size_limit_deletes_no_more_than_it_must_and_frees_the_disk(store, add):
    ids = add(*range(29, 0, -1))
    run(store, size=2_000_000)
    assert 1_850_000 < store.used_bytes() <= 2_000_000
    assert remaining(store) == ids[-len(remaining(store)) :]
    assert ids[-1] in with_clips(store)  # old events do not crowd out the newest clips
    assert sum(path.stat().st_size for path in store.folder.rglob("*") if path.suffix in (".db", ".mp4")) <= 2_000_000


def test_the_largest_user_gives_first_and_its_clips_before_its_events(store, add):
    quiet = add(20, 10, 5, jpeg=SNAPSHOT)
    busy = add(*[hours / 24 for hours in range(20, 0, -1)], camera=Journal("road"), jpeg=SNAPSHOT)
    run(store, size=store.used_bytes() - 1_000_000)
    assert with_clips(store, camera="porch") == quiet
    assert (remaining(store, camera="road"), with_clips(store, camera="road")) == (busy, busy[10:])
    first = store.events.get(busy[0])
    assert (first.clip_state, first.clip_start, first.has_snapshot) == ("deleted", None, True)
    assert [(deletion.events, deletion.clips) for deletion in store.deletions.recent()] == [(0, 10)]
    porch, road = store.space.cameras()
    days = [(time.time() - oldest) / DAY for oldest in (porch.oldest_clip, road.oldest_event, road.oldest_clip)]
    assert days == pytest.approx([20, 20 / 24, 10 / 24], abs=0.001)
    assert (road.events, road.clip_bytes) == (20, 10 * len(CLIP))

    run(store, size=store.used_bytes() - 1_100_000)
    porch, road = store.space.cameras()
    assert abs(porch.bytes - road.bytes) <= 2 * len(CLIP)
    assert remaining(store) == quiet + busy


def test_events_that_a_slow_clock_misdates_do_not_make_room_first(store, add):
    earlier = add(0.3, 0.2, 0.1, jpeg=SNAPSHOT)
    run(store, 0.1)
    today = add(35, jpeg=SNAPSHOT)
    run(store, size=store.used_bytes() - 1000)
    assert with_clips(store) == today + earlier[1:]


def test_small_events_that_share_pages_are_deleted_evenly(store, ingester):
    cameras = [Journal(f"camera-{number}") for number in range(8)]
    empty = store.used_bytes()
    for age in range(40, 0, -1):
        for camera in cameras:
            ingester.add(camera, time.time() - age, seconds=1)
    run(store, size=(store.used_bytes() + empty) // 2)
    assert {usage.events for usage in store.space.cameras()} <= set(range(15, 22))


def test_stars_do_not_count_against_their_camera(store, add):
    for id in add(9, 8, 7, 6, 5):
        store.events.star(id, True)
    recent = add(1)
    add(4, 3, 2, camera=Journal("road"))
    run(store, size=store.used_bytes() - 150_000)
    assert with_clips(store, camera="porch", starred=False) == recent


def test_stars_beyond_the_limit_are_kept_and_reported(store, add):
    ids = add(3, 2, 1)
    for id in ids:
        store.events.star(id, True)
    assert "--keep-size" in run(store, size=300_000).trouble
    assert with_clips(store) == ids


def test_on_a_nearly_full_disk_new_recordings_replace_old_ones_and_no_more(store, add, disk, monkeypatch):
    monkeypatch.setattr(retention, "MIN_ROOM", 0)
    old, disk.free = add(*range(20, 10, -1)), 10**8
    policy = run(store, age=None, size=None)
    assert with_clips(store) == old
    size, new = store.used_bytes(), add(3, 2, 1)
    policy.apply(time.time())
    assert with_clips(store) in (old[6:] + new, old[7:] + new)
    assert store.used_bytes() <= size
    assert "nearly full" in policy.trouble
    disk.free = 10**10
    policy.apply(time.time())
    assert policy.trouble is None


def test_on_a_disk_that_something_else_has_filled_room_to_record_is_made_once(store, add, disk, monkeypatch):
    monkeypatch.setattr(retention, "MIN_ROOM", 0)
    monkeypatch.setattr(retention, "WORKING_ROOM", 250_000)
    monkeypatch.setattr(store.database, "shrink", Mock(side_effect=StorageError("the disk is full")))
    ids, disk.free, policy = add(*range(20, 10, -1)), 0, Retention(store)
    for _ in range(2):
        with pytest.raises(StorageError):
            policy.apply(time.time())
    assert with_clips(store) == ids[3:]


def test_the_clip_of_an_event_that_has_gone_is_not_kept_when_it_comes(store, ingester, journal):
    id, records = journal.event(time.time() - 40 * DAY, clip=CLIP)
    ingester.write(records[:-2] + records[-1:])
    run(store, 31)
    ingester.write(records)
    assert (store.events.get(id), list(store.folder.rglob("*.mp4"))) == (None, [])


def test_pictures_whose_event_never_came_go_first_or_after_a_week(store, ingester, journal, add):
    def add_picture(id):
        ingester.write([journal.add(SnapshotHeader, 0, LARGE_SNAPSHOT, event=id, offset=0, role="best")])

    ids, size = add(2, 1), store.used_bytes()
    add_picture("nobody-1")
    run(store, 1)
    assert store.used_bytes() > size + 90_000
    run(store, 7)
    assert store.used_bytes() == size
    add_picture("nobody-2")
    run(store, 1, size=size + 10_000)
    assert with_clips(store) == ids
