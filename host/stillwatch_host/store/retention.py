"""Retention: deletes the oldest unstarred events to stay within the age, size and free-space limits."""

import logging
import math
import shutil
import threading
import time
from collections.abc import Callable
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
CLOCK_JUMP_HOLD_SECONDS = 3600  # how long deletion by age is suspended after the system clock jumps forward
MIN_ROOM = 50 * 10**6  # bytes that recordings may use even on a nearly full disk
_MAX_BATCH = 256  # so that the recorder never waits long for its turn to write
_REASONS = {"age": "past the age limit", "size": "to stay within the size limit", "disk": "as the disk is nearly full"}


@dataclass(frozen=True, slots=True)
class Limits:
    age: float | None = 30 * DAY
    """In seconds."""
    size: int | None = 10 * 10**9
    """Of the database and clips, in bytes."""
    reserve: int = 10**9
    """With less than this free, or a tenth of a small disk, the recordings stop growing."""


class Retention:
    def __init__(self, store: Store, limits: Limits, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.limits = limits
        self.trouble: str | None = None
        self._store = store
        self._size_cap: int | None = None
        self._clock_offset: float | None = None
        self._hold_until = -math.inf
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
        if self._clock_is_trusted(now):
            self._delete_old(now)
        if self.limits.size is not None and not self._fit("size", self.limits.size):
            trouble = f"starred events alone exceed {decimal(self.limits.size)}; unstar some, or raise --keep-size"
        self._store.database.shrink()

        disk = shutil.disk_usage(self._store.folder)
        if disk.free >= min(self.limits.reserve, disk.total // 10):
            self._size_cap = None
        else:
            # New events replace old ones. Deleting more would sacrifice everything to whatever else fills the disk.
            self._size_cap = self._size_cap or max(self._store.used_bytes(), MIN_ROOM)
            self._fit("disk", self._size_cap)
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

    def _clock_is_trusted(self, now: float) -> bool:
        uptime = self._clock()
        previous, self._clock_offset = self._clock_offset, now - uptime
        if previous is not None and self._clock_offset - previous > DAY:
            log.warning("The clock has leapt ahead, so for an hour no event is deleted for its age.")
            self._hold_until = uptime + CLOCK_JUMP_HOLD_SECONDS
        return uptime >= self._hold_until

    def _delete_old(self, now: float) -> None:
        hidden = events.c.started.is_(None)  # tombstones, and pictures whose event never arrived
        self._delete("age", hidden & (events.c.received < now - 366 * DAY))
        self._delete("age", hidden & (events.c.deleted == false()) & (events.c.received < now - 7 * DAY))
        if self.limits.age is not None:
            self._delete("age", events.c.started < now - self.limits.age)

    def _fit(self, reason: Reason, size: int) -> bool:
        """Delete until the store fits in `size` bytes. False if it still does not."""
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
        batch = 1
        while freed < enough and not self._stopping.is_set():
            began = self._clock()
            with self._store.database.writing() as connection:
                keys = connection.scalars(oldest.limit(batch)).all()
                if not keys:
                    break
                deletion = self._store.deletions.purge(connection, keys, reason)
            deleted, freed = deleted + deletion.events, freed + deletion.bytes
            # Events vary in size, so aim at half of what remains: the last steps are single events.
            fitting = (enough - freed) * len(keys) / max(deletion.bytes, 1) / 2
            batch = int(max(1, min(fitting, batch * 2, _MAX_BATCH)))
            self._stopping.wait(self._clock() - began)  # SQLite's writers do not queue, so leave gaps for them
        if deleted:
            log.info("Deleted %d event%s (%s) %s.", deleted, "s" * (deleted > 1), decimal(freed), _REASONS[reason])
        return freed
