"""The SQLite file: opening, migrating, and transactions that fail with one clear line."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError

from stillwatch.errors import StorageError
from stillwatch.system.files import FolderLock
from stillwatch_host.store.footprints import overlap
from stillwatch_host.store.schema import REVISION

FILE_NAME = "stillwatch.db"
BUSY_TIMEOUT = 20
LOCK_TIMEOUT = 3
MAX_WAL_BYTES = 16 * 2**20

_DAMAGED = "restore a backup with `stillwatch restore`, or move it away to start afresh"
_REMEDIES = {
    sqlite3.SQLITE_FULL: "free some space on that disk",
    sqlite3.SQLITE_IOERR: "check that the disk has space and is healthy",
    sqlite3.SQLITE_READONLY: "make its folder and disk writable for this user",
    sqlite3.SQLITE_CANTOPEN: "make its folder and disk writable for this user",
    sqlite3.SQLITE_BUSY: "close the program that is writing to it",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


class Database:
    """Safe to share between threads and processes: readers never wait, and writers take turns."""

    def __init__(self, folder: Path, *, create: bool) -> None:
        self.folder, self.path = folder, folder / FILE_NAME
        try:
            if create and not self.path.exists():
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._do_alone(self._create, self.path.exists, "is missing")
            check_present(folder)
        except OSError as error:
            raise StorageError(f"cannot use {folder}: {error.strerror}; name another folder with --data") from error
        self._engine = _engine(self.path)
        if (revision := self._revision()) is None:
            raise StorageError(f"{self.path} holds no recordings; {_DAMAGED}")
        if revision > REVISION:
            raise StorageError(f"{self.path} was written by a newer Stillwatch; upgrade this one to open it")
        if revision < REVISION:
            self._do_alone(self._migrate, lambda: self._revision() == REVISION, "must be upgraded")

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A read transaction. Keep it short: it blocks WAL checkpoints."""
        with self._connect("read") as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A write transaction, committed on exit and rolled back on an exception."""
        with self._connect("write") as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def used_bytes(self) -> int:
        """The size of the file without its free pages."""
        with self.reading() as connection:
            pages, free, size = (_pragma(connection, name) for name in ("page_count", "freelist_count", "page_size"))
        return (pages - free) * size

    def shrink(self) -> None:
        """Hand the free pages back to the file system."""
        with self._connect("write") as connection:
            while _pragma(connection, "freelist_count") and _pragma(connection, "auto_vacuum"):
                # In steps, to let the recorder in between. Only a script runs this pragma to its end.
                connection.connection.executescript("PRAGMA incremental_vacuum(2000)")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _connect(self, verb: str) -> Iterator[Connection]:
        with explaining_errors(verb, self.path), self._engine.connect() as connection:
            yield connection

    def _revision(self) -> str | None:
        with self.reading() as connection:
            if not connection.exec_driver_sql("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").first():
                return None
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def _create(self) -> None:
        """It is built under another name, so that an empty file can only mean a damaged one."""
        new = self.path.with_suffix(".new")
        for leftover in self.folder.glob(f"{new.name}*"):
            leftover.unlink()
        new.touch(mode=0o600)
        self._engine = _engine(new)
        with self._connect("write") as connection:
            connection.exec_driver_sql("PRAGMA auto_vacuum = INCREMENTAL")  # possible only while it is empty
            connection.exec_driver_sql("PRAGMA journal_mode = WAL").all()
        self._migrate()
        self.close()
        if (log := self.folder / f"{FILE_NAME}-wal").exists():  # SQLite would apply it to the new file
            log.replace(f"{log}.old")
        new.replace(self.path)

    def _do_alone(self, work: Callable[[], None], is_done: Callable[[], bool], need: str) -> None:
        """Work under the lock that a recorder of any release holds, unless another process does it first."""
        deadline = time.monotonic() + LOCK_TIMEOUT
        while not is_done():
            try:
                lock = FolderLock(self.folder)
            except BlockingIOError:
                if time.monotonic() > deadline:
                    remedy = "stop it if it is an earlier release's `serve`, or else wait for it to finish upgrading"
                    raise StorageError(f"{self.path} {need}, but another Stillwatch is using it; {remedy}") from None
                time.sleep(0.1)
            else:
                with lock:
                    if not is_done():
                        work()
                return

    def _migrate(self) -> None:
        from alembic.command import upgrade
        from alembic.config import Config

        with self.writing() as connection:
            config = Config(attributes={"connection": connection, "folder": self.folder})
            config.set_main_option("script_location", "stillwatch_host.store:migrations")
            upgrade(config, "head")


def check_present(folder: Path) -> None:
    """Done before SQLite opens the file, since it would take an empty one for new and delete the log beside it."""
    path = folder / FILE_NAME
    if not path.exists():
        raise StorageError(f"nothing is recorded in {folder}; run `stillwatch serve`, or name another --data")
    if not path.stat().st_size:
        raise StorageError(f"{path} is empty, so it has been damaged; {_DAMAGED}")


@contextmanager
def explaining_errors(verb: str, path: Path) -> Iterator[None]:
    """Turn a failure of the file or its disk into a StorageError that names a remedy."""
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        remedy = _REMEDIES.get(getattr(cause, "sqlite_errorcode", 0) & 0xFF)
        if remedy is None:
            raise
        raise StorageError(f"cannot {verb} {path}: {cause}; {remedy}") from error


def _engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": BUSY_TIMEOUT, "isolation_level": None},  # we say BEGIN ourselves
        max_overflow=-1,
    )
    event.listen(engine, "connect", _configure)
    return engine


def _configure(connection: sqlite3.Connection, _: object) -> None:
    # A power cut may cost the last commits, but it takes their receipts too, so the cameras are asked again.
    connection.executescript(
        f"PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = {MAX_WAL_BYTES}"
    )
    connection.create_function("overlap", 2, overlap, deterministic=True)


def _pragma(connection: Connection, name: str) -> int:
    return int(connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())
