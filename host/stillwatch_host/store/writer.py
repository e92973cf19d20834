"""Writing records into the tables. They may come in any order, and the outcome is the same."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, bindparam, func, insert, select, update

from stillwatch.errors import MessageError
from stillwatch.events.types import SIGHTING_STRUCT
from stillwatch.protocol.labels import MAX_CROPS
from stillwatch.protocol.messages import MAX_OBJECTS, EventMessage
from stillwatch.protocol.records import (
    ChangeHeader,
    ChangePictureHeader,
    ClipHeader,
    CropHeader,
    CrossingHeader,
    EventHeader,
    Header,
    MaskHeader,
    NoticeHeader,
    Record,
    SnapshotHeader,
)
from stillwatch.settings.rules import Rules
from stillwatch_host.store import clips, footprints, schema, tracks
from stillwatch_host.store.clocks import Clocks
from stillwatch_host.store.database import Database
from stillwatch_host.store.filters import tag
from stillwatch_host.store.receipts import Receipts
from stillwatch_host.store.schema import RUN_TIME, crops, events, rules, sightings

MAX_EVENT_SIGHTINGS = 100_000
MAX_EVENT_DETAILS = 4_096  # crossings of one event, and likewise changes
ROW_BYTES = 600  # that an event takes in the database before it has any records

# Built once: making a statement costs several times as much as running it.
_READ = (
    *events.c["key", "id", "camera", "deleted", "started", "duration", "ending", "zones", "loitering", "objects"],
    *events.c["rules", "sighting_count", "footprint", "bytes", "clip_state", "clip_bytes", "clip_total", "clip_sha256"],
)
_FIND = select(*_READ).where(events.c.id == bindparam("id"))
_CREATE = insert(events).values(received=RUN_TIME, bytes=ROW_BYTES).returning(*_READ)
_CHANGE = update(events).where(events.c.key == bindparam("event"))
_FIND_RULES = select(rules.c.key).where(rules.c.json == bindparam("json"))
_READ_RULES = select(rules.c.json).where(rules.c.key == bindparam("key"))
_ADD_RULES = insert(rules).returning(rules.c.key)
_READ_SIGHTINGS = select(sightings.c.packed).filter_by(event=bindparam("event")).order_by(sightings.c.earlier)
_SIGHTING_BYTES = select(func.total(func.length(sightings.c.packed))).where(sightings.c.event == bindparam("event"))
_COUNT_CROPS = select(func.count()).select_from(crops).filter_by(event=bindparam("event"), object=bindparam("object"))
_COUNT_CROSSINGS = select(func.count()).where(schema.crossings.c.event == bindparam("event"))
_ADD = {name: insert(table).prefix_with("OR REPLACE") for name, table in schema.metadata.tables.items()}
_COLUMNS = {name: set(table.c.keys()) for name, table in schema.metadata.tables.items()}

_parse_rules = lru_cache(maxsize=1024)(Rules.model_validate_json)
_Values = dict[str, Any]


class RecordWriter:
    """Writes records within one transaction."""

    def __init__(self, connection: Connection, folder: Path, clocks: Clocks, now: float) -> None:
        self.created: set[int] = set()
        """The keys of the events that have appeared."""
        self._connection = connection
        self._folder = folder
        self._clocks = clocks
        self._now = now

    def write(self, camera: str, record: Record, *, late: bool = False) -> int | None:
        """The key of the event, if it now looks different in a list. Raises MessageError.

        A late record may belong to another camera's event, since a renamed card sends what it made under its old name.
        """
        header, body = record
        _check(header)
        if isinstance(header, EventHeader) and header.event.camera != camera and not late:
            raise MessageError("the event names another camera")
        event = self._find_or_create(camera, header.epoch, record.event_id)
        if event.camera != camera and not late:
            raise MessageError("the event belongs to another camera")
        if event.deleted:
            return None
        key: int = event.key
        if isinstance(header, ClipHeader):
            return key if clips.add_piece(self._connection, self._folder, event, header, body) else None

        values: _Values = {}
        size = len(body)
        match header:
            case EventHeader():
                packed = tracks.pack(header.sightings)
                values = self._write_report(event, header) | self._write_tracks(event, header, packed)
                size += len(packed)
            case NoticeHeader() if event.started is None:
                values = self._timing(event, header) | {"notice": header.notice, "ending": "quiet"}
            case CrossingHeader():
                self._write_crossing(event, header)
            case ChangeHeader():
                values = self._write_change(event, header)
            case MaskHeader():
                self._add("masks", event, header, png=body)
            case SnapshotHeader():
                self._add("snapshots", event, header, jpeg=body)
            case ChangePictureHeader():
                self._add("change_pictures", event, header, jpeg=body)
            case CropHeader():
                of_object = {"event": key, "object": header.object}
                if self._connection.execute(_COUNT_CROPS, of_object).scalar_one() >= MAX_CROPS:
                    return None
                self._add("crops", event, header, data=body)
        if not body and header.published is not None:
            # Fields that the camera left out stay out, so that a replay has the same bytes.
            sent = header.model_copy(update={"kind": header.kind})
            text = sent.model_dump_json(exclude_unset=True, exclude={"sightings", "rules"})
            self._add("headers", event, header, json=text)
            size += len(text)
        self._connection.execute(_CHANGE, values | {"event": key, "bytes": event.bytes + size})
        return None if header.kind in ("mask", "state") else key

    def _find_or_create(self, camera: str, epoch: str, id: str) -> Any:
        event = self._connection.execute(_FIND, {"id": id}).first()
        return event or self._connection.execute(_CREATE, {"id": id, "camera": camera, "epoch": epoch}).one()

    def _write_report(self, event: Any, header: EventHeader) -> _Values:
        message = header.event
        ending = (message.ending or "quiet") if message.phase == "end" else None
        newest = event.started is None or _progress(ending, message.duration) > _progress(event.ending, event.duration)
        values = self._timing(event, header) if event.started is None else {}
        if newest:
            values |= message.model_dump(include={"duration", "part", "size", "peak", "zones", "boxes"})
            values |= {"ending": ending, "epoch": header.epoch, "number": header.number}
        elif ending and not event.ending:  # a power cut left the camera knowing less of it than we do
            values["ending"] = ending
        if message.triggered:
            values["triggered"] = True
        if message.objects:
            values["objects"] = _merge_objects(event.objects or [], message, newest)
        new_tags = [tag("zone", zone) for zone in message.zones if zone not in event.zones]
        if loitering := set(message.loitering).difference(event.loitering or ()):
            values["loitering"] = sorted(loitering.union(event.loitering or ()))
            new_tags += [tag("loitering", zone) for zone in (None, *loitering)]
        self._tag(event, new_tags)
        return values

    def _write_tracks(self, event: Any, header: EventHeader, packed: bytes) -> _Values:
        """Sightings join the footprint once the rules are known, since those say which places are ignored."""
        count = max(event.sighting_count, header.earlier + len(header.sightings))
        values: _Values = {"sighting_count": count}
        runs, made_under, of_event = [packed], header.rules, {"event": event.key}
        if packed:
            self._add("sightings", event, header, packed=packed)
        if made_under and not event.rules:
            row = {"json": made_under.model_dump_json()}
            values["rules"] = self._connection.scalar(_FIND_RULES, row) or self._connection.scalar(_ADD_RULES, row)
            runs = list(self._connection.scalars(_READ_SIGHTINGS, of_event))
        elif event.rules and not made_under:
            made_under = _parse_rules(self._connection.scalar(_READ_RULES, {"key": event.rules}))
        ended = event.ending or header.event.phase == "end"
        if ended and self._connection.scalar(_SIGHTING_BYTES, of_event) == count * SIGHTING_STRUCT.size:
            # None is missing, so each track can be followed from one record into the next.
            runs = [b"".join(self._connection.scalars(_READ_SIGHTINGS, of_event))]
        moving = [box for run in runs for box in tracks.moving_boxes(run, made_under)] if made_under else []
        return values | {"footprint": footprints.widen(event.footprint, [*header.event.boxes, *moving])}

    def _write_crossing(self, event: Any, header: CrossingHeader) -> None:
        if self._connection.execute(_COUNT_CROSSINGS, {"event": event.key}).scalar_one() >= MAX_EVENT_DETAILS:
            raise MessageError(f"the event has more than {MAX_EVENT_DETAILS} crossings")
        self._add("crossings", event, header)
        line, direction = header.line, header.direction
        self._tag(event, [tag("line", line, direction), tag("line", line, None), tag("line", None, direction)])

    def _write_change(self, event: Any, header: ChangeHeader) -> _Values:
        self._add("changes", event, header, kind=header.change, footprint=footprints.widen(None, [header.box]))
        self._tag(event, [tag("change", header.change), tag("change", None)])
        return {"footprint": footprints.widen(event.footprint, [header.box])}

    def _timing(self, event: Any, header: Header) -> _Values:
        self.created.add(event.key)
        clock, reported = self._clocks.read(event.camera, header, self._now), header.time.timestamp()
        started = clock.event_time(reported, header.uptime, self._now)
        boot = None if clock.settles(started, reported) else header.boot
        return {"started": started, "boot": boot, "uptime": header.uptime, "claimed": reported}

    def _add(self, table: str, event: Any, header: Header, **values: object) -> None:
        """Insert a row. Its other columns are the header's fields of the same names."""
        row = {name: value for name, value in vars(header).items() if name in _COLUMNS[table]}
        self._connection.execute(_ADD[table], row | values | {"event": event.key})

    def _tag(self, event: Any, names: Iterable[str]) -> None:
        """If the event has no start yet, a trigger fills it in later."""
        place = {"event": event.key, "camera": event.camera, "started": event.started}
        if rows := [place | {"tag": name} for name in names]:
            self._connection.execute(_ADD["tags"], rows)


