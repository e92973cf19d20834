"""Deleting events, or only their clips, and keeping daily totals."""

import time
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import Connection, Select, delete, func, insert, select, update
from sqlalchemy.dialects import sqlite

from stillwatch_host.store.clips import clip_name, remove_file
from stillwatch_host.store.database import Database
from stillwatch_host.store.schema import RUN_TIME, clip_pieces, deletions, erasures, events, receipts

MAX_BATCH = 256  # events in one transaction, so that the recorder never waits long for its turn to write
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
    clips: int = 0
    """Those whose events were kept."""


class Deletions:
    """Files go before the commit: a crash then leaves an event without its clip, never a clip that outlives it."""

    def __init__(self, database: Database) -> None:
        self.on_delete: Callable[[list[str]], object] | None = None
        """Called after each commit with the ids of the listed events that went."""
        self.on_clips_deleted: Callable[[Sequence[int]], object] | None = None
        """Likewise, with the keys of those that lost only their clips."""
        self._database = database

    def delete(self, id: str) -> bool:
        """Delete one event, even an open or starred one. False if there is none."""
        return bool(self.purge(select(events.c.key).where(events.c.id == id, events.c.started.is_not(None)), "user"))

    def recent(self, *, limit: int = 100) -> list[Deletion]:
        """Newest first."""
        query = select(*deletions.c[Deletion._fields]).order_by(deletions.c.time.desc()).limit(limit)
        with self._database.reading() as connection:
            return [Deletion(*row) for row in connection.execute(query)]

    def purge(self, chosen: Select[int], reason: Reason, *, clips_only: bool = False) -> Deletion | None:
        """In one transaction, delete the events whose keys a query gives, or only their clips. None if it is empty."""
        with self._database.writing() as connection:
            if not (keys := connection.scalars(chosen).all()):
                return None
            ids = list(connection.scalars(select(events.c.id).where(events.c.key.in_(keys), events.c.started >= 0)))
            deletion = (self._purge_clips if clips_only else self._purge_events)(connection, keys, reason)
        if clips_only and self.on_clips_deleted:
            self.on_clips_deleted(keys)
        elif not clips_only and ids and self.on_delete:
            self.on_delete(ids)
        return deletion

    def _purge_events(self, connection: Connection, keys: Sequence[int], reason: Reason) -> Deletion:
        """A tombstone is left if the user asked, or if more of the event's records may yet come."""
        columns = events.c["key", "id", "camera", "epoch", "started", "ending", "bytes", "clip_bytes"]
        removed = connection.execute(delete(events).where(events.c.key.in_(keys)).returning(*columns)).all()
        for row in removed:
            remove_file(self._database.folder / clip_name(row.id))
        listed = [row for row in removed if row.started is not None]
        freed = sum(row.bytes + row.clip_bytes for row in removed)

        if reason == "user":
            tombstones = removed
            requests = [{"event": row.id, "camera": row.camera} for row in removed]
            connection.execute(insert(erasures).prefix_with("OR IGNORE"), requests)
        else:
            lacking = receipts.c.epoch.in_({row.epoch for row in listed}) & (receipts.c.lacking > 0)
            incomplete = set(connection.scalars(select(receipts.c.epoch).where(lacking)))
            tombstones = [row for row in listed if row.ending is None or row.epoch in incomplete]
        if tombstones:
            rows = [{"key": row.key, "id": row.id, "camera": row.camera, "epoch": row.epoch} for row in tombstones]
            connection.execute(insert(events).values(received=RUN_TIME, deleted=True), rows)
        newest = max((row.started for row in listed), default=0)
        return _add_to_totals(connection, Deletion(reason, time.time(), len(listed), freed, newest))

    def _purge_clips(self, connection: Connection, keys: Sequence[int], reason: Reason) -> Deletion:
        chosen = events.c.key.in_(keys)
        clips = connection.execute(select(events.c.id, events.c.clip_bytes).where(chosen)).all()
        for clip in clips:
            remove_file(self._database.folder / clip_name(clip.id))
        connection.execute(update(events).where(chosen).values(clip_state="deleted", clip_bytes=0))
        connection.execute(delete(clip_pieces).where(clip_pieces.c.event.in_(keys)))
        freed = sum(clip.clip_bytes for clip in clips)
        return _add_to_totals(connection, Deletion(reason, time.time(), 0, freed, 0, len(clips)))


def _add_to_totals(connection: Connection, deletion: Deletion) -> Deletion:
    if deletion.events or deletion.clips:
        totals = {name: deletions.c[name] + getattr(deletion, name) for name in ("events", "clips", "bytes")}
        totals |= {"time": deletion.time, "newest": func.max(deletions.c.newest, deletion.newest)}
        entry = sqlite.insert(deletions).values(day=int(deletion.time // 86_400), **deletion._asdict())
        connection.execute(entry.on_conflict_do_update(index_elements=["day", "reason"], set_=totals))
    return deletion
