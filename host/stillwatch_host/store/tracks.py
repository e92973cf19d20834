"""The track log: each event's sightings and rules, which tuning replays."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from sqlalchemy import select

from stillwatch.events.rules import anchor_points, inside
from stillwatch.events.types import SIGHTING_STRUCT, Box, Sighting
from stillwatch.settings.rules import Rules
from stillwatch_host.store.database import Database
from stillwatch_host.store.events import ROWS_AT_ONCE, StoredEvent
from stillwatch_host.store.filters import MOTION, EventFilter, Mark, Selection, SortKey
from stillwatch_host.store.footprints import COLUMNS, ROWS
from stillwatch_host.store.schema import events, rules, sightings


def pack(sightings: Iterable[Sequence[float]]) -> bytes:
    return b"".join([SIGHTING_STRUCT.pack(*sighting) for sighting in sightings])


def moving_boxes(packed: bytes, made_under: Rules) -> list[Box]:
    """Where the confirmed tracks in consecutive sightings went, from the event's start, outside ignored zones."""
    seen = list(SIGHTING_STRUCT.iter_unpack(packed))
    confirmed = {row[1] for row in seen if row[7]}
    boxes: list[Box] = []
    latest: dict[int, Box] = {}
    for row in seen:
        ms, track, box = row[0], row[1], row[2:6]
        if ms >= 0 and track in confirmed:
            before, latest[track] = latest.get(track, box), box
            boxes.append(box)
            if box[0] > before[2] or box[2] < before[0] or box[1] > before[3] or box[3] < before[1]:
                boxes += _between(before, box)
    ignored = [zone.points for zone in made_under.zones if zone.kind == "ignore"]

    def is_watched(box: Box) -> bool:
        x, heights = anchor_points(*box)
        return not all(any(inside(polygon, x, y) for polygon in ignored) for y in heights)

    return list(filter(is_watched, boxes)) if ignored else boxes


def _between(first: Box, second: Box) -> list[Box]:
    """Boxes along the straight way from one to another, at most a footprint's cell apart."""
    moves = [end - start for start, end in zip(first, second, strict=True)]
    steps = math.ceil(min(max(map(abs, moves)), 1) * max(COLUMNS, ROWS))
    left, top, right, bottom = (
        [start + move * step / steps for step in range(1, steps)] for start, move in zip(first, moves, strict=True)
    )
    return list(zip(left, top, right, bottom, strict=True))


@dataclass(frozen=True, slots=True)
class Tracks:
    """Iterates over one event's sightings, any number of times, and unpacks only as many as are read."""

    id: str
    camera: str
    started: float
    part: int
    mark: Mark | None
    starred: bool
    rules: Rules | None
    """Events made under equal rules share one object. None if the camera sends no rules."""
    complete: bool
    """The event is over, and has its rules and all its sightings, so that it can be made again."""
    pieces: Sequence[bytes]
    triggered: bool = False
    """The `record` command started or prolonged the event, so the rules alone would not make it."""

    def __iter__(self) -> Iterator[Sighting]:
        """Their `ms` count from the event's start."""
        return map(Sighting._make, chain.from_iterable(map(SIGHTING_STRUCT.iter_unpack, self.pieces)))

    @property
    def continues_at(self) -> int | None:
        """For `find_events` and `makes_event`."""
        return 0 if self.part > 1 else None


class TrackLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, event: StoredEvent) -> Tracks | None:
        """None for a notice."""
        return next(self.each(EventFilter(id=event.id)), None)

    def each(self, where: EventFilter) -> Iterator[Tracks]:
        """The tracks of every motion event that matches, newest first, in flat memory."""
        selection, sort_key = Selection(replace(where, kind=MOTION)), None
        known: dict[int | None, Rules | None] = {None: None}
        columns = events.c[
            "ending",
            "sighting_count",
            "key",
            "rules",
            "id",
            "camera",
            "started",
            "part",
            "mark",
            "starred",
            "triggered",
        ]
        while True:
            query = selection.in_order(*columns, newest_first=True, beyond=sort_key).limit(ROWS_AT_ONCE)
            pieces = defaultdict(list)
            with self._database.reading() as connection:
                rows = connection.execute(query).all()
                packed = select(*sightings.c["event", "packed"]).where(sightings.c.event.in_([row.key for row in rows]))
                for key, piece in connection.execute(packed.order_by(*sightings.primary_key)).all():
                    pieces[key].append(piece)
                unknown = select(rules).where(rules.c.key.in_({row.rules for row in rows} - known.keys()))
                known |= {key: Rules.model_validate_json(json) for key, json in connection.execute(unknown)}
            for ending, count, key, rules_key, id, camera, started, part, mark, starred, triggered in rows:
                complete = bool(ending and rules_key and 0 < count * SIGHTING_STRUCT.size == sum(map(len, pieces[key])))
                yield Tracks(
                    id, camera, started, part, mark, starred, known[rules_key], complete, pieces[key], triggered
                )
            if len(rows) < ROWS_AT_ONCE:
                return
            sort_key = SortKey(rows[-1].started, rows[-1].key)
