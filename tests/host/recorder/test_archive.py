"""Records are stored exactly once, in any order of arrival."""

import shutil
import time
from dataclasses import replace
from random import Random

import pytest

from stillwatch.errors import StorageError
from stillwatch.protocol.records import EventHeader, MaskHeader, SnapshotHeader
from stillwatch_host.store import EventFilter, Store
from stillwatch_host.store.receipts import MAX_GAPS, MAX_STREAMS
from tests.host.cameras import MASK, SNAPSHOT, Ingester, Journal, picture

VIDEO = b"\0\0\0\x18ftypisom" + Random(0).randbytes(200_000)


def contents(store):
    return {
        event.id: (
            replace(event, key=0),
            store.pictures.masks(event),
            store.pictures.snapshot(event),
            (clip := store.pictures.clip(event)) and clip.read_bytes(),
            list(store.tracks.of(event) or ()),
            [other.id for other in store.events.each(EventFilter(zone="gate"))],
        )
        for event in store.events.each()
    }


@pytest.mark.parametrize("seed", range(8))
def test_order_repeats_and_restarts_make_no_difference(store, ingester, journal, tmp_path, empty_data, seed):
    now = time.time()
    records = journal.event(now - 90, seconds=4, zones=["gate"], snapshot=True, clip=VIDEO)[1] + journal.notice("light")
    records += journal.event(now - 60, seconds=3, ended=False)[1]
    ingester.write(records)
    random = Random(seed)
    jumbled = random.sample(records * 2, len(records) * 2)
    with Store(shutil.copytree(empty_data, tmp_path / "other")) as other:
        for start in range(0, len(jumbled), 5):
            Ingester(other).write(jumbled[start : start + 5])
        assert len(contents(store)) == 3
        assert contents(other) == contents(store)


def test_a_deleted_event_stays_deleted(store, ingester, journal):
    id, records = journal.event(seconds=3, snapshot=True, clip=VIDEO)
    ingester.write(records[:3])
    assert store.deletions.delete(id)
    Ingester(store).write(records)
    assert list(store.events.each()) == []
    assert list(store.folder.rglob("*.mp4")) == []
    assert Ingester(store).archive.receipts.gaps("porch") == {}
    assert [(deletion.reason, deletion.events) for deletion in store.deletions.recent()] == [("user", 1)]


def test_a_mark_and_a_star_outlast_later_records(store, ingester, journal):
    id, records = journal.event()
    ingester.write(records[:1])
    store.events.mark(id, "real")
    store.events.star(id, True)
    ingester.write(records)
    event = store.events.get(id)
    assert (event.ending, event.mark, event.starred) == ("quiet", "real", True)


def test_the_real_end_replaces_a_presumed_one(store, ingester, journal):
    id, records = journal.event(seconds=3)
    ingester.write(records[:3])
    ingester.archive.interrupt(lambda event: True)
    ingester.write(records[:4])
    assert store.events.get(id).ending == "interrupted"
    ingester.write(records)
    assert (store.events.get(id).ending, store.events.get(id).duration) == ("quiet", 3)


def test_a_camera_that_lost_its_tail_does_not_shorten_the_event(store, ingester, journal):
    id, records = journal.event(seconds=4, ended=False)
    journal.restart()
    end = records[0].header.event.model_copy(update={"phase": "end", "ending": "interrupted"})
    ingester.write([*records, journal.add(EventHeader, time.time() - 4, event=end)])
    assert (store.events.get(id).ending, store.events.get(id).duration) == ("interrupted", 3)


def test_one_camera_cannot_write_to_anothers_event(store, ingester, journal):
    id, intruder = ingester.add(journal), Journal("yard")
    before = contents(store)
    ingester.write([intruder.add(SnapshotHeader, time.time(), SNAPSHOT, event=id, offset=0, role="best")], "yard")
    ingester.write(journal.event()[1][:1], "yard")
    assert contents(store) == before
    assert [(refusal.camera, refusal.messages) for refusal in ingester.refusals.all()] == [("yard", 2)]


@pytest.mark.parametrize(
    "body",
    [MASK[:8] + b"<script>", MASK[:-20], MASK[:60] + b"?" + MASK[61:], picture("PNG", (5000, 5000))],
    ids=["signature only", "cut short", "damaged", "a bomb"],
)
def test_a_corrupt_picture_is_counted_and_reported_lost(store, ingester, journal, body):
    id = ingester.add(journal)
    ingester.write([journal.add(MaskHeader, time.time(), body, event=id, offset=1)])
    assert [mask.data for mask in store.pictures.masks(store.events.get(id))] == [MASK, MASK]
    assert [refusal.reason for refusal in ingester.refusals.all()] == ["picture"]
    assert [loss.records for loss in store.cameras.losses()] == [1]


@pytest.mark.parametrize(
    ("video", "sha256"), [(VIDEO, "0" * 64), (b"#EXTM3U\n" * 10, None)], ids=["checksum", "not MP4"]
)
def test_a_corrupt_clip_leaves_nothing_behind(store, ingester, journal, video, sha256):
    id, size = ingester.add(journal), store.used_bytes()
    ingester.write(journal.clip(id, video, sha256=sha256))
    assert store.events.get(id).clip_start is None
    assert not [path for path in (store.folder / "clips").rglob("*") if path.is_file()]
    assert store.used_bytes() < size + 20_000
    assert [loss.lane for loss in store.cameras.losses()] == ["clips"]


def test_a_failed_write_takes_its_receipts_with_it(store, ingester, journal):
    id, records = journal.event(clip=VIDEO)
    (store.folder / "clips").write_text("in the way")
    with pytest.raises(StorageError, match="cannot write"):
        ingester.write(records)
    assert store.events.get(id) is None
    assert sorted(ingester.archive.receipts.gaps("porch").values()) == [((1, 4),), ((1, 5),)]
    (store.folder / "clips").unlink()
    ingester.write(records)
    assert store.pictures.clip(store.events.get(id)).read_bytes() == VIDEO


def test_gaps_are_bounded_and_can_still_be_filled(ingester, journal):
    records = [record for _ in range(2 * MAX_GAPS + 10) for record in journal.notice("light")]
    ingester.write(records[::2])
    assert ingester.archive.recorded == MAX_GAPS
    ingester.write(records)
    assert ingester.archive.recorded == len(records)


def test_incomplete_epochs_are_bounded(ingester, journal):
    records = []
    for _ in range(MAX_STREAMS + 5):
        journal.restart()
        records += (journal.notice("light") + journal.notice("light"))[1:]
    ingester.write(records)
    assert len(ingester.archive.receipts.gaps("porch")) == MAX_STREAMS
    assert [refusal.messages for refusal in ingester.refusals.all()] == [5]


def test_any_number_of_complete_epochs_is_no_obstacle(store, ingester, journal, monkeypatch):
    monkeypatch.setattr("stillwatch_host.store.receipts.MAX_STREAMS", 3)
    for _ in range(5):
        ingester.write(journal.notice("light"))
        journal.restart()
    assert store.events.get(ingester.add(journal))
