"""Querying, marking and starring recorded events. Pages use keyset pagination."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, case, exists, func, select, update

from stillwatch.errors import StillwatchError
from stillwatch_host.store import details
from stillwatch_host.store.clips import ClipState
from stillwatch_host.store.database import Database
from stillwatch_host.store.details import StoredChange, StoredCrossing, StoredObject
from stillwatch_host.store.filters import EVERYTHING, MOTION, EventFilter, Mark, Selection, SortKey
from stillwatch_host.store.schema import events, masks, snapshots

ROWS_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class StoredEvent:
    """Motion, or a notice about the whole view."""

    key: int
    id: str
    camera: str
    kind: str
    started: float
    """Seconds since 1970."""
    duration: float
    ending: str | None
    """None while the event is open."""
    part: int
    size: float
    peak: float
    """Seconds from the start to the best frame."""
    zones: list[str]
    boxes: list[list[float]]
    mark: Mark | None
    starred: bool
    clip_start: float | None
    """Seconds from the start to the clip's first frame, usually negative. None without a clip."""
    has_masks: bool
    has_snapshot: bool
    snapshots: int = 0
    """How many have come: the first, and at the end the best."""
    clip_state: ClipState | None = None
    clip_bytes: int = 0
    triggered: bool = False
    """The `record` command started or prolonged it."""
    loitering: Sequence[str] = ()
    """The zones in which something loitered."""
    labels: Sequence[str] = ()
    """The kinds of its objects, in the order person, vehicle, animal."""
    objects: Sequence[StoredObject] = ()
    crossings: Sequence[StoredCrossing] = ()
    changes: Sequence[StoredChange] = ()

    @property
    def sort_key(self) -> SortKey:
        return SortKey(self.started, self.key)

    @property
    def cursor(self) -> str:
        """For the page before or after it."""
        return f"{self.started!r}_{self.key}"

    @property
    def start_time(self) -> datetime:
        return datetime.fromtimestamp(self.started, UTC)

    def as_json(self) -> dict[str, Any]:
        """The form in which commands print it."""
        fields = {name: getattr(self, name) for name in self.__slots__ if name != "key"}
        for name in ("objects", "crossings", "changes"):
            fields[name] = [each._asdict() for each in fields[name]]
        return fields | {"started": self.start_time.isoformat(timespec="milliseconds").replace("+00:00", "Z")}


class Page(NamedTuple):
    events: list[StoredEvent]
    """Newest first."""
    older: str | None
    """Pass as `before` for the next page. None on the last."""
    newer: str | None
    """Pass as `after` for the previous page. None on the first."""


_DERIVED = {
    "kind": func.coalesce(events.c.notice, MOTION),
    "has_masks": exists().where(masks.c.event == events.c.key),
    "has_snapshot": exists().where(snapshots.c.event == events.c.key),
    "snapshots": select(func.count()).where(snapshots.c.event == events.c.key).scalar_subquery(),
    "clip_start": case((events.c.clip_bytes > 0, events.c.clip_start)),
}
_PLAIN = StoredEvent.__slots__[: StoredEvent.__slots__.index("loitering")]
_COLUMNS = [*(_DERIVED[name] if name in _DERIVED else events.c[name] for name in _PLAIN), *details.COLUMNS]


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, id: str) -> StoredEvent | None:
        return next(self.each(EventFilter(id=id)), None)

    def with_keys(self, keys: list[int]) -> list[StoredEvent]:
        """Oldest first."""
        query = select(*_COLUMNS).where(events.c.key.in_(keys))
        with self._database.reading() as connection:
            found = [_event(row) for row in connection.execute(query) if row.started is not None]
        return sorted(found, key=lambda event: event.sort_key)

    def page(
        self, where: EventFilter = EVERYTHING, *, limit: int = 50, before: str | None = None, after: str | None = None
    ) -> Page:
        """The newest events, or those next to a cursor. A page costs the same wherever it is."""
        selection, cursor, downwards = Selection(where), after or before, not after
        with self._database.reading() as connection:
            found = _fetch(connection, selection, downwards, _parse_cursor(cursor) if cursor else None, limit + 1)
            found, more = found[:limit], len(found) > limit
            if not found:
                return Page([], None, None)
            ahead = found[-1].cursor if more else None
            came_from = cursor and _fetch(connection, selection, not downwards, found[0].sort_key, 1)
            behind = found[0].cursor if came_from else None
        return Page(found, ahead, behind) if downwards else Page(found[::-1], behind, ahead)

    def each(
        self, where: EventFilter = EVERYTHING, *, newest_first: bool = False, after: SortKey | None = None
    ) -> Iterator[StoredEvent]:
        """Every match, in constant memory. No transaction stays open while the caller works."""
        selection, sort_key = Selection(where), after
        while True:
            with self._database.reading() as connection:
                found = _fetch(connection, selection, newest_first, sort_key, ROWS_AT_ONCE)
            yield from found
            if len(found) < ROWS_AT_ONCE:
                return
            sort_key = found[-1].sort_key

    def nth_newest(self, where: EventFilter, newer: int) -> SortKey | None:
        """The sort key of the match that has this many newer ones."""
        query = Selection(where).in_order(events.c.started, events.c.key, newest_first=True)
        with self._database.reading() as connection:
            row = connection.execute(query.offset(min(newer, 2**62)).limit(1)).first()
        return SortKey(*row) if row else None

    def neighbours(
        self, event: StoredEvent, where: EventFilter = EVERYTHING
    ) -> tuple[StoredEvent | None, StoredEvent | None]:
        """The matches just older and just newer than this event."""
        selection = Selection(where)
        with self._database.reading() as connection:
            older, newer = (_fetch(connection, selection, down, event.sort_key, 1) for down in (True, False))
        return next(iter(older), None), next(iter(newer), None)

    def mark(self, id: str, mark: Mark | None) -> StoredEvent | None:
        """The event as it now is, or None if there is none."""
        return self._change(id, mark=mark)

    def star(self, id: str, starred: bool) -> StoredEvent | None:
        """Retention spares a starred event."""
        return self._change(id, starred=starred)

    def _change(self, id: str, **values: object) -> StoredEvent | None:
        with self._database.writing() as connection:
            connection.execute(update(events).where(events.c.id == id, events.c.started.is_not(None)).values(values))
        return self.get(id)


def _fetch(
    connection: Connection, selection: Selection, newest_first: bool, beyond: SortKey | None, limit: int
) -> list[StoredEvent]:
    query = selection.in_order(*_COLUMNS, newest_first=newest_first, beyond=beyond).limit(limit)
    return [_event(row) for row in connection.execute(query).all()]


def _event(row: Row[*tuple[Any, ...]]) -> StoredEvent:
    return StoredEvent(*row[: len(_PLAIN)], *details.unpack(*row[len(_PLAIN) :]))


def _parse_cursor(cursor: str) -> SortKey:
    started, _, key = cursor.partition("_")
    try:
        return SortKey(float(started), int(key[:18]))
    except ValueError:
        raise StillwatchError("that is not a page's cursor; start again from the first page") from None
