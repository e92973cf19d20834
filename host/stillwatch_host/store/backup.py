"""Copying a data folder while it is recorded into. A backup is itself a data folder.

Nothing here reads the tables, so a folder of any release is copied as it is, without being migrated.
"""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from stillwatch.errors import StorageError
from stillwatch.system.files import FolderLock
from stillwatch_host.quantities import format_size
from stillwatch_host.store.database import BUSY_TIMEOUT, FILE_NAME, check_present, explaining_errors

Progress = Callable[[int], object]
"""Called with each number of bytes that has been copied."""
CACHE_FOLDER = "cache"
"""In the data folder, for what can be made again."""
_REPLACED, _RESTORING = "replaced-", ".restoring"
_UNFINISHED = f"{FILE_NAME}.unfinished"  # the database's name until all else is copied
_FSCK_FOLDER = "lost+found"  # even an empty disk has it
_PAGES_AT_ONCE = 4096


def size_of(folder: Path) -> int:
    """About how many bytes a copy takes."""
    check_present(folder)
    total = (folder / FILE_NAME).stat().st_size
    for path in _files(folder):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def back_up(data: Path, target: Path, progress: Progress) -> None:
    """The target may be new, or empty, or hold a backup that was cut short."""
    if not target.parent.is_dir():
        raise StorageError(f"there is no folder {target.parent}; make it first")
    _check_apart(target, data)
    if target.exists() and not (target.is_dir() and (not _contents(target) or (target / _UNFINISHED).exists())):
        raise StorageError(f"{target} exists; name a new folder")
    _copy(data, target, progress)


def restore(backup: Path, data: Path, progress: Progress) -> Path | None:
    """The caller holds the lock on `data`. What was there is moved aside, into the folder that this returns."""
    _check_apart(data, backup)
    staged = data / _RESTORING
    shutil.rmtree(staged, ignore_errors=True)  # left by a restore that was killed
    _copy(backup, staged, progress)
    names = [path.name for path in staged.iterdir()]
    present = [path for path in data.iterdir() if path.name in (*names, "clips") or path.name.startswith(FILE_NAME)]
    aside = data / f"{_REPLACED}{datetime.now():%Y-%m-%d_%H-%M-%S}"
    # The database leaves first and arrives last, so that it is never beside the wrong clips.
    for path in sorted(present, key=lambda path: not path.name.startswith(FILE_NAME)):
        aside.mkdir(0o700, exist_ok=True)
        path.replace(aside / path.name)
    for name in sorted(names, key=lambda name: name == FILE_NAME):
        (staged / name).replace(data / name)
    staged.rmdir()
    return aside if present else None


def _check_apart(target: Path, source: Path) -> None:
    if target.resolve().is_relative_to(source.resolve()):
        raise StorageError(f"{target} is within {source}, which is to be copied; name a folder outside it")


def _copy(source: Path, target: Path, progress: Progress) -> None:
    """The target is a data folder only once it is complete. If the copy fails, it is left empty, or not made."""
    is_new = not target.exists()
    target.mkdir(0o700, exist_ok=True)
    try:
        lock = FolderLock(target)
    except BlockingIOError:
        raise StorageError(f"another Stillwatch is using {target}; name a new folder") from None
    with lock:
        try:
            _empty(target)
            needed, free = size_of(source), shutil.disk_usage(target).free
            if needed > free:
                raise StorageError(f"the copy needs {format_size(needed)}, and {target} has {format_size(free)} free")
            _copy_database(source / FILE_NAME, target / _UNFINISHED, progress)
            _copy_files(source, target, progress)  # second, so that each clip holds at least what the database says
            (target / _UNFINISHED).replace(target / FILE_NAME)
        except BaseException:
            with suppress(OSError):
                _empty(target)
                if is_new:
                    target.rmdir()
            raise
    _sync(target)


def _copy_files(source: Path, target: Path, progress: Progress) -> None:
    for path in _files(source):
        copy = target / path.relative_to(source)
        copy.parent.mkdir(0o700, parents=True, exist_ok=True)
        try:
            shutil.copyfile(path, copy)
        except FileNotFoundError:
            if path.exists():
                raise
            continue  # it was deleted meanwhile
        with suppress(PermissionError):  # FAT has no modes
            copy.chmod(0o600)
        progress(_sync(copy))


def _copy_database(source: Path, target: Path, progress: Progress) -> None:
    target.touch(0o600)
    # With no log beside it, a file on a read-only disk is complete, and SQLite cannot make the log that it would want.
    frozen = not os.access(source.parent, os.W_OK) and not Path(f"{source}-wal").exists()
    uri = f"{source.resolve().as_uri()}?{'immutable=1' if frozen else 'mode=rw'}"
    with (
        explaining_errors("copy", source),
        closing(sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT, isolation_level=None)) as original,
        closing(sqlite3.connect(target)) as copy,
    ):
        original.execute("BEGIN")  # one snapshot throughout, or each write by the recorder would restart the copy
        original.execute("SELECT count(*) FROM sqlite_master").fetchall()
        page_size = original.execute("PRAGMA page_size").fetchone()[0]
        original.backup(copy, pages=_PAGES_AT_ONCE, progress=lambda *_: progress(_PAGES_AT_ONCE * page_size))
        original.execute("COMMIT")
        if copy.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise StorageError(f"{source} is damaged, so it was not copied; use an earlier backup")


def _files(folder: Path) -> Iterator[Path]:
    """All but the database, the cache, and what a restore has put aside."""
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):  # `clips` may be a link
        if parent == str(folder):
            left_out = _REPLACED, _RESTORING, _FSCK_FOLDER, CACHE_FOLDER
            folders[:] = [name for name in folders if not name.startswith(left_out)]
            names = [name for name in names if not name.startswith(FILE_NAME)]
        yield from (path for name in names if (path := Path(parent, name)).is_file())


def _raise(error: OSError) -> None:
    raise error


def _contents(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.name != _FSCK_FOLDER]


def _empty(folder: Path) -> None:
    for path in sorted(_contents(folder), key=lambda path: path.name == _UNFINISHED):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _sync(path: Path) -> int:
    """Returns its size."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        return os.fstat(descriptor).st_size
    finally:
        os.close(descriptor)
