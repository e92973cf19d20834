"""Records are stored exactly once, in any order of arrival, with corrected times."""

import shutil
import time
from dataclasses import replace
from random import Random

import pytest

from stillwatch.errors import StorageError
from stillwatch.protocol.records import EventHeader, MaskHeader, SnapshotHeader
from stillwatch_host.store import EventFilter, Store, clocks
from stillwatch_host.store.receipts import MAX_GAPS, MAX_STREAMS, Stream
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


def test_any_number_of_complete_epochs_is_no_obstacle(store, ingester, journal):
    for number in range(MAX_STREAMS + 5):
        ingester.archive.receipts.announce(Stream("porch", f"old-{number}", "events"), 0)
    assert store.events.get(ingester.add(journal))


class TestClocks:
    WRONG = pytest.mark.parametrize(
        "error", [-time.time() + 5000, -3600, 45, 86_400 * 400], ids=["1970", "slow", "fast", "2028"]
    )

    @staticmethod
    def send_status(ingester, journal, *sent_and_heard):
        for sent, heard in sent_and_heard:
            ingester.archive.clocks.observe_status(journal.name, journal.status(sent), heard)
        ingester.archive.correct_times()

    @WRONG
    @pytest.mark.parametrize("status_first", [True, False])
    def test_an_event_is_filed_by_our_clock(self, store, ingester, error, status_first):
        journal, now = Journal(clock_error=error), time.time()
        if status_first:
            self.send_status(ingester, journal, (now, now))
        id = ingester.add(journal, now - 500, zones=["gate"])
        self.send_status(ingester, journal, (now + 5, now + 5))
        [event] = store.events.each(EventFilter(zone="gate", since=now - 500.1, until=now - 499.9))
        assert (event.id, event.started) == (id, pytest.approx(now - 500, abs=0.1))

    def test_a_clock_that_is_nearly_right_is_believed(self, store, ingester):
        journal, now = Journal(clock_error=1), time.time()
        self.send_status(ingester, journal, (now - 5, now - 5), (now, now))
        assert store.events.get(ingester.add(journal, now - 9)).started == pytest.approx(now - 8, abs=0.001)

    def test_statuses_that_were_held_up_do_no_lasting_harm(self, store, ingester, journal):
        now = time.time()
        self.send_status(ingester, journal, (now - 20, now), (now - 19.9, now), (now - 15, now))
        id = ingester.add(journal, now - 30)
        self.send_status(ingester, journal, (now, now))
        assert store.events.get(id).started == pytest.approx(now - 30, abs=0.001)
        self.send_status(ingester, journal, (now + 5, now + 5), (now + 10, now + 25))
        assert store.events.get(ingester.add(journal, now)).started == pytest.approx(now, abs=0.001)

    @pytest.mark.parametrize("our_error", [-time.time() + 5000, -7200], ids=["1970", "as at shutdown"])
    def test_our_own_clock_may_be_set_after_we_start(self, store, ingester, journal, monkeypatch, our_error):
        now = time.time()
        with monkeypatch.context() as unset:
            unset.setattr(time, "time", lambda: now + our_error)
            self.send_status(ingester, journal, *((now - ago, now - ago + our_error) for ago in (20, 15)))
            id = ingester.add(journal, now - 30)
            ingester.archive.correct_times()
        self.send_status(ingester, journal, (now - 5, now - 5), (now, now))
        assert store.events.get(id).started == pytest.approx(now - 30, abs=0.001)

    def test_once_our_clock_has_settled_a_camera_that_sleeps_moves_no_past_event(self, store, ingester, journal):
        uptime = 0
        ingester.archive.clocks = clocks.Clocks(store.database, lambda: uptime)
        uptime += clocks.SETTLE_SECONDS
        now = time.time()
        before = ingester.add(journal, now - 900)
        self.send_status(ingester, journal, (now - 800, now - 800), (now - 795, now - 795))
        journal.booted += 600  # its monotonic clock stood still for so long
        self.send_status(ingester, journal, (now - 15, now - 15), (now - 10, now - 10))
        after = ingester.add(journal, now - 5)
        assert [store.events.get(id).started - now for id in (before, after)] == pytest.approx([-900, -5], abs=0.001)

    @pytest.mark.parametrize("offset", [-3e9, 3e9])
    def test_an_absurd_uptime_puts_no_event_in_the_future_or_before_1970(self, store, ingester, journal, offset):
        self.send_status(ingester, journal, (time.time(), time.time()))
        journal.booted -= offset
        assert 0 <= store.events.get(ingester.add(journal)).started < time.time() + 5

    def test_what_was_learnt_of_a_boot_outlasts_the_recorder(self, store, ingester):
        journal, now = Journal(clock_error=-7200), time.time()
        self.send_status(ingester, journal, (now - 600, now - 600))
        assert store.events.get(Ingester(store).add(journal, now - 500)).started == pytest.approx(now - 500, abs=0.1)

    def test_a_boot_that_we_never_heard_is_dated_by_its_clock_once_set(self, store, ingester):
        journal, now = Journal(clock_error=5000 - time.time()), time.time()
        early = ingester.add(journal, now - 900)
        journal.clock_error = 0
        ingester.add(journal, now - 300)
        ingester.archive.correct_times()
        assert store.events.get(early).started == pytest.approx(now - 900, abs=0.1)

    def test_with_no_usable_clock_events_keep_their_spacing_and_escape_1970(self, store, ingester):
        journal, now = Journal(clock_error=5000 - time.time()), time.time()
        ids = [ingester.add(journal, now - 900), ingester.add(journal, now - 600)]
        ingester.archive.correct_times()
        first, second = (store.events.get(id).started for id in ids)
        assert second - first == pytest.approx(300, abs=0.01)
        assert now <= second <= time.time()