@contextmanager
def write_records(database: Database, clocks: Clocks, receipts: Receipts) -> Iterator[RecordWriter]:
    """One transaction, in which records and the changes to their receipts are committed or rolled back together."""
    try:
        with database.writing() as connection:
            yield RecordWriter(connection, database.folder, clocks, time.time())
            receipts.save(connection)
    except BaseException:
        receipts.rolled_back()
        raise
    receipts.committed()


def _check(header: Header) -> None:
    if isinstance(header, EventHeader):
        if header.event.replay:
            raise MessageError("a replay is never recorded")
        if header.earlier + len(header.sightings) > MAX_EVENT_SIGHTINGS:
            raise MessageError(f"the event has more than {MAX_EVENT_SIGHTINGS} sightings")
    elif isinstance(header, ChangeHeader | ChangePictureHeader) and header.index >= MAX_EVENT_DETAILS:
        raise MessageError(f"the event has more than {MAX_EVENT_DETAILS} changes")


def _merge_objects(known: list[list[Any]], message: EventMessage, newest: bool) -> list[list[Any]]:
    """Each object's latest report, as the first fields of a `StoredObject`. A report lists only the recent ones."""
    objects = {row[0]: row for row in known}
    for each in message.objects:
        if newest or each.id not in objects or each.duration > objects[each.id][-1]:
            offset = each.peak if message.phase == "end" else round(each.appeared + each.duration, 3)
            objects[each.id] = [each.id, each.box, offset, each.zones, each.appeared, each.duration]
    return [objects[id] for id in sorted(objects)[:MAX_OBJECTS]]


def _progress(ending: str | None, duration: float) -> tuple[bool, float, bool]:
    """Orders the reports of one event. `interrupted` is only a presumption, which later news overrides."""
    return ending not in (None, "interrupted"), duration, ending is not None
