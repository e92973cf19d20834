"""Writing records into the tables. They may come in any order, and the outcome is the same."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select, update

from stillwatch.errors import MessageError
from stillwatch.protocol.records import (
    ClipHeader,
    EventHeader,
    Header,
    MaskHeader,
    NoticeHeader,
    Record,
    SnapshotHeader,
)
from stillwatch.settings.rules import Rules
from stillwatch_host.store import clips, tracks
from stillwatch_host.store.activity import widen_footprint
from stillwatch_host.store.clocks import Clocks, OriginSource
from stillwatch_host.store.database import Database
from stillwatch_host.store.pictures import Pictures
from stillwatch_host.store.receipts import Receipts
from stillwatch_host.store.schema import event_zones, events, masks, rules, sightings, snapshots

MAX_EVENT_SIGHTINGS = 100_000

# Built once: making a statement costs several times as much as running it.
_READ = events.c["key", "camera", "deleted", "started", "duration", "ending", "zones", "sighting_count", "footprint"]
_FIND = select(*_READ, events.c.clip_start).where(events.c.id == bindparam("id"))
_CREATE = insert(events).returning(*_READ, events.c.clip_start)
_CHANGE = update(events).where(events.c.key == bindparam("event"))
_FIND_RULES = select(rules.c.key).where(rules.c.json == bindparam("json"))
_ADD_RULES = insert(rules).returning(rules.c.key)
_ADD_ZONE = insert(event_zones).prefix_with("OR IGNORE")
_ADD_SIGHTINGS = insert(sightings).prefix_with("OR IGNORE")
_ADD_MASK = insert(masks).prefix_with("OR IGNORE")
_ADD_SNAPSHOT = insert(snapshots).prefix_with("OR REPLACE")


class RecordWriter:
    """Writes records within one transaction."""

    def __init__(self, connection: Connection, pictures: Pictures, clocks: Clocks, now: float) -> None:
        self.created: set[int] = set()
        """The keys of the events that have appeared."""
        self._connection = connection
        self._pictures = pictures
        self._clocks = clocks
        self._now = now

    def write(self, camera: str, record: Record) -> int | None:
        """The key of the event, if it now looks different in a list. Raises MessageError."""
        header, body = record
        event = self._find_or_create(camera, header.epoch, _event_id(camera, record))
        if event.deleted:
            return None
        key: int = event.key
        match header:
            case EventHeader():
                self._write_event(event, header)
            case NoticeHeader():
                if event.started is None:
                    self._change(event, self._timing(event, header) | {"notice": header.notice, "ending": "quiet"})
            case MaskHeader():
                mask = {"event": key, "number": header.number, "offset": header.offset, "png": body}
                self._connection.execute(_ADD_MASK, mask)
                return None
            case SnapshotHeader():
                snapshot = {"event": key, "role": header.role, "offset": header.offset, "jpeg": body}
                self._connection.execute(_ADD_SNAPSHOT, snapshot)
            case ClipHeader():
                path = self._pictures.clip_path(key)
                if event.clip_start is not None or not clips.add_piece(self._connection, key, header, body, path):
                    return None
        return key

    def _find_or_create(self, camera: str, epoch: str, id: str) -> Any:
        event = self._connection.execute(_FIND, {"id": id}).first()
        if event is None:
            row = {"id": id, "camera": camera, "epoch": epoch, "received": self._now}
            return self._connection.execute(_CREATE, row).one()
        if event.camera != camera:
            raise MessageError("the event belongs to another camera")
        return event

    def _write_event(self, event: Any, header: EventHeader) -> None:
        message, count = header.event, header.earlier + len(header.sightings)
        ending = (message.ending or "quiet") if message.phase == "end" else None
        values: dict[str, Any] = {
            "footprint": widen_footprint(event.footprint, message.boxes),
            "sighting_count": max(event.sighting_count, count),
        }
        if event.started is None:
            values |= self._timing(event, header)
        if event.started is None or _progress(ending, message.duration) > _progress(event.ending, event.duration):
            values |= message.model_dump(include={"duration", "part", "size", "peak", "zones", "boxes"})
            values |= {"ending": ending, "epoch": header.epoch, "number": header.number}
        elif ending and not event.ending:  # a power cut left the camera knowing less of it than we do
            values["ending"] = ending
        if header.rules:
            values["rules"] = self._rules_key(header.rules)
        self._change(event, values)

        place = {"event": event.key, "camera": event.camera, "started": values.get("started", event.started)}
        if zones := set(message.zones) - set(event.zones):
            self._connection.execute(_ADD_ZONE, [place | {"zone": zone} for zone in zones])
        if header.sightings:
            piece = {"event": event.key, "earlier": header.earlier, "packed": tracks.pack(header.sightings)}
            self._connection.execute(_ADD_SIGHTINGS, piece)

    def _timing(self, event: Any, header: Header) -> dict[str, Any]:
        self.created.add(event.key)
        clock, reported = self._clocks.read(event.camera, header, self._now), header.time.timestamp()
        return {
            "started": clock.event_time(reported, header.uptime, self._now),
            "boot": None if clock.source == OriginSource.CONFIRMED else header.boot,
            "uptime": header.uptime,
            "claimed": reported,
        }

    def _change(self, event: Any, values: dict[str, Any]) -> None:
        self._connection.execute(_CHANGE, values | {"event": event.key})

    def _rules_key(self, made_under: Rules) -> int:
        row = {"json": made_under.model_dump_json()}
        return int(self._connection.scalar(_FIND_RULES, row) or self._connection.scalar(_ADD_RULES, row))


@contextmanager
def write_records(database: Database, pictures: Pictures, clocks: Clocks, receipts: Receipts) -> Iterator[RecordWriter]:
    """One transaction, in which records and the changes to their receipts are committed or rolled back together."""
    try:
        with database.writing() as connection:
            yield RecordWriter(connection, pictures, clocks, time.time())
            receipts.save(connection)
    except BaseException:
        receipts.rolled_back()
        raise
    receipts.committed()


def _event_id(camera: str, record: Record) -> str:
    header = record.header
    if isinstance(header, NoticeHeader):
        return f"{header.epoch}-n{header.number}"
    if not isinstance(header, EventHeader):
        return header.event
    if header.event.replay:
        raise MessageError("a replay is never recorded")
    if header.event.camera != camera:
        raise MessageError("the event names another camera")
    if header.earlier + len(header.sightings) > MAX_EVENT_SIGHTINGS:
        raise MessageError(f"the event has more than {MAX_EVENT_SIGHTINGS} sightings")
    return header.event.id


def _progress(ending: str | None, duration: float) -> tuple[bool, float, bool]:
    """Orders the reports of one event. `interrupted` is only a presumption, which later news overrides."""
    return ending not in (None, "interrupted"), duration, ending is not None
