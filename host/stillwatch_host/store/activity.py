"""When and where events happen: timelines, heat maps, and counts of crossings."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, get_args

from sqlalchemy import Double, and_, func, select, text

from stillwatch_host.store.database import Database
from stillwatch_host.store.filters import MOTION, Direction, EventFilter, Selection, matching_crossings
from stillwatch_host.store.footprints import COLUMNS, ROWS
from stillwatch_host.store.schema import crossings, events, usage

HEAT_MAP_EVENTS = 10_000
# A loose index scan: it seeks each camera's next tag, rather than read every event's.
_TAGS_IN_USE = text("""
    WITH RECURSIVE found(camera, tag) AS (
        SELECT DISTINCT camera, '' FROM usage WHERE events > 0
        UNION ALL
        SELECT camera, (SELECT min(tag) FROM tags WHERE tags.camera = found.camera AND tags.tag > found.tag)
        FROM found WHERE tag IS NOT NULL
    )
    SELECT camera, tag FROM found WHERE tag IS NOT NULL ORDER BY camera, tag
""")


class Names(NamedTuple):
    zones: list[str]
    lines: list[str]


class LineCount(NamedTuple):
    camera: str
    line: str
    direction: str
    crossings: int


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

    def per_camera(self, where: EventFilter, start: float, end: float, *, bins: int = 1) -> dict[str, list[int]]:
        """The timeline of each camera that has any events."""
        with self._database.reading() as connection:
            names = sorted(connection.scalars(select(usage.c.camera).where(usage.c.events > 0).distinct()))
        return {name: self.timeline(replace(where, camera=name), start, end, bins=bins) for name in names}

    def crossings(self, where: EventFilter) -> list[LineCount]:
        """How often each line was crossed each way in the matching events; with a label, by objects that have it."""
        counts: list[LineCount] = []
        line = events.c.camera, crossings.c.line, crossings.c.direction
        with self._database.reading() as connection:
            for direction in [where.direction] if where.direction else get_args(Direction):
                one_way = replace(where, direction=direction)
                matches = Selection(replace(one_way, label=None)).in_order(*line, func.count(), newest_first=False)
                query = matches.join(crossings, and_(*matching_crossings(one_way))).order_by(None).group_by(*line)
                counts += map(LineCount._make, connection.execute(query))
        return sorted(counts)

    def names(self) -> dict[str, Names]:
        """The zones and lines in the events of each camera that has any, even if it has been forgotten."""
        found: dict[str, Names] = {}
        with self._database.reading() as connection:
            for camera, tag in connection.execute(_TAGS_IN_USE):
                names = found.setdefault(camera, Names([], []))
                match tag.split(":"):
                    case ["zone", zone]:
                        names.zones.append(zone)
                    case ["line", line, ""] if line:
                        names.lines.append(line)
        return found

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
