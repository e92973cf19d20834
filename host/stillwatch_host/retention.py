"""Deleting the oldest events, to stay within an age and a size and never to fill the disk. Stars are spared."""

import logging
import math
import shutil
import threading
import time
from dataclasses import dataclass

from rich.filesize import decimal
from sqlalchemy import ColumnElement, false, select, true

from stillwatch.errors import StorageError
from stillwatch_host.store import Store
from stillwatch_host.store.deletions import Reason
from stillwatch_host.store.schema import events

log = logging.getLogger(__name__)

DAY = 86_400
PASS_SECONDS = 15
DOUBT_SECONDS = 3600  # for which nothing counts as old after the clock has leapt: it may be wrong, or have been
MIN_ROOM = 50 * 10**6  # what we may use even on a disk that others have nearly filled
_MAX_AT_ONCE = 256  # so that the recorder never waits long for its turn to write
_WORDS = {"age": "past the age limit", "size": "to stay within the size limit", "disk": "as the disk is nearly full"}


@dataclass(frozen=True, slots=True)
class Limits:
    age: float | None = 30 * DAY
    """In seconds."""
    size: int | None = 10 * 10**9
    """Of the database and clips, in bytes."""
    reserve: int = 10**9
    """With less than this free, or a tenth of a small disk, the recordings stop growing."""


class Retention:
    def __init__(self, store: Store, limits: Limits) -> None:
        self.limits = limits
        self.trouble: str | None = None
        self._store = store
        self._frozen_at: int | None = None
        self._clock_offset: float | None = None
        self._doubted_until = -math.inf
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="retention", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def apply(self, now: float) -> None:
        """One pass. Raises StorageError."""
        trouble = None
        if self._is_believable(now):
            self._delete_old(now)
        if self.limits.size is not None and not self._fit("size", self.limits.size):
            trouble = f"starred events alone exceed {decimal(self.limits.size)}; unstar some, or raise --keep-size"
        self._store.database.shrink()

        disk = shutil.disk_usage(self._store.folder)
        if disk.free >= min(self.limits.reserve, disk.total // 10):
            self._frozen_at = None
        else:
            # New events replace old ones. Deleting more would sacrifice everything to whatever else fills the disk.
            self._frozen_at = self._frozen_at or max(self._store.used_bytes(), MIN_ROOM)
            self._fit("disk", self._frozen_at)
            self._store.database.shrink()
            trouble = (
                f"the disk of {self._store.folder} is nearly full, so new events replace old ones; free some space"
            )
        self._report(trouble)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self.apply(time.time())
            except (StorageError, OSError) as error:
                self._report(str(error))
            self._stopping.wait(PASS_SECONDS)

    def _report(self, trouble: str | None) -> None:
        if trouble and trouble != self.trouble:
            log.warning("Retention: %s.", trouble)
        self.trouble = trouble

    def _is_believable(self, now: float) -> bool:
        uptime = time.monotonic()
        previous, self._clock_offset = self._clock_offset, now - uptime
        if previous is not None and self._clock_offset - previous > DAY:
            log.warning("The clock has leapt ahead, so for an hour no event is deleted for its age.")
            self._doubted_until = uptime + DOUBT_SECONDS
        return uptime >= self._doubted_until

    def _delete_old(self, now: float) -> None:
        hidden = events.c.started.is_(None)  # headstones, and pictures whose event never came
        self._delete("age", hidden & (events.c.received < now - 366 * DAY))
        self._delete("age", hidden & (events.c.deleted == false()) & (events.c.received < now - 7 * DAY))
        if self.limits.age is not None:
            self._delete("age", events.c.started < now - self.limits.age)

    def _fit(self, reason: Reason, size: int) -> bool:
        """False if there is nothing left to delete, and it is still too much."""
        excess = self._store.used_bytes() - size
        if excess > 0:
            excess -= self._delete(reason, events.c.started.is_not(None), enough=excess)
        if excess > 0:
            excess -= self._delete(reason, events.c.started.is_(None) & (events.c.deleted == false()), enough=excess)
        return excess <= 0

    def _delete(self, reason: Reason, which: ColumnElement[bool], enough: float = math.inf) -> int:
        """Oldest first, until enough bytes are free. Returns how many are."""
        oldest = select(events.c.key).where(which, events.c.starred != true()).order_by(events.c.started)
        deleted = freed = 0
        at_once = 1
        while freed < enough and not self._stopping.is_set():
            began = time.monotonic()
            with self._store.database.writing() as connection:
                keys = connection.scalars(oldest.limit(at_once)).all()
                if not keys:
                    break
                deletion = self._store.deletions.purge(connection, keys, reason)
            deleted, freed = deleted + deletion.events, freed + deletion.bytes
            # Events vary in size, so aim at half of what remains: the last steps are single events.
            fitting = (enough - freed) * len(keys) / max(deletion.bytes, 1) / 2
            at_once = int(max(1, min(fitting, at_once * 2, _MAX_AT_ONCE)))
            self._stopping.wait(time.monotonic() - began)  # SQLite's writers do not queue, so leave gaps for them
        if deleted:
            log.info("Deleted %d event%s (%s) %s.", deleted, "s" * (deleted > 1), decimal(freed), _WORDS[reason])
        return freed
