"""Deleting events with their pictures, tracks and clips, and keeping daily totals."""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select
from sqlalchemy.dialects import sqlite

from stillwatch.errors import StorageError
from stillwatch_host.store.database import Database
from stillwatch_host.store.pictures import Pictures
from stillwatch_host.store.schema import deletions, events

Reason = Literal["user", "age", "size", "disk"]
"""Someone asked; it was too old; the recordings were too large; the disk was nearly full."""


class Deletion(NamedTuple):
    """One day's deletions for one reason."""

    reason: Reason
    time: float
    """Of the latest."""
    events: int
    bytes: int
    newest: float
    """When the newest of the deleted events started."""


class Deletions:
    def __init__(self, database: Database, pictures: Pictures) -> None:
        self._database = database
        self._pictures = pictures

    def delete(self, id: str) -> bool:
        """Delete one event, even an open or starred one, and leave a tombstone. False if there is none."""
        query = select(*events.c["key", "id", "camera", "epoch"]).where(
            events.c.id == id, events.c.started.is_not(None)
        )
        with self._database.writing() as connection:
            event = connection.execute(query).first()
            if event is None:
                return False
            self.purge(connection, [event.key], "user")
            connection.execute(insert(events).values(**event._asdict(), received=time.time(), deleted=True))
        return True

    def recent(self, *, limit: int = 100) -> list[Deletion]:
        """Newest first."""
        query = select(*deletions.c[Deletion._fields]).order_by(deletions.c.time.desc()).limit(limit)
        with self._database.reading() as connection:
            return [Deletion(*row) for row in connection.execute(query)]

    def purge(self, connection: Connection, keys: Sequence[int], reason: Reason) -> Deletion:
        """Remove these rows and their clips within the caller's transaction."""
        free_before = _free_bytes(connection)
        removal = delete(events).where(events.c.key.in_(keys)).returning(*events.c["key", "started", "clip_bytes"])
        removed = connection.execute(removal).all()
        # Files go before the commit: a crash then leaves an event without its clip, never a file that nothing names.
        for path in (self._pictures.clip_path(row.key) for row in removed if row.clip_bytes):
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise StorageError(f"cannot delete {path}: {error.strerror}; make its folder writable") from error
        starts = [row.started for row in removed if row.started is not None]
        freed = max(_free_bytes(connection) - free_before, 0) + sum(row.clip_bytes for row in removed)
        deletion = Deletion(reason, time.time(), len(starts), freed, max(starts, default=0))
        if starts:
            _add_to_totals(connection, deletion)
        return deletion


def _free_bytes(connection: Connection) -> int:
    query = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
    return int(connection.exec_driver_sql(query).scalar_one())


def _add_to_totals(connection: Connection, deletion: Deletion) -> None:
    totals = {
        "time": deletion.time,
        "events": deletions.c.events + deletion.events,
        "bytes": deletions.c.bytes + deletion.bytes,
        "newest": func.max(deletions.c.newest, deletion.newest),
    }
    entry = sqlite.insert(deletions).values(day=int(deletion.time // 86_400), **deletion._asdict())
    connection.execute(entry.on_conflict_do_update(index_elements=["day", "reason"], set_=totals))
