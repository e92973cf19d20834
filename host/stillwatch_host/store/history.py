"""Renaming and removing all that is stored of a camera."""

import time

from sqlalchemy import delete, false, func, insert, select, update

from stillwatch_host.store.database import Database
from stillwatch_host.store.deletions import MAX_BATCH, Deletions
from stillwatch_host.store.schema import boots, camera_changes, cameras, erasures, events, receipts, usage


class History:
    def __init__(self, database: Database, deletions: Deletions) -> None:
        self._database = database
        self._deletions = deletions

    def rename(self, old: str, new: str) -> int:
        """Give one camera's history to another name, which may have its own. Returns how many events moved."""
        if old == new:
            return 0
        with self._database.writing() as connection:
            moved = connection.scalar(select(func.sum(usage.c.events)).filter_by(camera=old)) or 0
            for table in (events, receipts, erasures, boots):
                connection.execute(update(table).prefix_with("OR IGNORE").filter_by(camera=old).values(camera=new))
            connection.execute(delete(boots).filter_by(camera=old))  # those that were heard under both names
            connection.execute(delete(cameras).filter_by(name=old))
            connection.execute(insert(camera_changes).values(old=old, new=new))
        return moved

    def move_epoch(self, epoch: str, old: str, new: str) -> int:
        """File one epoch's events under another camera. Returns how many moved."""
        in_epoch = events.c.id > f"{epoch}-", events.c.id < f"{epoch}."
        with self._database.writing() as connection:
            return connection.execute(update(events).where(*in_epoch).filter_by(camera=old).values(camera=new)).rowcount

    def remove(self, name: str, *, keep_events: bool) -> int:
        """Forget a camera, and delete its events as a user would, even starred ones. Returns how many were."""
        with self._database.writing() as connection:
            connection.execute(delete(cameras).filter_by(name=name))
            connection.execute(insert(camera_changes).values(old=name))
        # Newest first, since tombstones sort before every event.
        batch = select(events.c.key).filter_by(camera=name, deleted=false()).order_by(events.c.started.desc())
        deleted = 0
        while not keep_events:
            began = time.monotonic()
            if (deletion := self._deletions.purge(batch.limit(MAX_BATCH), "user")) is None:
                break
            deleted += deletion.events
            time.sleep(time.monotonic() - began)  # SQLite's writers do not queue, so leave gaps for the recorder
        return deleted
