"""Which events: the one filter behind `events`, `replay`, `export`, tuning and the dashboard."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import Boolean, ColumnElement, Select, exists, func, select, true, tuple_

from stillwatch_host.store import footprints
from stillwatch_host.store.schema import changes, crossings, events, labels, tags

Mark = Literal["real", "false"]
Direction = Literal["in", "out"]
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
    line: str | None = None
    """Something crossed this line."""
    direction: Direction | None = None
    """Something crossed `line`, or any line, in this direction."""
    change: Literal["left", "taken", "any"] | None = None
    loitering: Literal[True] | None = None
    """Something loitered in `zone`, or in any zone."""
    label: str | None = None
    """An object has this label. With `line` or `direction`, the object that crossed."""
    region: tuple[tuple[float, float], ...] | None = None
    """A polygon that a track crossed, or in which something was left or taken. With `change`, only the latter."""


EVERYTHING = EventFilter()


class SortKey(NamedTuple):
    """An event's position in time order. It stays valid after the event is deleted."""

    started: float
    key: int


def tag(kind: str, *names: str | None) -> str:
    """Such as `zone:gate`. An empty name stands for any, so `line::in` is a crossing of any line inwards."""
    return ":".join([kind, *(name or "" for name in names)])


class Selection:
    """A filter as SQL, arranged so that SQLite walks the shortest index that is already in order of time."""

    def __init__(self, where: EventFilter) -> None:
        notice = where.kind not in (None, MOTION)
        rare = bool(where.id or notice or where.starred or where.mark in ("real", "false"))
        wanted = _tags(where)
        by_tag = bool(wanted) and not rare
        scanned = tags.alias("scanned") if by_tag else events
        self.started: ColumnElement[float] = scanned.c.started
        self._key = scanned.c.event if by_tag else events.c.key
        self._source = scanned.join(events) if by_tag else events
        self._since, self._until = where.since, where.until

        conditions: list[ColumnElement[bool]] = []
        if where.camera is not None:
            # Wrapping the column in an expression takes its index out of the planner's choice.
            conditions.append((scanned.c.camera + "" if rare else scanned.c.camera) == where.camera)
        if by_tag:
            conditions.append(scanned.c.tag == wanted.pop(0))
        conditions += [exists().where(tags.c.event == events.c.key, tags.c.tag == each) for each in wanted]
        if where.id is not None:
            conditions.append(events.c.id == where.id)
        if where.kind is not None:
            conditions.append(events.c.notice == (where.kind if notice else None))
        if where.mark is not None:
            conditions.append(events.c.mark == (None if where.mark == "unmarked" else where.mark))
        if where.starred is not None:
            conditions.append(events.c.starred == true() if where.starred else events.c.starred != true())
        if where.label is not None and (where.line or where.direction):
            conditions.append(exists().where(*matching_crossings(where)))
        if where.region is not None:
            conditions.append(_in_region(where, footprints.of_polygon(where.region)))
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


def matching_crossings(where: EventFilter) -> list[ColumnElement[bool]]:
    """Conditions on an event's crossings: the filter's line, its direction, and the label of what crossed."""
    conditions = [crossings.c.event == events.c.key]
    if where.line is not None:
        conditions.append(crossings.c.line == where.line)
    if where.direction is not None:
        conditions.append(crossings.c.direction == where.direction)
    if where.label is not None:
        of_object = (labels.c.event == crossings.c.event) & (labels.c.object == crossings.c.object)
        conditions.append(exists().where(of_object, labels.c.label == where.label).correlate(crossings))
    return conditions


def _tags(where: EventFilter) -> list[str]:
    """The tags that a match has, with the one that is likely to be rarest first."""
    wanted = {
        tag("change", None if where.change == "any" else where.change): where.change,
        tag("loitering", where.zone): where.loitering,
        tag("line", where.line, where.direction): where.line is not None or where.direction,
        tag("label", where.label): where.label is not None,
        tag("zone", where.zone): where.zone is not None,
    }
    return [name for name, asked in wanted.items() if asked]


def _in_region(where: EventFilter, region: bytes) -> ColumnElement[bool]:
    if where.change is None:
        return func.overlap(events.c.footprint, region, type_=Boolean)
    of_kind = true() if where.change == "any" else changes.c.kind == where.change
    return exists().where(changes.c.event == events.c.key, of_kind, func.overlap(changes.c.footprint, region))
