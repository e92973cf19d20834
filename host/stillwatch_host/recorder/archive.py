"""Exactly-once ingestion: records are deduplicated by their receipts, and both are stored in one transaction."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from stillwatch.errors import MessageError
from stillwatch.protocol.records import CropHeader, Record
from stillwatch_host.recorder.feed import CropStored, EventChange, Feed
from stillwatch_host.recorder.pictures import check_body
from stillwatch_host.recorder.refusals import Refusals
from stillwatch_host.store import Store
from stillwatch_host.store.clocks import Clocks
from stillwatch_host.store.events import ROWS_AT_ONCE
from stillwatch_host.store.open_events import OpenEvent, OpenEvents
from stillwatch_host.store.receipts import Receipts, Stream
from stillwatch_host.store.writer import RecordWriter, write_records


class Incoming(NamedTuple):
    camera: str
    record: Record
    late: bool


class Archive:
    """Every method that writes raises StorageError if it cannot, and then has changed nothing."""

    def __init__(self, store: Store, feed: Feed, refusals: Refusals) -> None:
        self.receipts = Receipts(store.database)
        self.clocks = Clocks(store.database)
        self.recorded = 0
        self._store = store
        self._open_events = OpenEvents(store.database)
        self._feed = feed
        self._refusals = refusals

    def write(self, batch: Sequence[Incoming]) -> None:
        """Store the records that are new, and save any pending change to the receipts."""
        if not batch and not self.receipts.unsaved:
            return
        written: list[tuple[Incoming, int | None]] = []
        with write_records(self._store.database, self.clocks, self.receipts) as writer:
            for incoming in batch:
                try:
                    written += self._write_once(writer, incoming)
                except MessageError as error:
                    self._refusals.count_error(incoming.camera, error)
        self.recorded += len(written)
        live = {key for incoming, key in written if key and not incoming.late}
        self._announce({key for _, key in written if key}, new=writer.created, live=live)
        for (_, (header, _), late), _ in written:
            if isinstance(header, CropHeader) and (event := self._store.events.get(header.event)):
                self._feed.announce(CropStored(event, header.object, late))

    def correct_times(self) -> None:
        if self.clocks.unsaved:
            self._announce(self.clocks.save())

    def interrupt(self, is_abandoned: Callable[[OpenEvent], bool]) -> None:
        """Mark abandoned open events as interrupted. An end record that arrives later overrides this."""
        if keys := [event.key for event in self._open_events.all() if is_abandoned(event)][:ROWS_AT_ONCE]:
            self._open_events.interrupt(keys)
            self._announce(keys)

    def _write_once(self, writer: RecordWriter, incoming: Incoming) -> list[tuple[Incoming, int | None]]:
        header = incoming.record.header
        stream, number = Stream(incoming.camera, header.epoch, header.lane), header.number
        if self.receipts.has(stream, number):
            return []
        self.receipts.announce(stream, number)
        receipt = self.receipts.with_record(stream, number)
        try:
            check_body(incoming.record)
            key = writer.write(incoming.camera, incoming.record, late=incoming.late)
        except MessageError:
            self.receipts.lose(stream, ((number, number),))  # a resend would be just as invalid
            raise
        self.receipts.keep(stream, receipt)
        return [(incoming, key)]

    def _announce(self, keys: Iterable[int], new: Iterable[int] = (), live: Iterable[int] = ()) -> None:
        keys, new, live = sorted(keys), set(new), set(live)
        for start in range(0, len(keys), ROWS_AT_ONCE):
            for event in self._store.events.with_keys(keys[start : start + ROWS_AT_ONCE]):
                self._feed.announce(EventChange(event, event.key in new, event.key not in live))
