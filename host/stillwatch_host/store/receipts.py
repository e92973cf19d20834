"""Which records have arrived, which are lost, and so which are still to be fetched."""

import time
from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import Connection, Row, bindparam, insert, select

from stillwatch.errors import MessageError
from stillwatch.protocol.wire import Lane
from stillwatch_host.store import ranges
from stillwatch_host.store.database import Database
from stillwatch_host.store.ranges import Ranges
from stillwatch_host.store.schema import receipts

MAX_GAPS = 1_000  # in one stream
MAX_STREAMS = 1_000  # of one camera that are incomplete at once
_EVICT_EVERY = MAX_STREAMS // 10  # complete streams are dropped from memory; the database has them
_FIND = select(receipts).filter_by(**{name: bindparam(name) for name in ("camera", "epoch", "lane")})
_SAVE = insert(receipts).prefix_with("OR REPLACE")


class Stream(NamedTuple):
    """A sequence of records, numbered from 1."""

    camera: str
    epoch: str
    lane: Lane


class Receipt(NamedTuple):
    received: Ranges = ()
    lost: Ranges = ()
    lost_at: float | None = None
    announced: int = 0

    @property
    def gaps(self) -> Ranges:
        return ranges.difference(((1, self.announced),), ranges.union(self.received, self.lost))

    @property
    def pending(self) -> int:
        return self.announced - ranges.count(self.received) - ranges.count(self.lost)


class Receipts:
    """Tracks the received and lost record numbers of each stream.

    Changes are made in memory, written by `save` in the transaction that stores the records, and then either
    `committed` or `rolled_back`. So a record counts as received exactly when it is in the database.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: defaultdict[str, dict[Stream, Receipt]] = defaultdict(dict)
        self._as_saved: dict[Stream, Receipt] = {}
        with database.reading() as connection:
            for row in connection.execute(select(receipts).where(receipts.c.lacking > 0)):
                self._known[row.camera][Stream(row.camera, row.epoch, row.lane)] = _receipt(row)

    @property
    def unsaved(self) -> bool:
        return bool(self._as_saved)

    def gaps(self, camera: str) -> dict[Stream, Ranges]:
        return {stream: receipt.gaps for stream, receipt in self._known[camera].items() if receipt.pending}

    def announce(self, stream: Stream, last: int) -> None:
        """The numbers up to this one exist. Raises MessageError past the limits."""
        if last > (receipt := self._get(stream)).announced:
            self._set(stream, receipt._replace(announced=last))

    def has(self, stream: Stream, number: int) -> bool:
        return ranges.contains(self._get(stream).received, number)

    def with_record(self, stream: Stream, number: int) -> Receipt:
        """The receipt as it will be once `keep` takes it. Raises MessageError past the limits."""
        received, lost, lost_at, announced = self._get(stream)
        more = ranges.union(received, [(number, number)])
        if len(more) > max(MAX_GAPS, len(received)):
            raise MessageError(f"its records have more than {MAX_GAPS} gaps")
        lost = ranges.difference(lost, ((number, number),))
        return Receipt(more, lost, lost_at if lost else None, max(announced, number))

    def keep(self, stream: Stream, receipt: Receipt) -> None:
        self._set(stream, receipt)

    def lose(self, stream: Stream, gone: Ranges) -> int:
        """Mark the pending numbers among these as lost, and return their count."""
        receipt = self._get(stream)
        if not receipt.pending:
            return 0
        gaps = receipt.gaps
        newly = ranges.difference(gaps, ranges.difference(gaps, gone))
        if newly:
            self._set(stream, receipt._replace(lost=ranges.union(receipt.lost, newly), lost_at=time.time()))
        return ranges.count(newly)

    def save(self, connection: Connection) -> None:
        changed = [(stream, self._get(stream)) for stream in self._as_saved]
        rows = [stream._asdict() | receipt._asdict() | {"lacking": receipt.pending} for stream, receipt in changed]
        if rows:
            connection.execute(_SAVE, rows)

    def committed(self) -> None:
        self._as_saved.clear()

    def rolled_back(self) -> None:
        """Records received since the last commit become pending again."""
        for stream, saved in self._as_saved.items():
            self._known[stream.camera][stream] = saved._replace(announced=self._get(stream).announced)

    def _get(self, stream: Stream) -> Receipt:
        known = self._known[stream.camera]
        if stream not in known:
            if len(known) % _EVICT_EVERY == 0:
                for done in [each for each, it in known.items() if not it.pending and each not in self._as_saved]:
                    del known[done]
            if len(known) >= MAX_STREAMS:
                raise MessageError(f"it has more than {MAX_STREAMS} incomplete epochs")
            with self._database.reading() as connection:
                row = connection.execute(_FIND, stream._asdict()).first()
            known[stream] = _receipt(row) if row else Receipt()
        return known[stream]

    def _set(self, stream: Stream, receipt: Receipt) -> None:
        self._as_saved.setdefault(stream, self._get(stream))
        self._known[stream.camera][stream] = receipt


def _receipt(row: Row[*tuple[object, ...]]) -> Receipt:
    return Receipt(ranges.union(row.received), ranges.union(row.lost), row.lost_at, row.announced)
