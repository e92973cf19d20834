import errno
import os
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stillwatch.errors import StorageError
from stillwatch.protocol.commands import RESEND_BATCH
from stillwatch.protocol.records import Record
from stillwatch.settings.schema import JournalSettings
from stillwatch_edge.journal import ERASED, Journal
from stillwatch_edge.journal.journal import MAX_WAITING
from tests.rigs.paths import FIXTURES
from tests.rigs.waiting import wait_until

SMALL = JournalSettings(events="64 kB", snapshots="64 kB", clips="64 kB")


def payload(number, size=100):
    return b"%d;" % number + b"\xf5SWJ" * (size // 4)  # full of what marks the start of an entry


def fill(journal, count, lane="events", size=100):
    for _ in range(count):
        journal.append(lane, lambda number: payload(number, size))
    return journal


def spans(journal):
    return {(span.epoch, span.lane): (span.first, span.last) for span in journal.held()}


def read_all(journal, epoch, lane="events"):
    found, (_, last), through = {}, spans(journal)[epoch, lane], 0
    while through < last:
        batch, through = journal.read(epoch, lane, through + 1, last)
        assert len(batch) <= RESEND_BATCH
        found |= batch
    return found


@pytest.fixture
def open_journal(tmp_path, cleanup):
    def open_journal(epoch, budgets=None):
        journal = Journal(tmp_path, epoch, budgets or JournalSettings())
        cleanup.callback(journal.close)
        return journal

    return open_journal


def test_each_epoch_and_lane_counts_from_one_and_outlives_a_restart(open_journal):
    fill(fill(open_journal("a"), 450), 2, "clips").close()
    journal = fill(open_journal("b"), 3)

    assert spans(journal) == {("b", "events"): (1, 3), ("a", "events"): (1, 450), ("a", "clips"): (1, 2)}
    assert read_all(journal, "a") == {number: payload(number) for number in range(1, 451)}
    assert journal.troubles == []


def test_records_that_are_not_yet_made_are_not_called_missing(open_journal):
    assert fill(open_journal("a"), 2).read("a", "events", 2, 9) == ({2: payload(2)}, 2)


def test_a_full_lane_drops_its_own_oldest_and_no_others(open_journal, tmp_path):
    journal = fill(fill(open_journal("a", SMALL), 10), 300, "clips", 1000)
    journal.close()

    first, last = spans(journal)["a", "clips"]
    assert sorted(read_all(journal, "a", "clips")) == list(range(first, 301))
    assert 48_000 < sum(path.stat().st_size for path in tmp_path.glob("journal/clips/*")) <= 64_000
    assert (last, spans(journal)["a", "events"]) == (300, (1, 10))
    assert "full and drops clips" in journal.troubles[0]


def test_an_epoch_that_was_dropped_whole_is_still_listed(open_journal):
    fill(open_journal("a", SMALL), 200).close()
    fill(open_journal("b", SMALL), 1000).close()

    assert spans(open_journal("c", SMALL))["a", "events"] == (201, 200)


def test_dropping_what_a_recorder_has_is_no_trouble(open_journal):
    fill(open_journal("a", SMALL), 400).close()
    journal = open_journal("b", SMALL)
    assert not journal.confirmed
    journal.confirm(journal.held())
    assert journal.confirmed
    fill(journal, 300).close()

    assert spans(journal)["a", "events"][0] > 1
    assert journal.troubles == []


@settings(max_examples=40)
@given(kept=st.integers(0, 3000), tail=st.sampled_from([b"", b"\0" * 500, b"\xf5SWJ" + b"\xff" * 30]))
def test_a_power_cut_loses_only_the_tail(kept, tail):
    with tempfile.TemporaryDirectory() as folder:
        fill(Journal(Path(folder), "a", JournalSettings()), 20).close()
        [sealed] = Path(folder).glob("journal/events/*")
        content = sealed.read_bytes()[:kept]
        sealed.rename(sealed.with_name("00000001-a-1.open")).write_bytes(content + tail)
        whole = {number: payload(number) for number in range(1, 21) if payload(number) in content + tail}

        journal = fill(Journal(Path(folder), "b", JournalSettings()), 1)
        journal.close()
        assert journal.read("a", "events", 1, 20)[0] == whole
        assert spans(journal).get(("a", "events"), (1, 0)) == (1, len(whole))


@settings(max_examples=40)
@given(place=st.integers(0, 2400), damage=st.binary(min_size=1, max_size=60))
def test_damage_costs_only_the_records_that_it_touches(place, damage):
    with tempfile.TemporaryDirectory() as folder:
        fill(Journal(Path(folder), "a", JournalSettings()), 20).close()
        [sealed] = Path(folder).glob("journal/events/*")
        with sealed.open("r+b") as file:
            file.seek(place)
            file.write(damage)

        journal = Journal(Path(folder), "b", JournalSettings())
        journal.close()
        found = read_all(journal, "a")
        assert len(found) >= 18
        assert found == {number: payload(number) for number in found}
        assert bool(journal.troubles) == (len(found) < 20)


def test_records_wait_out_a_full_disk_that_tore_one_of_them(open_journal, monkeypatch):
    room, write = [250], os.write

    def write_until_full(file, data):
        if b"\xf5SWJ" not in data and room[0]:
            return write(file, data)
        if not room[0]:
            raise OSError(errno.ENOSPC, "No space left on device")
        written = write(file, data[: room[0]])
        room[0] -= written
        return written

    monkeypatch.setattr("stillwatch_edge.journal.segment.os", SimpleNamespace(**vars(os) | {"write": write_until_full}))
    journal = fill(open_journal("a"), 5)
    assert "No space left" in wait_until(lambda: journal.troubles)[0]
    assert len(read_all(journal, "a")) == 5

    room[0] = 10**6
    wait_until(lambda: not journal.troubles)
    journal.close()
    assert read_all(open_journal("b"), "a") == {number: payload(number) for number in range(1, 6)}


def test_memory_is_bounded_while_the_disk_fails(open_journal, tmp_path):
    (tmp_path / "journal").touch()
    journal = fill(open_journal("a"), 100, size=MAX_WAITING // 50)

    assert spans(journal)["a", "events"] == (52, 100)
    assert any("oldest are dropped" in trouble for trouble in journal.troubles)


def test_pictures_leave_the_last_of_the_disk_to_events(open_journal, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=50_000_000))
    journal = fill(fill(open_journal("a"), 3, "clips"), 3)
    assert "too full for pictures" in wait_until(lambda: journal.troubles)[0]
    journal.close()

    assert spans(open_journal("b")) == {("a", "events"): (1, 3)}


def test_two_cameras_cannot_share_a_state_folder(open_journal):
    open_journal("a")

    with pytest.raises(StorageError, match="another camera is running"):
        open_journal("b")


def test_a_newer_format_is_refused_and_stray_files_are_left_alone(open_journal, tmp_path):
    fill(open_journal("a"), 1).close()
    (tmp_path / "journal/events/notes.txt").write_text("mine")
    fill(open_journal("b", SMALL), 1000).close()
    assert (tmp_path / "journal/events/notes.txt").read_text() == "mine"

    (tmp_path / "journal/format").write_text("2\n")
    with pytest.raises(StorageError, match="newer Stillwatch"):
        open_journal("c")


def test_a_journal_of_this_version_can_be_read(open_journal, tmp_path):
    shutil.copytree(FIXTURES / "state-1/journal", tmp_path / "journal")

    journal = open_journal("a")
    headers = [
        Record.decode(data).header for epoch, lane in spans(journal) for data in read_all(journal, epoch, lane).values()
    ]
    assert len(headers) == sum(last for _, last in spans(journal).values())
    assert {header.kind for header in headers} == {"event", "mask", "snapshot", "clip"}
    assert [header.event.ending for header in headers if header.kind == "event"][-1] == "quiet"


def everything(journal):
    return {(*stream, number): data for stream in spans(journal) for number, data in read_all(journal, *stream).items()}


def test_a_journal_with_an_erased_event_can_be_read(open_journal, tmp_path):
    shutil.copytree(FIXTURES / "state-2/journal", tmp_path / "journal")

    journal = open_journal("a")
    payloads = list(everything(journal).values())
    records = [Record.decode(data) for data in payloads if data != ERASED]
    assert len(records) < len(payloads) == sum(last for _, last in spans(journal).values())
    assert {record.header.kind for record in records} == {"event", "state", "crossing", "mask", "snapshot", "clip"}
    assert len({record.event_id for record in records}) == 1


def test_erasing_leaves_every_number_and_nothing_of_the_event(open_journal, tmp_path):
    shutil.copytree(FIXTURES / "state-1/journal", tmp_path / "journal")
    journal = open_journal("a")
    before = everything(journal)
    doomed = Record.decode(next(iter(before.values()))).event_id

    journal.erase(["53add90a2006-99"])
    assert everything(journal) == before
    journal.erase([doomed])
    journal.close()
    gone = {place: data for place, data in before.items() if Record.decode(data).event_id == doomed}
    assert everything(open_journal("b")) == before | dict.fromkeys(gone, ERASED)
    on_disk = b"".join(path.read_bytes() for path in tmp_path.glob("journal/*/*"))
    assert not any(data[len(data) // 2 :] in on_disk for data in gone.values())


def test_a_record_that_is_not_urgent_reaches_the_disk_all_the_same(open_journal, tmp_path):
    journal = fill(open_journal("a"), 1, "clips")
    wait_until(lambda: list(tmp_path.glob("journal/clips/*")))
    journal.append("clips", lambda number: b"a later piece", urgent=False)
    wait_until(lambda: b"a later piece" in next(tmp_path.glob("journal/clips/*")).read_bytes())
