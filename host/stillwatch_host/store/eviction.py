"""Choosing what to delete: by age, or to make room, with the cameras sharing the space fairly."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, delete, false, select, true

from stillwatch_host.quantities import format_size
from stillwatch_host.store import Store
from stillwatch_host.store.clips import remove_file
from stillwatch_host.store.deletions import MAX_BATCH, Reason
from stillwatch_host.store.schema import RUN_TIME, events, stray_files, usage
from stillwatch_host.store.space import HAS_CLIP

log = logging.getLogger(__name__)

HOUR, DAY = 3600, 86_400
_REASONS = {"age": "past the age limit", "size": "to stay within the size limit", "disk": "as the disk is nearly full"}
_LISTED = events.c.started.is_not(None)
_TOMBSTONE = ~_LISTED & (events.c.deleted == true())
_PICTURES_ONLY = ~_LISTED & (events.c.deleted == false())  # their event has not arrived
_ARRIVAL = events.c.received, events.c.started
_STARTED = events.c.started + 0  # as an expression, it does not tempt SQLite away from the index of arrival


class Eviction:
    """One round of deletions for one reason, which it logs on exit. Starred events are never touched."""

    def __init__(self, store: Store, reason: Reason, stopping: threading.Event) -> None:
        self._store = store
        self._reason = reason
        self._stopping = stopping
        self._deleted = Counter[str]()
        self._bytes = 0

    def __enter__(self) -> "Eviction":
        return self

    def __exit__(self, *_: object) -> None:
        if counts := [f"{count} {what}{'s' * (count > 1)}" for what, count in self._deleted.items() if count]:
            log.info("Deleted %s (%s) %s.", " and ".join(counts), format_size(self._bytes), _REASONS[self._reason])

    def expire(self, age: float | None, now: float) -> None:
        """Delete what is older than `age` both by the calendar and in run time."""
        self._delete(_TOMBSTONE & (events.c.received < RUN_TIME - 366 * DAY))
        self._delete(_PICTURES_ONLY & (events.c.received < RUN_TIME - 7 * DAY))
        if age is not None:
            self._delete_strays(stray_files.c.found < RUN_TIME - age)
            self._delete((events.c.started < now - age) & (events.c.received < RUN_TIME - age))

    def fit(self, size: int, *, spare_strays: bool = False) -> bool:
        """Delete until the store fits in `size` bytes. False if it still does not."""
        while (excess := self._store.used_bytes() - size) > 0 and not self._stopping.is_set():
            # An event's bytes are an estimate, and a page is free only once all its rows are, so measure again halfway.
            progress = (
                self._delete_strays(false() if spare_strays else true(), excess)
                or self._delete(_PICTURES_ONLY & (events.c.received < RUN_TIME - HOUR), excess)
                or self._take_from_largest(excess // 2 + 1)
                or self._delete(_PICTURES_ONLY, excess)
            )
            if not progress:
                return False
        return True

    def _take_from_largest(self, excess: int) -> int:
        """Max-min fairness: the largest users are cut down to one level, and those below it give nothing."""
        query = select(*usage.c["camera", "bytes", "clip_bytes"]).where(usage.c.starred == false(), usage.c.events > 0)
        with self._store.database.reading() as connection:
            users = connection.execute(query.order_by((usage.c.bytes + usage.c.clip_bytes).desc())).all()
        level, freed = _fair_level([user.bytes + user.clip_bytes for user in users], excess), 0
        for camera, other_bytes, clip_bytes in users:
            wanted = freed + min(other_bytes + clip_bytes - level, excess - freed)
            for which, clips_only, most in self._order_of_giving(camera, other_bytes):
                if freed >= wanted:
                    break
                freed += self._delete(which, min(wanted - freed, most), _ARRIVAL, clips_only=clips_only)
        return freed

    def _order_of_giving(self, camera: str, other_bytes: int) -> Iterator[tuple[ColumnElement[bool], bool, float]]:
        """Each step's events, whether it takes only their clips, and the most bytes that it may take.

        Clips go before events. But old events do not crowd out the clips of the camera's latest day, which may keep
        half of its space.
        """
        its_own = (events.c.camera == camera) & _STARTED.is_not(None)
        latest = select(events.c.started).where(its_own).order_by(*(column.desc() for column in _ARRIVAL)).limit(1)
        old = its_own & (latest.correlate(None).scalar_subquery() - DAY > _STARTED)
        yield old & HAS_CLIP, True, math.inf
        with self._store.database.reading() as connection:
            clip_bytes = connection.scalar(select(usage.c.clip_bytes).filter_by(camera=camera, starred=false())) or 0
        yield its_own & HAS_CLIP, True, clip_bytes - other_bytes
        yield old, False, math.inf
        yield its_own & HAS_CLIP, True, math.inf
        yield its_own, False, math.inf

    def _delete(
        self,
        which: ColumnElement[bool],
        enough: float = math.inf,
        order: Sequence[ColumnElement[float]] = (events.c.started,),
        *,
        clips_only: bool = False,
    ) -> int:
        """In this order, until enough bytes are free. Returns how many are, counting at least one for each row."""
        size = events.c.clip_bytes if clips_only else events.c.bytes + events.c.clip_bytes + 1
        unstarred = events.c.starred != true()
        candidates = select(events.c.key, size).where(which, unstarred).order_by(*order).limit(MAX_BATCH)
        freed = 0
        while freed < enough and not self._stopping.is_set():
            keys = []
            with self._store.database.reading() as connection, connection.execute(candidates) as rows:
                for key, its_size in rows:
                    keys.append(key)
                    if (freed := freed + its_size) >= enough:
                        break
            if not keys:
                break
            began, chosen = time.monotonic(), select(events.c.key).where(events.c.key.in_(keys), unstarred)
            if deletion := self._store.deletions.purge(chosen, self._reason, clips_only=clips_only):
                self._deleted.update(event=deletion.events, clip=deletion.clips)
                self._bytes += deletion.bytes
            self._stopping.wait(time.monotonic() - began)  # SQLite's writers do not queue, so leave gaps for them
        return freed

    def _delete_strays(self, which: ColumnElement[bool], enough: float = math.inf) -> int:
        query, freed = select(stray_files.c.name, stray_files.c.bytes).where(which).limit(1), 0
        while freed < enough and not self._stopping.is_set():
            with self._store.database.writing() as connection:
                if (stray := connection.execute(query).first()) is None:
                    break
                remove_file(self._store.folder / stray.name)
                connection.execute(delete(stray_files).filter_by(name=stray.name))
            self._deleted["stray file"] += 1
            self._bytes += stray.bytes
            freed += max(stray.bytes, 1)
        return freed


def _fair_level(sizes: Sequence[int], excess: int) -> float:
    """The level to which these sizes, largest first, must be cut to free `excess`."""
    total = 0
    for count, size in enumerate(sizes, 1):
        total += size
        if (level := (total - excess) / count) >= (sizes[count] if count < len(sizes) else 0):
            return level
    return 0
