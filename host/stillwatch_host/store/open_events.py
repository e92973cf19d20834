"""Events that have started and not yet ended."""

from typing import NamedTuple

from sqlalchemy import select, update

from stillwatch.protocol.messages import Status
from stillwatch_host.store.database import Database
from stillwatch_host.store.schema import events

_OPEN = select(*events.c["key", "id", "camera", "epoch", "number"]).where(
    events.c.ending.is_(None), events.c.started.is_not(None)
)


class OpenEvent(NamedTuple):
    key: int
    id: str
    camera: str
    epoch: str
    number: int

    def is_over_by(self, status: Status) -> bool:
        """Whether a status newer than this event's latest record shows that the event is no longer open."""
        made = [span.last for span in status.held if (span.epoch, span.lane) == (self.epoch, "events")]
        return status.event != self.id and (status.epoch != self.epoch or self.number <= max(made, default=0))


class OpenEvents:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[OpenEvent]:
        with self._database.reading() as connection:
            return [OpenEvent(*row) for row in connection.execute(_OPEN)]

    def interrupt(self, keys: list[int]) -> None:
        with self._database.writing() as connection:
            connection.execute(update(events).where(events.c.key.in_(keys)).values(ending="interrupted"))
