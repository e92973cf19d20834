"""`stillwatch backup`, `restore` and `prune`."""

import shutil
import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from stillwatch.errors import StillwatchError
from stillwatch_host import serving
from stillwatch_host.store import Limits, Store, backup
from stillwatch_host.store.eviction import DAY
from tests.host.cameras import Ingester
from tests.host.store.visits import FRAGMENTS
from tests.rigs.paths import FIXTURES

CLIP = FRAGMENTS[0]
KILLED_AT_A_CLIP = """
import os, pathlib, signal, sys
from stillwatch_host.store.backup import back_up
sys.addaudithook(lambda event, _: event == "shutil.copyfile" and os.kill(os.getpid(), signal.SIGKILL))
back_up(*map(pathlib.Path, sys.argv[1:]), int)
"""


def clips(folder):
    with Store(folder) as store:
        return {event.id: store.pictures.clip(event).read_bytes() for event in store.events.each()}


def test_a_backup_leaves_the_cache_out(run, data, ingester, journal, tmp_path):
    ingester.add(journal, clip=CLIP)
    (data / "cache").mkdir()
    (data / "cache/summary.mp4").write_bytes(CLIP)
    run("backup", tmp_path / "copy")
    assert {"clips", "cache"} & {path.name for path in (tmp_path / "copy").iterdir()} == {"clips"}


def test_a_backup_made_while_recording_is_whole(run, data, ingester, journal, tmp_path, monkeypatch):
    monkeypatch.setattr(backup, "_PAGES_AT_ONCE", 1)
    ids, stopping = [ingester.add(journal, clip=CLIP)], threading.Event()

    def record():
        while not stopping.is_set():
            ids.append(ingester.add(journal, clip=CLIP))

    (recorder := threading.Thread(target=record)).start()
    try:
        run("backup", tmp_path / "copy")
    finally:
        stopping.set()
        recorder.join()
    copied = clips(tmp_path / "copy")
    assert 0 < len(copied) < len(ids)
    assert copied == dict.fromkeys(ids[: len(copied)], CLIP)
    assert not [path for path in (tmp_path / "copy", *tmp_path.glob("copy/**/*.*")) if path.stat().st_mode & 0o077]


def test_a_backup_that_was_killed_is_in_sight_cannot_be_restored_and_can_be_made_again(
    run, data, ingester, journal, tmp_path
):
    id, copy = ingester.add(journal, clip=CLIP), tmp_path / "copy"
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_CLIP, data, copy], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert sorted(tmp_path.iterdir()) == [copy, data]
    with pytest.raises(StillwatchError, match="is not a backup"):
        run("restore", copy)
    run("backup", copy)
    assert clips(copy) == {id: CLIP}


def test_an_empty_folder_is_filled_in_place_as_it_may_be_another_disk(run, store, tmp_path):
    (tmp_path / "disk/lost+found").mkdir(parents=True)
    (tmp_path / "link").symlink_to("disk")
    run("backup", tmp_path / "link")
    assert sorted(path.name for path in (tmp_path / "disk").iterdir()) == ["lost+found", "stillwatch.db"]


def test_a_restore_brings_back_everything_and_deletes_nothing(run, data, journal, tmp_path):
    (data / "broker").mkdir()
    (data / "broker/setup.json").write_text("keys")
    with Store(data) as store:
        first = Ingester(store).add(journal, clip=CLIP)
        store.limits.set(Limits(None, None))
        run("backup", tmp_path / "copy")
        store.deletions.delete(first)
        second = Ingester(store).add(journal, clip=CLIP)
    (data / "broker/setup.json").write_text("other keys")
    run("restore", tmp_path / "copy")
    [aside] = data.glob("replaced-*")
    assert (clips(data), clips(aside)) == ({first: CLIP}, {second: CLIP})
    assert (data / "broker/setup.json").read_text() == "keys"
    with Store(data) as store:
        assert store.limits.get() == Limits(None, None)
    run("backup", tmp_path / "second copy")
    assert sorted(path.name for path in (tmp_path / "second copy").iterdir()) == ["broker", "clips", "stillwatch.db"]


def test_the_first_releases_folder_is_restored_and_left_as_it_was(run, data, tmp_path):
    old = shutil.copytree(FIXTURES / "recordings-1", tmp_path / "old")
    (data / "stillwatch.db").write_bytes(b"")
    run("restore", old)
    assert "first-1" in run("events").stdout
    assert (old / "stillwatch.db").read_bytes() == (FIXTURES / "recordings-1/stillwatch.db").read_bytes()


def test_mistakes_are_named_and_change_nothing(run, data, tmp_path, monkeypatch):
    run("backup", good := tmp_path / "good")
    damaged = shutil.copytree(good, tmp_path / "damaged")
    with (damaged / "stillwatch.db").open("r+b") as file:
        file.seek(-3 * 4096, 2)
        file.write(b"\xff" * 4096)
    before = sorted(tmp_path.rglob("*"))
    for arguments, cause in {
        ("backup", good): "name a new folder",
        ("backup", data / "inside"): "name a folder outside it",
        ("backup", tmp_path / "no/where"): "there is no folder",
        ("restore", tmp_path): "is not a backup",
        ("restore", data): "is within",
        ("restore", damaged): "is damaged|malformed",
    }.items():
        with pytest.raises(StillwatchError, match=cause):
            run(*arguments)
    with serving.lock_data_folder(data), pytest.raises(StillwatchError, match="another Stillwatch is recording"):
        run("restore", good)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    with pytest.raises(StillwatchError, match="has 1kB free"):
        run("backup", tmp_path / "full")
    assert sorted(tmp_path.rglob("*")) == before


def test_prune_says_what_would_go_and_needs_a_yes(run, store, ingester, journal):
    ids = [ingester.add(journal, time.time() - days * DAY) for days in (9, 8, 1)]
    with pytest.raises(StillwatchError, match="add --yes"):
        run("prune", "--keep", "1w")
    assert (len(list(store.events.each())), store.limits.get().age) == (3, 30 * DAY)
    assert "2 events" in run("prune", "--keep", "1w", "--yes").stdout
    assert ([event.id for event in store.events.each()], store.limits.get()) == (ids[2:], Limits(7 * DAY, 10**10))
    run("prune", "--keep", "6 months", "--keep-size", "unlimited")
    assert store.limits.get() == Limits(180 * DAY, None)
