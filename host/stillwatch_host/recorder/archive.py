"""Exactly once: records and their receipts go into the store in one transaction, or neither does."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import select, update

from stillwatch.errors import MessageError
from stillwatch.protocol.messages import Status
from stillwatch.protocol.records import MaskHeader, Record, SnapshotHeader
from stillwatch_host.recorder.feed import EventChange, Feed
from stillwatch_host.recorder.pictures import check_mask, check_snapshot
from stillwatch_host.recorder.refusals import Refusals
from stillwatch_host.store import Store
from stillwatch_host.store.clocks import Clocks
from stillwatch_host.store.events import ROWS_AT_ONCE
from stillwatch_host.store.receipts import Receipts, Stream
from stillwatch_host.store.schema import events
from stillwatch_host.store.writer import RecordWriter

_OPEN = select(*events.c["key", "id", "camera", "epoch", "number"]).where(
    events.c.ending.is_(None), events.c.started.is_not(None)
)


class Incoming(NamedTuple):
    camera: str
    record: Record
    late: bool


class OpenEvent(NamedTuple):
    key: int
    id: str
    camera: str
    epoch: str
    number: int

    def is_over_by(self, status: Status) -> bool:
        """Whether a status that was made after this event's latest record no longer names it."""
        made = [span.last for span in status.held if (span.epoch, span.lane) == (self.epoch, "events")]
        return status.event != self.id and (status.epoch != self.epoch or self.number <= max(made, default=0))


class Archive:
    """Every method that writes raises StorageError if it cannot, and then has changed nothing."""

    def __init__(self, store: Store, feed: Feed, refusals: Refusals) -> None:
        self.receipts = Receipts(store.database)
        self.clocks = Clocks(store.database)
        self.recorded = 0
        self._store = store
        self._feed = feed
        self._refusals = refusals

    def file(self, batch: Sequence[Incoming]) -> None:
        """Store those that are new, and any other change to the receipts."""
        if not batch and not self.receipts.unsaved:
            return
        filed: list[tuple[Incoming, int | None]] = []
        try:
            with self._store.database.writing() as connection:
                filing = RecordWriter(connection, self._store.pictures, self.clocks, time.time())
                for incoming in batch:
                    try:
                        filed += self._file_once(filing, incoming)
                    except MessageError as error:
                        self._refusals.count_error(incoming.camera, error)
                self.receipts.save(connection)
        except BaseException:
            self.receipts.rolled_back()
            raise
        self.receipts.committed()
        self.recorded += len(filed)
        live = {key for incoming, key in filed if key and not incoming.late}
        self._announce({key for _, key in filed if key}, new=filing.created, live=live)

    def correct_times(self) -> None:
        if self.clocks.unsaved:
            with self._store.database.writing() as connection:
                moved = self.clocks.save(connection)
            self.clocks.committed()
            self._announce(moved)

    def interrupt(self, is_abandoned: Callable[[OpenEvent], bool]) -> None:
        """Close open events whose end will not come. If it does after all, it wins."""
        with self._store.database.reading() as connection:
            keys = [row.key for row in connection.execute(_OPEN).all() if is_abandoned(OpenEvent(*row))][:ROWS_AT_ONCE]
        if keys:
            with self._store.database.writing() as connection:
                connection.execute(update(events).where(events.c.key.in_(keys)).values(ending="interrupted"))
            self._announce(keys)

    def _file_once(self, filing: RecordWriter, incoming: Incoming) -> list[tuple[Incoming, int | None]]:
        header, body = incoming.record
        stream, number = Stream(incoming.camera, header.epoch, header.lane), header.number
        if self.receipts.has(stream, number):
            return []
        self.receipts.announce(stream, number)
        receipt = self.receipts.with_record(stream, number)
        try:
            if isinstance(header, MaskHeader):
                check_mask(body)
            elif isinstance(header, SnapshotHeader):
                check_snapshot(body)
            key = filing.file(incoming.camera, incoming.record)
        except MessageError:
            self.receipts.lose(stream, ((number, number),))  # asking again would bring the same
            raise
        self.receipts.keep(stream, receipt)
        return [(incoming, key)]

    def _announce(self, keys: Iterable[int], new: Iterable[int] = (), live: Iterable[int] = ()) -> None:
        keys, new, live = sorted(keys), set(new), set(live)
        for start in range(0, len(keys), ROWS_AT_ONCE):
            for event in self._store.events.with_keys(keys[start : start + ROWS_AT_ONCE]):
                self._feed.announce(EventChange(event, event.key in new, event.key not in live))
