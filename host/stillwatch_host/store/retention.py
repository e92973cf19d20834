"""Retention: a thread that keeps the recordings within their limits of age, size and free space.

No fault of the clock can delete anything: an event goes for its age only when both the calendar and `RunTime` say so.
"""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from typing import Self, TypeVar

from sqlalchemy import exists, select, true

from stillwatch.errors import StorageError
from stillwatch_host.quantities import format_size
from stillwatch_host.store import Store
from stillwatch_host.store.eviction import Eviction
from stillwatch_host.store.limits import LARGE_SHARE, Limits
from stillwatch_host.store.reconcile import reconcile
from stillwatch_host.store.run_time import MAX_STOP, RunTime
from stillwatch_host.store.schema import events

log = logging.getLogger(__name__)

PASS_SECONDS = 15
RESERVE = 10**9  # with fewer bytes free, or a tenth of a small disk, the recordings stop growing
MIN_ROOM = 50 * 10**6  # bytes that recordings may use even on a nearly full disk
WORKING_ROOM = 50 * 10**6  # bytes that they give up, once, if something else leaves less than this free
_Limit = TypeVar("_Limit", int, float)


class Retention:
    """Runs from entering to leaving. Enter it once all else has started, so that a failed start deletes nothing."""

    def __init__(self, store: Store, clock: Callable[[], float] = time.monotonic) -> None:
        self.trouble: str | None = None
        self._store = store
        self._run_time = RunTime(store, clock)
        self._held: tuple[Limits, str] | None = None  # the limits that stayed, and why
        self._size_cap: int | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="retention", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    @property
    def limits(self) -> Limits:
        return self._store.limits.get()

    def propose(self, wanted: Limits, now: float) -> None:
        """Adopt these limits, unless that would delete much at once. Then they are only reported."""
        present = self.limits
        loosest = Limits(_looser(wanted.age, present.age), _looser(wanted.size, present.size))
        tightened = Limits(
            wanted.age if wanted.age != loosest.age else None, wanted.size if wanted.size != loosest.size else None
        )
        if (excess := self._store.limits.excess(tightened, now)).large:
            remedy = f"to go ahead, run `stillwatch prune {wanted.as_options}`"
            self._held = loosest, f"the new limits are not in force, as they would delete {excess}; {remedy}"
        self._store.limits.set(loosest if excess.large else wanted)

    def prune(self, limits: Limits, now: float) -> None:
        """Adopt these limits, take the clock to be right, and delete what lies beyond them."""
        self._store.limits.set(limits)
        self._run_time.trust_clock(now)
        self.apply(now, spare_strays=False)

    def apply(self, now: float, *, spare_strays: bool = True) -> None:
        """One pass. Raises StorageError."""
        self._run_time.advance()
        limits = self.limits
        with Eviction(self._store, "age", self._stopping) as eviction:
            eviction.expire(limits.age, now)
        troubles = [self._fit_size(limits.size, spare_strays), self._fit_disk(), self._check_overdue(limits, now)]
        self._store.database.shrink()  # last, since it fails on a full disk
        if self._held and self._held[0] == limits:
            troubles.append(self._held[1])
        self._report("; also, ".join(filter(None, troubles)) or None)

    def _run(self) -> None:
        reconciled = False
        while not self._stopping.is_set():
            try:
                if not reconciled:
                    reconciled = True  # if it fails, the limits must still be kept
                    reconcile(self._store.database, self._stopping.is_set)
                self.apply(time.time())
            except (StorageError, OSError) as error:
                self._report(str(error))
            self._stopping.wait(PASS_SECONDS)

    def _fit_size(self, size: int | None, spare_strays: bool) -> str | None:
        if size is None:
            return None
        # After a fresh start, the clips of the old database may be far beyond the new one's limit.
        used, strays = self._store.used_bytes(), self._store.space.stray_bytes()
        spared = strays if spare_strays and min(used - size, strays) > LARGE_SHARE * used else 0
        with Eviction(self._store, "size", self._stopping) as eviction:
            if not eviction.fit(size + spared, spare_strays=bool(spared)):
                return f"starred events alone exceed {format_size(size)}; unstar some, or raise --keep-size"
        if spared:
            return f"{format_size(spared)} of clips belong to no event; `stillwatch prune` deletes those past the limit"
        return None

    def _fit_disk(self) -> str | None:
        disk = shutil.disk_usage(self._store.folder)
        if disk.free >= min(RESERVE, disk.total // 10):
            self._size_cap = None
            return None
        # New events replace old ones. Deleting more would sacrifice everything to whatever else fills the disk.
        self._size_cap = self._size_cap or max(self._store.used_bytes(), MIN_ROOM)
        with Eviction(self._store, "disk", self._stopping) as eviction:
            eviction.fit(max(self._size_cap - WORKING_ROOM * (disk.free < WORKING_ROOM), MIN_ROOM))
        return f"the disk of {self._store.folder} is nearly full, so new events replace old ones; free some space"

    def _check_overdue(self, limits: Limits, now: float) -> str | None:
        if limits.age is None or self._stopping.is_set():
            return None
        overdue = exists().where(events.c.started < now - limits.age - MAX_STOP, events.c.starred != true())
        with self._store.database.reading() as connection:
            if not connection.scalar(select(overdue)):
                return None
        return (
            "some events are past the age limit only if the recorder was stopped for as long as the clock says; "
            "if the clock is right, `stillwatch prune` deletes them now"
        )

    def _report(self, trouble: str | None) -> None:
        if trouble and trouble != self.trouble:
            log.warning("Retention: %s.", trouble)
        self.trouble = trouble


def _looser(first: _Limit | None, second: _Limit | None) -> _Limit | None:
    return None if first is None or second is None else max(first, second)
