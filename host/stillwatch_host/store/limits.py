"""The limits of age and size, which the data folder remembers, and what changing them would cost."""

from typing import NamedTuple

from sqlalchemy import func, select, true, update

from stillwatch_host.quantities import format_duration, format_size
from stillwatch_host.store.database import Database
from stillwatch_host.store.schema import events, retention, usage
from stillwatch_host.store.space import Space

LARGE_SHARE = 0.1  # of the events or of the bytes: only `prune` may delete more at once


class Limits(NamedTuple):
    """None is no limit."""

    age: float | None
    """In seconds."""
    size: int | None
    """Of the database and clips, in bytes."""

    @property
    def as_options(self) -> str:
        age = "forever" if self.age is None else format_duration(self.age)
        return f"--keep {age} --keep-size {'unlimited' if self.size is None else format_size(self.size)}"


class Excess(NamedTuple):
    """What lies beyond some limits."""

    events: int
    """Those that are too old."""
    bytes: int
    """Theirs, or the amount over the size limit if that is more."""
    large: bool

    def __str__(self) -> str:
        return f"about {format_size(self.bytes)}" + (
            f" ({self.events:,} event{'s' * (self.events > 1)} by age)" * bool(self.events)
        )


class StoredLimits:
    def __init__(self, database: Database, space: Space) -> None:
        self._database = database
        self._space = space

    def get(self) -> Limits:
        with self._database.reading() as connection:
            return Limits(*connection.execute(select(retention.c.age, retention.c.size)).one())

    def set(self, limits: Limits) -> None:
        """A running recorder follows them within seconds."""
        with self._database.writing() as connection:
            connection.execute(update(retention).values(limits._asdict()))

    def excess(self, limits: Limits, now: float) -> Excess:
        used = self._space.used_bytes()
        old = old_bytes = 0
        with self._database.reading() as connection:
            total = connection.scalar(select(func.total(usage.c.events)))
            if limits.age is not None:
                totals = select(func.count(), func.total(events.c.bytes + events.c.clip_bytes))
                too_old = events.c.started < now - limits.age, events.c.starred != true()
                old, old_bytes = connection.execute(totals.where(*too_old)).one()
        size = int(max(old_bytes, 0 if limits.size is None else used - limits.size))
        return Excess(old, size, bool(total) and (old > LARGE_SHARE * total or size > LARGE_SHARE * used))
