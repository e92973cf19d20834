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
from stillwatch_host.quantities import format_size
from stillwatch_host.store.database import BUSY_TIMEOUT, FILE_NAME, check_present, explaining_errors

Progress = Callable[[int], object]
"""Called with each number of bytes that has been copied."""
_REPLACED, _RESTORING = "replaced-", ".restoring"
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
    """The target gets its name only once it is complete."""
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise StorageError(f"{target} exists; name a new folder")
    if not target.parent.is_dir():
        raise StorageError(f"there is no folder {target.parent}; make it first")
    _check_apart(target, data)
    partial = target.absolute().with_name(f".{target.absolute().name}.partial")
    _copy(data, partial, progress)
    partial.replace(target)


def restore(backup: Path, data: Path, progress: Progress) -> Path | None:
    """The caller holds the lock on `data`. What was there is moved aside, into the folder that this returns."""
    _check_apart(data, backup)
    staged = data / _RESTORING
    _copy(backup, staged, progress)
    names = [path.name for path in staged.iterdir()]
    present = [path for path in data.iterdir() if path.name in (*names, "clips") or path.name.startswith(FILE_NAME)]
    aside = None
    if present:
        aside = data / f"{_REPLACED}{datetime.now():%Y-%m-%d_%H-%M-%S}"
        aside.mkdir(0o700)
    # The database leaves first and arrives last, so that it is never beside the wrong clips.
    for path in sorted(present, key=lambda path: not path.name.startswith(FILE_NAME)):
        path.replace((aside or data) / path.name)
    for name in sorted(names, key=lambda name: name == FILE_NAME):
        (staged / name).replace(data / name)
    staged.rmdir()
    return aside


def _check_apart(target: Path, source: Path) -> None:
    if target.resolve().is_relative_to(source.resolve()):
        raise StorageError(f"{target} is within {source}, which is to be copied; name a folder outside it")


def _copy(source: Path, target: Path, progress: Progress) -> None:
    """Clips are copied after the database, so that each holds at least as much as the database says."""
    shutil.rmtree(target, ignore_errors=True)  # left by a copy that was killed
    needed, free = size_of(source), shutil.disk_usage(target.parent).free
    if needed > free:
        raise StorageError(f"the copy needs {format_size(needed)}, and {target.parent} has {format_size(free)} free")
    target.mkdir(0o700)
    try:
        _copy_database(source / FILE_NAME, target / FILE_NAME, progress)
        for path in _files(source):
            copy = target / path.relative_to(source)
            copy.parent.mkdir(0o700, parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # deleted meanwhile
                shutil.copyfile(path, copy)
                with suppress(PermissionError):  # FAT has no modes
                    copy.chmod(0o600)
                progress(_sync(copy))
    except BaseException:
        shutil.rmtree(target, ignore_errors=True)
        raise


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
    """All but the database, and what a restore has put aside."""
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):  # `clips` may be a link
        if parent == str(folder):
            folders[:] = [name for name in folders if not name.startswith((_REPLACED, _RESTORING, "lost+found"))]
            names = [name for name in names if not name.startswith(FILE_NAME)]
        yield from (path for name in names if (path := Path(parent, name)).is_file())


def _raise(error: OSError) -> None:
    raise error


def _sync(path: Path) -> int:
    """Returns its size."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        return os.fstat(file.fileno()).st_size
