"""An event's masks, snapshots, crops, pictures of changes, and clip."""

from pathlib import Path
from typing import Literal, NamedTuple

from sqlalchemy import Select, bindparam, func, select

from stillwatch_host.store.clips import clip_name
from stillwatch_host.store.database import Database
from stillwatch_host.store.events import StoredEvent
from stillwatch_host.store.schema import change_pictures, crops, masks, snapshots

MAX_MASKS = 10_000  # several times what the longest event has

# Built once: making a statement costs several times as much as running it.
_MASKS = select(masks.c.offset, masks.c.png).where(masks.c.event == bindparam("event"))
_MASKS_IN_ORDER = _MASKS.order_by(masks.c.number).limit(MAX_MASKS)
_NEAREST_MASK = _MASKS.order_by(func.abs(masks.c.offset - bindparam("near"))).limit(1)
_SNAPSHOTS = select(snapshots.c.offset, snapshots.c.jpeg).where(snapshots.c.event == bindparam("event"))
_SNAPSHOT = _SNAPSHOTS.order_by(snapshots.c.role != bindparam("role")).limit(1)
_CROPS = select(crops.c.offset, crops.c.data).filter_by(event=bindparam("event"), object=bindparam("object"))
_LEFT, _TOP, _RIGHT, _BOTTOM = (crops.c.box[side].as_float() for side in range(4))
_LARGEST_CROP = _CROPS.order_by(((_RIGHT - _LEFT) * (_BOTTOM - _TOP)).desc()).limit(1)
_CHANGE = select(change_pictures.c.offset, change_pictures.c.jpeg).filter_by(
    event=bindparam("event"), index=bindparam("index"), role=bindparam("role")
)


class Picture(NamedTuple):
    offset: float
    """Seconds from the event's start."""
    data: bytes


class Pictures:
    def __init__(self, database: Database) -> None:
        self._database = database

    def masks(self, event: StoredEvent) -> list[Picture]:
        """PNGs, in order of time."""
        with self._database.reading() as connection:
            return [Picture(*row) for row in connection.execute(_MASKS_IN_ORDER, {"event": event.key})]

    def peak_mask(self, event: StoredEvent) -> Picture | None:
        """The PNG nearest the event's best frame."""
        return self._first(_NEAREST_MASK, event=event.key, near=event.peak)

    def snapshot(self, event: StoredEvent, which: Literal["start", "best"] = "best") -> Picture | None:
        """A JPEG. Until the event ends, its first is also its best."""
        return self._first(_SNAPSHOT, event=event.key, role=which)

    def crop(self, event: StoredEvent, object: int) -> Picture | None:
        """The JPEG of an object in which it is largest."""
        return self._first(_LARGEST_CROP, event=event.key, object=object)

    def change(self, event: StoredEvent, index: int, which: Literal["before", "after"]) -> Picture | None:
        """A JPEG of the whole view."""
        return self._first(_CHANGE, event=event.key, index=index, role=which)

    def clip(self, event: StoredEvent) -> Path | None:
        """The MP4 file, once its beginning has arrived. It grows, but its first `clip_bytes` bytes never change."""
        path = self._database.folder / clip_name(event.id)
        return path if event.clip_start is not None and path.exists() else None

    def _first(self, query: Select[float, bytes], **values: object) -> Picture | None:
        with self._database.reading() as connection:
            row = connection.execute(query, values).first()
        return Picture(*row) if row else None
