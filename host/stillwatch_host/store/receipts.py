"""Which records have arrived, which are lost, and so which are still to be fetched."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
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
MAX_CACHED = 20_000  # epochs in memory; the database has the rest
_FIND = select(receipts).filter_by(epoch=bindparam("epoch"))
_SAVE = insert(receipts).prefix_with("OR REPLACE")


class Stream(NamedTuple):
    """A sequence of records, numbered from 1. Epochs are random, so it needs no camera's name, which may change."""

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


@dataclass(slots=True)
class _Epoch:
    owner: str
    lanes: dict[Lane, Receipt] = field(default_factory=dict)
    inherited: bool = False


class Receipts:
    """Tracks the received and lost record numbers of each stream, and the camera that owns each epoch.

    Changes are made in memory, written by `save` in the transaction that stores the records, and then either
    `committed` or `rolled_back`. So a record counts as received exactly when it is in the database.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._epochs: dict[str, _Epoch] = {}
        self._evict_at = MAX_CACHED
        self._incomplete: defaultdict[str, dict[Stream, None]] = defaultdict(dict)  # by owner, oldest first
        self._as_saved: dict[Stream, Receipt] = {}
        with database.reading() as connection:
            incomplete = connection.execute(select(*receipts.c[Stream._fields]).where(receipts.c.lacking > 0)).all()
        for stream in map(Stream._make, incomplete):
            self._incomplete[self._epoch(stream.epoch).owner][stream] = None

    @property
    def unsaved(self) -> bool:
        return bool(self._as_saved)

    def claim(self, epoch: str, camera: str) -> str:
        """The epoch's owner, which is this camera if no other was heard with it first. Call it before the rest."""
        return self._epoch(epoch, camera).owner

    def transfer(self, epoch: str, camera: str) -> None:
        known = self._epoch(epoch, camera)
        for lane in known.lanes:
            self._incomplete[known.owner].pop(Stream(epoch, lane), None)
        known.owner = camera
        for lane, receipt in known.lanes.items():
            self.keep(Stream(epoch, lane), receipt)

    def is_inherited(self, epoch: str) -> bool:
        """Whether the owner says that the epoch ran under another name. Its statuses repeat it, so it is not saved."""
        return self._epoch(epoch).inherited

    def set_inherited(self, epoch: str, inherited: bool) -> None:
        self._epoch(epoch).inherited = inherited

    def renamed(self, old: str, new: str) -> None:
        """Follow a rename that another process has made in the database."""
        self._incomplete[new] |= self._incomplete.pop(old, {})
        for known in self._epochs.values():
            if known.owner == old:
                known.owner = new

    def get(self, stream: Stream) -> Receipt:
        return self._epoch(stream.epoch).lanes.get(stream.lane) or Receipt()

    def gaps(self, camera: str) -> dict[Stream, Ranges]:
        """Of the epochs that this camera owns."""
        return {stream: self.get(stream).gaps for stream in self._incomplete[camera]}

    def announce(self, stream: Stream, last: int) -> None:
        """The numbers up to this one exist. Raises MessageError past the limits."""
        if last > (receipt := self.get(stream)).announced:
            if not receipt.announced and len(self._incomplete[self._epoch(stream.epoch).owner]) >= MAX_STREAMS:
                raise MessageError(f"it has more than {MAX_STREAMS} incomplete epochs")
            self.keep(stream, receipt._replace(announced=last))

    def has(self, stream: Stream, number: int) -> bool:
        return ranges.contains(self.get(stream).received, number)

    def with_records(self, stream: Stream, numbers: Ranges) -> Receipt:
        """The receipt as it will be once `keep` takes it. Raises MessageError past the limits."""
        received, lost, lost_at, announced = self.get(stream)
        more = ranges.union(received, numbers)
        if len(more) > max(MAX_GAPS, len(received)):
            raise MessageError(f"its records have more than {MAX_GAPS} gaps")
        lost = ranges.difference(lost, numbers)
        return Receipt(more, lost, lost_at if lost else None, max(announced, numbers[-1][1]))

    def keep(self, stream: Stream, receipt: Receipt) -> None:
        self._as_saved.setdefault(stream, self.get(stream))
        known = self._epoch(stream.epoch)
        known.lanes[stream.lane] = receipt
        if receipt.pending:
            self._incomplete[known.owner][stream] = None
        else:
            self._incomplete[known.owner].pop(stream, None)

    def lose(self, stream: Stream, gone: Ranges) -> int:
        """Mark the pending numbers among these as lost, and return their count."""
        receipt = self.get(stream)
        newly = ranges.intersection(receipt.gaps, gone) if receipt.pending else ()
        if newly:
            self.keep(stream, receipt._replace(lost=ranges.union(receipt.lost, newly), lost_at=time.time()))
        return ranges.count(newly)

    def save(self, connection: Connection) -> None:
        if self._as_saved:
            connection.execute(_SAVE, [self._row(stream) for stream in self._as_saved])

    def committed(self) -> None:
        self._as_saved.clear()

    def rolled_back(self) -> None:
        """Records received since the last commit become pending again."""
        for stream, saved in self._as_saved.items():
            self.keep(stream, saved._replace(announced=self.get(stream).announced))

    def _row(self, stream: Stream) -> dict[str, object]:
        receipt, owner = self.get(stream), self._epoch(stream.epoch).owner
        return {"camera": owner, **stream._asdict(), **receipt._asdict(), "lacking": receipt.pending}

    def _epoch(self, epoch: str, claimant: str = "") -> _Epoch:
        if known := self._epochs.get(epoch):
            return known
        if len(self._epochs) >= self._evict_at:
            self._epochs = {stream.epoch: self._epochs[stream.epoch] for stream in self._as_saved}
            self._evict_at = len(self._epochs) + MAX_CACHED
        with self._database.reading() as connection:
            rows = connection.execute(_FIND, {"epoch": epoch}).all()
        known = _Epoch(rows[0].camera if rows else claimant, {row.lane: _receipt(row) for row in rows})
        return self._epochs.setdefault(epoch, known)


def _receipt(row: Row[*tuple[object, ...]]) -> Receipt:
    return Receipt(ranges.union(row.received), ranges.union(row.lost), row.lost_at, row.announced)
