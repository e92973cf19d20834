"""What an event's tracks tell: its objects with their labels, its crossings and its changes.

They are read as JSON in the query that reads the event, so that a page of events is still one query.
"""

import json
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import JSON, ColumnElement, Table, Text, func, select, type_coerce

from stillwatch_host.store.schema import changes, crops, crossings, events, labels

KINDS = ("person", "vehicle", "animal")


class StoredObject(NamedTuple):
    """Times are seconds from the event's start."""

    id: int
    box: list[float]
    offset: float
    """When it was at `box`."""
    zones: list[str]
    """In the order entered."""
    appeared: float
    duration: float
    label: str | None = None
    score: float | None = None
    has_crop: bool = False


class StoredCrossing(NamedTuple):
    line: str
    direction: str
    object: int
    offset: float
    box: list[float]


class StoredChange(NamedTuple):
    number: int
    """Counts the event's changes from 0."""
    kind: str
    offset: float
    box: list[float]
    zones: list[str]


def _rows(table: Table, *names: str) -> ColumnElement[str]:
    """The event's rows in a table as a JSON array of arrays, or NULL if it has none."""
    cells = [func.json(column) if isinstance(column.type, JSON) else column for column in table.c[names]]
    rows = func.nullif(func.json_group_array(func.json_array(*cells)), "[]")
    return select(rows).where(table.c.event == events.c.key).correlate(events).scalar_subquery()


COLUMNS = (
    type_coerce(events.c.loitering, Text),
    type_coerce(events.c.objects, Text),
    _rows(labels, "object", "label", "score"),
    _rows(crops, "object"),
    _rows(crossings, *StoredCrossing._fields),
    _rows(changes, "index", *StoredChange._fields[1:]),
)


def unpack(*columns: str | None) -> tuple[Any, ...]:
    """From `COLUMNS` to the loitering, labels, objects, crossings and changes of a `StoredEvent`."""
    loitering, objects, labelled, cropped, crossed, changed = map(_load, columns)
    label_of = {id: (label, score) for id, label, score in labelled}
    found = {label for label, _ in label_of.values()}
    return (
        loitering,
        [kind for kind in KINDS if kind in found],
        [StoredObject._make((*row, *label_of.get(row[0], (None, None)), [row[0]] in cropped)) for row in objects],
        sorted(map(StoredCrossing._make, crossed), key=attrgetter("offset")),
        sorted(map(StoredChange._make, changed)),
    )


def _load(text: str | None) -> Any:
    return json.loads(text) if text else []
