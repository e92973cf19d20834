"""Events that a user has deleted, which every journal that holds them must erase too."""

from collections.abc import Sequence

from sqlalchemy import and_, false, func, not_, select, update

from stillwatch.protocol.wire import epoch_of
from stillwatch_host.store.database import Database
from stillwatch_host.store.schema import erasures


class Erasures:
    def __init__(self, database: Database) -> None:
        self._database = database

    def count(self) -> int:
        """It only grows, whichever process deletes."""
        with self._database.reading() as connection:
            return connection.execute(select(func.count()).select_from(erasures)).scalar_one()

    def unconfirmed_epochs(self) -> set[str]:
        query = select(erasures.c.event).where(erasures.c.confirmed == false())
        with self._database.reading() as connection:
            return set(map(epoch_of, connection.scalars(query)))

    def due(self, camera: str, epoch: str, *, after: str, limit: int) -> list[str]:
        """In order, the ids in this epoch that this camera was not the last to erase."""
        in_epoch = and_(erasures.c.event > max(after, f"{epoch}-"), erasures.c.event < f"{epoch}.")
        query = select(erasures.c.event).where(in_epoch, not_(and_(erasures.c.confirmed, erasures.c.camera == camera)))
        with self._database.reading() as connection:
            return list(connection.scalars(query.order_by(erasures.c.event).limit(limit)))

    def confirm(self, camera: str, event_ids: Sequence[str]) -> None:
        with self._database.writing() as connection:
            connection.execute(
                update(erasures).where(erasures.c.event.in_(event_ids)).values(camera=camera, confirmed=True)
            )
