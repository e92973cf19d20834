"""An event's masks, snapshots and clip."""

from pathlib import Path
from typing import Literal, NamedTuple

from sqlalchemy import Select, bindparam, func, select

from stillwatch_host.store.database import Database
from stillwatch_host.store.events import StoredEvent
from stillwatch_host.store.schema import masks, snapshots

MAX_MASKS = 10_000  # several times what the longest event has

# Built once: making a statement costs several times as much as running it.
_MASKS = select(masks.c.offset, masks.c.png).where(masks.c.event == bindparam("event"))
_MASKS_IN_ORDER = _MASKS.order_by(masks.c.number).limit(MAX_MASKS)
_NEAREST_MASK = _MASKS.order_by(func.abs(masks.c.offset - bindparam("near"))).limit(1)
_SNAPSHOTS = select(snapshots.c.offset, snapshots.c.jpeg).where(snapshots.c.event == bindparam("event"))
_SNAPSHOT = _SNAPSHOTS.order_by(snapshots.c.role != bindparam("role")).limit(1)


class Picture(NamedTuple):
    offset: float
    """Seconds from the event's start."""
    data: bytes


class Pictures:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._clips = database.path.parent / "clips"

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

    def clip(self, event: StoredEvent) -> Path | None:
        """The MP4 file, once all of it has arrived."""
        path = self.clip_path(event.key)
        return path if event.clip_start is not None and path.exists() else None

    def clip_path(self, key: int) -> Path:
        """Named by our own number, so that no text from a camera becomes a path."""
        return self._clips / str(key // 1000) / f"{key}.mp4"

    def _first(self, query: Select[float, bytes], **values: object) -> Picture | None:
        with self._database.reading() as connection:
            row = connection.execute(query, values).first()
        return Picture(*row) if row else None
