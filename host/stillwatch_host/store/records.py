"""An event's records as its camera made them, for replay."""

from typing import Any

from sqlalchemy import bindparam, select

from stillwatch.protocol.records import ChangePictureHeader, MaskHeader, Record, SnapshotHeader
from stillwatch_host.store.database import Database
from stillwatch_host.store.events import StoredEvent
from stillwatch_host.store.schema import change_pictures, headers, masks, snapshots

_HEADERS = select(headers.c.json).filter_by(event=bindparam("event")).order_by(headers.c.number)
_PICTURES: dict[Any, Any] = {
    kind: select(body.label("body"), *body.table.c["offset", "published", field]).filter_by(event=bindparam("event"))
    for kind, body, field in [(MaskHeader, masks.c.png, "number"), (SnapshotHeader, snapshots.c.jpeg, "role")]
}
_PICTURES[ChangePictureHeader] = select(
    change_pictures.c.jpeg.label("body"), *change_pictures.c["offset", "published", "index", "role"]
).filter_by(event=bindparam("event"))


class RecordLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, event: StoredEvent) -> list[Record]:
        """All that have public messages, in the order of `published`. Empty if the camera did not give that time.

        Reports lack their sightings and rules, which `tracks` has. Pictures bear the first record's epoch and clock
        readings.
        """
        with self._database.reading() as connection:
            texts = connection.scalars(_HEADERS, {"event": event.key}).all()
            records = [Record.decode(text.encode()) for text in texts]
            if not records:
                return []
            stamp = records[0].header.model_dump(include={"epoch", "number", "boot", "uptime", "time"})
            for kind, query in _PICTURES.items():
                for row in connection.execute(query, {"event": event.key}).mappings():
                    records.append(Record(kind.model_validate({**stamp, **row, "event": event.id}), row["body"]))
        published = [record for record in records if record.header.published is not None]
        return sorted(published, key=lambda record: record.header.published or 0)
