"""Who uses the space, and how far back each camera's recordings reach."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, func, literal_column, select, true

from stillwatch_host.store.database import Database
from stillwatch_host.store.schema import events, stray_files, usage

HAS_CLIP = events.c.clip_bytes > literal_column("0")  # a literal, or SQLite would not use the partial index


class CameraUsage(NamedTuple):
    camera: str
    events: int
    bytes: int
    """With its clips."""
    clip_bytes: int
    oldest_event: float | None
    """When it started. Starred events are left out, since the history around them may be gone."""
    oldest_clip: float | None


class Space:
    def __init__(self, database: Database) -> None:
        self._database = database

    def cameras(self) -> list[CameraUsage]:
        """Each camera that has events, even if it has been forgotten, in order of name."""
        count, size, clips = (func.sum(column) for column in usage.c["events", "bytes", "clip_bytes"])
        query = select(
            usage.c.camera, count, size + clips, clips, _oldest(true()), _oldest(HAS_CLIP, events.c.received)
        )
        with self._database.reading() as connection:
            rows = connection.execute(query.group_by(usage.c.camera).having(count > 0).order_by(usage.c.camera))
            return [CameraUsage(*row) for row in rows]

    def used_bytes(self) -> int:
        """The database and all clips, including those that no event names."""
        with self._database.reading() as connection:
            clips = connection.scalar(select(func.sum(usage.c.clip_bytes))) or 0
        return self._database.used_bytes() + clips + self.stray_bytes()

    def stray_bytes(self) -> int:
        """Of the clips that no event names."""
        with self._database.reading() as connection:
            return connection.scalar(select(func.sum(stray_files.c.bytes))) or 0


def _oldest(which: ColumnElement[bool], *order: ColumnElement[float]) -> ColumnElement[float]:
    of_camera = events.c.camera == usage.c.camera, events.c.started.is_not(None), events.c.starred != true()
    query = select(events.c.started).where(*of_camera, which).order_by(*order, events.c.started).limit(1)
    return query.correlate(usage).scalar_subquery()
