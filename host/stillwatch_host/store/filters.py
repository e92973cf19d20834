"""Which events: the one filter behind `events`, `replay`, `export`, tuning and the dashboard."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Select, exists, select, true, tuple_

from stillwatch_host.store.schema import event_zones, events

Mark = Literal["real", "false"]
MOTION = "motion"


@dataclass(frozen=True, slots=True)
class EventFilter:
    """An event must pass every field that is set."""

    camera: str | None = None
    zone: str | None = None
    id: str | None = None
    since: float | None = None
    """Started at or after this, in seconds since 1970."""
    until: float | None = None
    """Started before this."""
    kind: str | None = None
    """`motion`, or a notice's kind."""
    mark: Mark | Literal["unmarked"] | None = None
    starred: bool | None = None


EVERYTHING = EventFilter()


class SortKey(NamedTuple):
    """An event's position in time order. It stays valid after the event is deleted."""

    started: float
    key: int


class Selection:
    """A filter as SQL, arranged so that SQLite walks the shortest index that is already in order of time."""

    def __init__(self, where: EventFilter) -> None:
        notice = where.kind not in (None, MOTION)
        rare = bool(where.id or notice or where.starred or where.mark in ("real", "false"))
        by_zone = where.zone is not None and not rare
        scanned = event_zones if by_zone else events
        self.started: ColumnElement[float] = scanned.c.started
        self._key = event_zones.c.event if by_zone else events.c.key
        self._source = event_zones.join(events) if by_zone else events
        self._since, self._until = where.since, where.until

        conditions: list[ColumnElement[bool]] = []
        if where.camera is not None:
            # Wrapping the column in an expression takes its index out of the planner's choice.
            conditions.append((scanned.c.camera + "" if rare else scanned.c.camera) == where.camera)
        if by_zone:
            conditions.append(event_zones.c.zone == where.zone)
        elif where.zone is not None:
            conditions.append(exists().where(event_zones.c.event == events.c.key, event_zones.c.zone == where.zone))
        if where.id is not None:
            conditions.append(events.c.id == where.id)
        if where.kind is not None:
            conditions.append(events.c.notice == (where.kind if notice else None))
        if where.mark is not None:
            conditions.append(events.c.mark == (None if where.mark == "unmarked" else where.mark))
        if where.starred is not None:
            conditions.append(events.c.starred == true() if where.starred else events.c.starred != true())
        self._conditions = conditions

    def at_any_time(self, *columns: Any) -> Select[*tuple[Any, ...]]:
        """Without `since` and `until`, for a caller that sets a range of its own."""
        return select(*columns).select_from(self._source).where(*self._conditions)

    def in_order(self, *columns: Any, newest_first: bool, beyond: SortKey | None = None) -> Select[*tuple[Any, ...]]:
        """The matches in time order, from one end or from just past a sort key."""
        since, until = self._since, self._until
        query = self.at_any_time(*columns).where(self.started.is_not(None))
        if beyond is not None:
            # Given two bounds on one side, SQLite may seek by the looser, so only the tighter is passed on.
            sort_key = tuple_(self.started, self._key)
            if newest_first and (until is None or beyond.started < until):
                query, until = query.where(sort_key < tuple_(*beyond)), None
            elif not newest_first and (since is None or beyond.started >= since):
                query, since = query.where(sort_key > tuple_(*beyond)), None
        if since is not None:
            query = query.where(self.started >= since)
        if until is not None:
            query = query.where(self.started < until)
        order = (self.started.desc(), self._key.desc()) if newest_first else (self.started, self._key)
        return query.order_by(*order)
