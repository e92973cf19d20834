"""Exactly-once ingestion: records are deduplicated by their receipts, and both are stored in one transaction."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from stillwatch.errors import MessageError
from stillwatch.protocol.records import CropHeader, Record
from stillwatch_host.recorder.feed import CropStored, EventChange, Feed
from stillwatch_host.recorder.pictures import check_body
from stillwatch_host.recorder.refusals import Refusals
from stillwatch_host.store import Store
from stillwatch_host.store.cameras import CameraChange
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
        self._last_change = max((change.key for change in store.cameras.changes()), default=0)
        self._changes: list[CameraChange] = []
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
            self._follow_renames()  # under the write lock, so that nothing is filed under a name that has just gone
            for incoming in batch:
                try:
                    written += self._write_once(writer, incoming)
                except MessageError as error:
                    self._refusals.count_error(incoming.camera, error)
        self.recorded += len(written)
        live = {key for incoming, key in written if key and not incoming.late}
        self.announce({key for _, key in written if key}, new=writer.created, live=live)
        for (_, (header, _), late), _ in written:
            if isinstance(header, CropHeader) and (event := self._store.events.get(header.event)):
                self._feed.announce(CropStored(event, header.object, late))

    def correct_times(self) -> None:
        if self.clocks.unsaved:
            self.announce(self.clocks.save())

    def take_camera_changes(self) -> list[CameraChange]:
        """The renames and removals that other processes have made since the last call."""
        self._follow_renames()
        changes, self._changes = self._changes, []
        return changes

    def interrupt(self, is_abandoned: Callable[[OpenEvent], bool]) -> None:
        """Mark abandoned open events as interrupted. An end record that arrives later overrides this."""
        if keys := [event.key for event in self._open_events.all() if is_abandoned(event)][:ROWS_AT_ONCE]:
            self._open_events.interrupt(keys)
            self.announce(keys)

    def _follow_renames(self) -> None:
        for change in self._store.cameras.changes(after=self._last_change):
            self._last_change = change.key
            self._changes.append(change)
            if change.new:
                self.receipts.renamed(change.old, change.new)

    def _write_once(self, writer: RecordWriter, incoming: Incoming) -> list[tuple[Incoming, int | None]]:
        header = incoming.record.header
        stream, number = Stream(header.epoch, header.lane), header.number
        owner = self.receipts.claim(header.epoch, incoming.camera)
        if owner != incoming.camera and not incoming.late:  # only a backlog can come from a renamed or cloned card
            raise MessageError("the record belongs to another camera")
        if self.receipts.has(stream, number):
            return []
        self.receipts.announce(stream, number)
        receipt = self.receipts.with_records(stream, ((number, number),))
        try:
            check_body(incoming.record)
            key = writer.write(owner, incoming.record, late=incoming.late)
        except MessageError:
            self.receipts.lose(stream, ((number, number),))  # a resend would be just as invalid
            raise
        self.receipts.keep(stream, receipt)
        return [(incoming, key)]

    def announce(self, keys: Iterable[int], new: Iterable[int] = (), live: Iterable[int] = ()) -> None:
        """Tell the feed of these events. Safe in any thread."""
        keys, new, live = sorted(keys), set(new), set(live)
        for start in range(0, len(keys), ROWS_AT_ONCE):
            for event in self._store.events.with_keys(keys[start : start + ROWS_AT_ONCE]):
                self._feed.announce(EventChange(event, event.key in new, event.key not in live))
