"""Clips grow as their pieces come, and the folder is reconciled with the database."""

import shutil
import time
from itertools import accumulate
from random import Random

import pytest

from stillwatch.errors import StorageError
from stillwatch_host.store import Limits, Store
from stillwatch_host.store.eviction import DAY
from stillwatch_host.store.reconcile import reconcile
from stillwatch_host.store.retention import Retention
from tests.host.cameras import Ingester, Journal
from tests.host.store.visits import FRAGMENTS, growing_clip

PREFIXES = list(accumulate(FRAGMENTS))
WHOLE = PREFIXES[-1]


def clip(store, id):
    event = store.events.get(id)
    content = (path := store.pictures.clip(event)) and path.read_bytes()
    assert event.clip_bytes == len(content or b"")
    return event.clip_state, content


def test_a_clip_plays_as_far_as_its_last_whole_fragment(store, ingester, journal):
    id = ingester.add(journal, ended=False)
    first, second, third, end = growing_clip(journal, id)
    for pieces, expected in [
        (first[:1], (None, None)),
        (first[1:] + second[:1], ("partial", PREFIXES[0])),
        (third, ("partial", PREFIXES[0])),
        (second[1:], ("partial", WHOLE)),
        (end, ("whole", WHOLE)),
    ]:
        Ingester(store).write(pieces)
        assert clip(store, id) == expected


@pytest.mark.parametrize("seed", range(6))
def test_pieces_may_come_in_any_order(store, ingester, journal, seed):
    id = ingester.add(journal)
    pieces = [piece for group in growing_clip(journal, id) for piece in group]
    for piece in Random(seed).sample(pieces, len(pieces)):
        ingester.write([piece])
        assert clip(store, id)[1] in (None, *PREFIXES)
    assert clip(store, id) == ("whole", WHOLE)


def test_what_a_failed_transaction_appended_does_no_harm(store, ingester, journal):
    id = ingester.add(journal)
    first, second, third, end = growing_clip(journal, id)
    ingester.write(first)
    with store.pictures.clip(store.events.get(id)).open("ab") as file:
        file.write(bytes(300_000))
    ingester.write(second + third + end)
    assert clip(store, id) == ("whole", WHOLE)


def test_a_wrong_checksum_is_reported_and_what_played_is_kept(store, ingester, journal):
    id = ingester.add(journal)
    for group in growing_clip(journal, id, sha256="0" * 64):
        ingester.write(group)
    assert clip(store, id) == ("partial", WHOLE)
    assert [loss.lane for loss in store.cameras.losses()] == ["clips"]


def test_an_older_database_never_plays_another_events_clip(data, tmp_path):
    porch, yard = Journal("porch"), Journal("yard")
    with Store(data) as store:
        first = Ingester(store).add(porch, clip=FRAGMENTS[0] + b"porch")
    shutil.copy(data / "stillwatch.db", tmp_path)
    with Store(data) as store:
        store.deletions.delete(first)
        Ingester(store).add(yard, clip=FRAGMENTS[0] + b"yard")
    shutil.copy(tmp_path / "stillwatch.db", data)
    with Store(data) as store:
        reconcile(store.database, bool)
        assert clip(store, first) == ("missing", None)
        assert store.space.stray_bytes() == len(FRAGMENTS[0] + b"yard")


def test_clips_that_come_back_play_again(store, ingester, journal, tmp_path):
    id = ingester.add(journal, clip=WHOLE)
    (store.folder / "clips").rename(tmp_path / "unmounted")
    reconcile(store.database, bool)
    assert (clip(store, id), store.space.cameras()[0].clip_bytes) == (("missing", None), 0)
    (tmp_path / "unmounted").rename(store.folder / "clips")
    reconcile(store.database, bool)
    assert (clip(store, id), store.space.stray_bytes()) == (("whole", WHOLE), 0)


class TestAfterStartingAfresh:
    @pytest.fixture
    def records(self, data, journal):
        records = [journal.event(clip=WHOLE)[1] for _ in range(10)]
        with Store(data) as store:
            Ingester(store).write([record for event in records for record in event])
        (data / "stillwatch.db").unlink()
        return records

    @pytest.fixture
    def store(self, data, records, cleanup):
        (data / "clips" / "my own.mp4").write_bytes(b"not ours")
        store = cleanup.enter_context(Store(data, create=True))
        reconcile(store.database, bool)
        return store

    @staticmethod
    def files(store):
        return len(list(store.folder.glob("clips/*/*.mp4")))

    def test_the_old_clips_are_counted_and_go_at_the_age_limit(self, store, records):
        assert store.space.stray_bytes() == 10 * len(WHOLE)
        Ingester(store).write(records[0])  # the camera still had this one
        uptime = 0
        policy = Retention(store, lambda: uptime)
        policy.apply(time.time())
        assert self.files(store) == 10
        uptime = 31 * DAY
        policy.apply(time.time())
        assert clip(store, records[0][0].event_id) == ("whole", WHOLE)
        assert (self.files(store), store.space.stray_bytes()) == (1, 0)
        assert (store.folder / "clips" / "my own.mp4").exists()

    def test_they_make_room_first_but_not_all_at_once(self, store, journal):
        id, policy = Ingester(store).add(journal, clip=WHOLE), Retention(store)
        store.limits.set(Limits(None, store.used_bytes() - 1000))
        policy.apply(time.time())
        assert self.files(store) == 10
        store.limits.set(small := Limits(None, store.used_bytes() - 5 * len(WHOLE)))
        policy.apply(time.time())
        assert (self.files(store), "belong to no event" in policy.trouble) == (10, True)
        policy.prune(small, time.time())
        assert (self.files(store), policy.trouble, clip(store, id)) == (5, None, ("whole", WHOLE))


def test_an_empty_database_is_not_taken_for_a_new_one(data):
    (data / "stillwatch.db").write_bytes(b"")
    (data / "stillwatch.db-wal").write_bytes(b"the newest events")
    with pytest.raises(StorageError, match=r"is empty.*stillwatch restore"):
        Store(data, create=True)
    (data / "stillwatch.db").unlink()
    Store(data, create=True).close()
    assert (data / "stillwatch.db-wal.old").read_bytes() == b"the newest events"
