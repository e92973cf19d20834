"""The cameras that have been heard from, and the records that they could not deliver."""

from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, select
from sqlalchemy.dialects.sqlite import insert

from stillwatch_host.store import ranges
from stillwatch_host.store.database import Database
from stillwatch_host.store.schema import camera_changes, cameras, receipts

_CHANGES = select(camera_changes).where(camera_changes.c.key > bindparam("after")).order_by(camera_changes.c.key)


class StoredCamera(NamedTuple):
    name: str
    last_seen: float | None = None
    status: dict[str, Any] | None = None
    """Its last `status` message."""
    settings: dict[str, Any] | None = None
    """Its last `settings` message."""
    silent: bool = False
    """Its silence has been reported."""


class CameraChange(NamedTuple):
    """A rename, or a removal if there is no new name."""

    key: int
    old: str
    new: str | None


class Loss(NamedTuple):
    """Records that a camera made and no longer had when the recorder asked."""

    camera: str
    epoch: str
    lane: str
    records: int
    ranges: list[list[int]]
    """The first and last number of each run."""
    time: float
    """When the recorder last found some gone."""


class Cameras:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[StoredCamera]:
        """As last saved. A running recorder knows better."""
        with self._database.reading() as connection:
            return [StoredCamera(*row) for row in connection.execute(select(cameras).order_by(cameras.c.name))]

    def save(self, changed: list[StoredCamera]) -> None:
        with self._database.writing() as connection:
            connection.execute(insert(cameras).prefix_with("OR REPLACE"), [camera._asdict() for camera in changed])

    def forget(self, name: str) -> None:
        """Its events and receipts stay."""
        with self._database.writing() as connection:
            connection.execute(delete(cameras).where(cameras.c.name == name))

    def changes(self, *, after: int = 0) -> list[CameraChange]:
        with self._database.reading() as connection:
            return [CameraChange(*row) for row in connection.execute(_CHANGES, {"after": after})]

    def losses(self, *, limit: int = 100) -> list[Loss]:
        """Newest first."""
        query = select(*receipts.c["camera", "epoch", "lane", "lost", "lost_at"]).where(receipts.c.lost_at.is_not(None))
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(receipts.c.lost_at.desc()).limit(limit)).all()
        return [Loss(camera, epoch, lane, ranges.count(lost), lost, time) for camera, epoch, lane, lost, time in rows]
