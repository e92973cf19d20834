"""When and where events happen: timelines and heat maps."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import Double, func, select

from stillwatch_host.store.database import Database
from stillwatch_host.store.filters import MOTION, EventFilter, Selection
from stillwatch_host.store.schema import events

COLUMNS, ROWS = 48, 32
HEAT_MAP_EVENTS = 10_000
_FOOTPRINT_BYTES = COLUMNS * ROWS // 8
_STACKS = [sum(1 << row * COLUMNS for row in range(height)) for height in range(ROWS + 1)]


def widen_footprint(footprint: bytes | None, boxes: Iterable[Sequence[float]]) -> bytes:
    """A footprint has one bit for each cell of the grid that an event's boxes have touched."""
    bits = int.from_bytes(footprint or b"", "little")
    for left, top, right, bottom in boxes:
        x, y = min(int(left * COLUMNS), COLUMNS - 1), min(int(top * ROWS), ROWS - 1)
        width, height = max(math.ceil(right * COLUMNS) - x, 1), max(math.ceil(bottom * ROWS) - y, 1)
        bits |= ((1 << width) - 1) * _STACKS[height] << y * COLUMNS + x
    return bits.to_bytes(_FOOTPRINT_BYTES, "little")


class HeatMap(NamedTuple):
    cells: list[list[int]]
    """Rows from the top: how many events touched each cell."""
    events: int
    """How many were counted."""


class Activity:
    def __init__(self, database: Database) -> None:
        self._database = database

    def timeline(self, where: EventFilter, start: float, end: float, *, bins: int = 288) -> list[int]:
        """How many events started in each of some equal spans."""
        return self._counts(where, [start + (end - start) * index / bins for index in range(bins + 1)])

    def heat_map(self, where: EventFilter, *, limit: int = HEAT_MAP_EVENTS) -> HeatMap:
        """Where the newest matches moved."""
        import numpy as np

        query = Selection(replace(where, kind=MOTION)).in_order(events.c.footprint, newest_first=True).limit(limit)
        with self._database.reading() as connection:
            footprints = connection.scalars(query).all()
        bits = np.unpackbits(np.frombuffer(b"".join(footprints), np.uint8), bitorder="little")
        return HeatMap(bits.reshape(-1, ROWS, COLUMNS).sum(axis=0, dtype=np.uint32).tolist(), len(footprints))

    def _counts(self, where: EventFilter, edges: Sequence[float]) -> list[int]:
        # Counting each span as a range of an index is several times faster than GROUP BY, which sorts.
        since = -math.inf if where.since is None else where.since
        until = math.inf if where.until is None else where.until
        spans = json.dumps([(max(start, since), min(end, until)) for start, end in pairwise(edges)])
        span = func.json_each(spans).table_valued("key", "value")
        start, end = (func.json_extract(span.c.value, path, type_=Double) for path in ("$[0]", "$[1]"))
        selection = Selection(where)
        count = selection.at_any_time(func.count()).where(selection.started >= start, selection.started < end)
        with self._database.reading() as connection:
            return list(connection.scalars(select(count.scalar_subquery()).select_from(span).order_by(span.c.key)))
