"""Numbers records at once, and writes them to disk on a thread of its own, so that a slow card delays nothing."""

import errno
import logging
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

from stillwatch.errors import MessageError
from stillwatch.protocol.commands import RESEND_BATCH
from stillwatch.protocol.messages import Span
from stillwatch.protocol.records import Record
from stillwatch.protocol.wire import LANES, Lane, epoch_of
from stillwatch.settings.schema import JournalSettings
from stillwatch.system.units import MIB
from stillwatch_edge.journal import folder
from stillwatch_edge.journal.segment import ERASED, Segment
from stillwatch_edge.journal.segment_log import SegmentLog

SYNC_INTERVAL = 1.0  # seconds of records that a power cut can lose
RETRY_INTERVAL = 1.0
MAX_WAITING = 8 * MIB  # for each lane, in memory, while the disk fails
BATCH_BYTES = 2 * MIB
DISK_RESERVE = 100 * MIB  # pictures and clips leave this much free for events and for the system
TROUBLE_SECONDS = 600.0
MAX_ERASED = 1_000  # deleted events of this epoch that are remembered, in case more of their records follow

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Lane:
    segment_log: SegmentLog
    last: int = 0
    waiting: deque[tuple[int, bytes]] = field(default_factory=deque)
    waiting_bytes: int = 0
    failure: str | None = None

    def forget_oldest(self) -> None:
        self.waiting_bytes -= len(self.waiting.popleft()[1])


class Journal:
    """Disk errors never raise: records wait in memory, can be resent from there, and `troubles` reports it."""

    def __init__(self, state: Path, epoch: str, budgets: JournalSettings) -> None:
        self._folder, self._epoch = state / "journal", epoch
        self._changed = threading.Condition()
        self._disk = threading.Lock()
        self._closing = self._write_now = False
        self._sync_at: float | None = None
        self._confirmed: dict[tuple[str, Lane], int] = {}
        self._erased: set[str] = set()
        self._losses: dict[str, float] = {}  # each message, and when it expires
        folder.check_format(self._folder)
        self._folder_lock = folder.lock(state)
        self._lanes = {
            name: _Lane(SegmentLog(self._folder / name, epoch, getattr(budgets, name), partial(self._dropped, name)))
            for name in LANES
        }
        for lane in self._lanes.values():
            try:
                lane.segment_log.load()
            except OSError as error:
                self._report_loss(f"cannot read the journal in {self._folder}: {error.strerror}; check its owner")
        self._writer = threading.Thread(target=self._keep_writing, name="journal", daemon=True)
        self._writer.start()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._writer.join()
        if self._folder_lock:
            self._folder_lock.close()

    @property
    def troubles(self) -> list[str]:
        now = time.monotonic()
        failures = {lane.failure for lane in self._lanes.values() if lane.failure}
        return sorted(failures) + [loss for loss, until in list(self._losses.items()) if now < until]

    def knows(self, epoch: str) -> bool:
        """Whether this is the present epoch, or one that has a segment on disk."""
        segments = (segment for lane in self._lanes.values() for segment in reversed(lane.segment_log.segments))
        return epoch == self._epoch or any(segment.epoch == epoch for segment in segments)

    def last(self, lane: Lane) -> int:
        """The latest number given out in this epoch."""
        return self._lanes[lane].last

    def append(self, name: Lane, encode: Callable[[int], bytes], *, urgent: bool = True) -> bytes:
        """Keep and return what `encode` makes of the lane's next number. Unless `urgent`, it waits for a sync."""
        lane = self._lanes[name]
        with self._changed:
            payload = encode(lane.last + 1)
            lane.last += 1
            lane.waiting.append((lane.last, payload))
            lane.waiting_bytes += len(payload)
            while lane.waiting_bytes > MAX_WAITING:
                lane.forget_oldest()
                self._report_loss(f"the disk has not taken the journal's {name} for too long; the oldest are dropped")
            if urgent or self._sync_at is None or lane.waiting_bytes >= MIB:
                self._write_now = True
                self._changed.notify_all()
        return payload

    def is_erased(self, event_id: str | None) -> bool:
        """Whether this event of the present epoch was deleted, so that no more of it may be kept or shown."""
        return event_id in self._erased

    def erase(self, event_ids: Collection[str]) -> None:
        """Replace every record of these events with `ERASED`. Slow. Raises OSError."""
        doomed, epochs = set(event_ids), set(map(epoch_of, event_ids))
        with self._disk, self._changed:
            erased = self._erased | {id for id in doomed if epoch_of(id) == self._epoch}
            self._erased = set(sorted(erased, key=lambda id: (len(id), id))[-MAX_ERASED:])  # the newest
            for lane in self._lanes.values():
                lane.waiting = deque((n, ERASED if _event_of(each) in doomed else each) for n, each in lane.waiting)
                lane.waiting_bytes = sum(len(payload) for _, payload in lane.waiting)
        for name, lane in self._lanes.items():
            for segment in reversed(lane.segment_log.segments):
                # An epoch may begin by closing an event that the one before left open.
                if segment.epoch in epochs or (name, segment.first) == ("events", 1):
                    with self._disk:
                        segment.erase(doomed, _event_of)

    def wait_for_disk(self, name: Lane) -> None:
        """Wait until little is left to write, or writing fails."""
        lane = self._lanes[name]
        with self._changed:
            self._changed.wait_for(lambda: lane.waiting_bytes < MIB or lane.failure or self._closing)

    def held(self) -> list[Span]:
        """Grouped by epoch: this one, then the others from the newest."""
        spans = []
        for name, lane in self._lanes.items():
            with self._changed:
                lasts = {self._epoch: lane.last}
                firsts = {self._epoch: lane.waiting[0][0]} if lane.waiting else {}
            for segment in reversed(lane.segment_log.segments):
                lasts.setdefault(segment.epoch, segment.last)
                if segment.size:
                    firsts[segment.epoch] = segment.first
            spans += [
                Span(epoch=epoch, lane=name, first=min(firsts.get(epoch, last + 1), last + 1), last=last)
                for epoch, last in lasts.items()
                if last
            ]
        epochs = dict.fromkeys([self._epoch, *(span.epoch for span in spans)])
        order = {epoch: index for index, epoch in enumerate(epochs)}
        return sorted(spans, key=lambda span: order[span.epoch])

    def read(self, epoch: str, name: Lane, first: int, last: int) -> tuple[dict[int, bytes], int]:
        """One batch of the records that are still here, and the number through which it looked. Raises OSError."""
        lane, found, size = self._lanes[name], {}, 0
        with self._disk:
            with self._changed:
                waiting = [each for each in lane.waiting if epoch == self._epoch and first <= each[0] <= last]
                last = min(last, lane.last) if epoch == self._epoch else last  # later ones do not exist yet
            for number, payload in chain(lane.segment_log.read(epoch, first, last), waiting):
                found[number] = payload
                size += len(payload)
                if len(found) >= RESEND_BATCH or size >= BATCH_BYTES:
                    last = number
                    break
            kept = [segment for segment in lane.segment_log.segments if segment.epoch == epoch and segment.size]
        expected = sum(max(0, min(each.last, last) - max(each.first, first) + 1) for each in kept)
        if len(found) < expected:
            self._report_loss(f"records are missing from the journal in {self._folder}; check the card")
        return found, last

    def newest_first(self, name: Lane) -> Iterator[bytes]:
        """The records of the latest epoch on disk. Call it before appending any."""
        segments = [segment for segment in self._lanes[name].segment_log.segments if segment.size]
        for segment in reversed(segments):
            if segment.epoch == segments[-1].epoch:
                with suppress(OSError):
                    yield from (payload for _, payload in reversed(list(segment.read())) if payload != ERASED)

    def confirm(self, spans: Iterable[Span]) -> None:
        """Note what a recorder has, so that dropping it is not reported as a loss."""
        self._confirmed |= {(span.epoch, span.lane): span.last for span in spans if self.knows(span.epoch)}

    @property
    def confirmed(self) -> bool:
        """A recorder has everything."""
        return all(self._confirmed.get((span.epoch, span.lane), 0) >= span.last for span in self.held())

    def _keep_writing(self) -> None:
        lanes = self._lanes.values()
        while True:
            with self._changed:
                if any(lane.failure for lane in lanes):
                    self._changed.wait_for(lambda: self._closing, RETRY_INTERVAL)
                else:
                    timeout = None if self._sync_at is None else self._sync_at - time.monotonic()
                    self._changed.wait_for(lambda: self._closing or self._write_now, timeout)
                closing, now, self._write_now = self._closing, time.monotonic(), False
                due = self._sync_at is not None and now >= self._sync_at
                self._sync_at = None if due else self._sync_at or now + SYNC_INTERVAL
            with self._disk:
                for name, lane in self._lanes.items():
                    if lane.waiting or lane.failure or due:
                        self._write_lane(name, sync=due)
                    if closing:
                        lane.segment_log.seal()
            if closing:
                return

    def _write_lane(self, name: Lane, *, sync: bool) -> None:
        lane, failure = self._lanes[name], None
        try:
            if lane.waiting:
                self._write_waiting(name, lane)
            if sync:
                lane.segment_log.sync()
        except OSError as error:
            failure = f"cannot write the journal in {self._folder}: {error.strerror}; new records wait in memory"
            if error.errno == errno.ENOSPC and name == "events":
                with suppress(OSError):
                    any(self._lanes[other].segment_log.drop_oldest() for other in reversed(LANES))
        if failure != lane.failure:
            log.warning(failure or f"The journal takes {name} again.")
        with self._changed:
            lane.failure = failure
            self._changed.notify_all()

    def _write_waiting(self, name: Lane, lane: _Lane) -> None:
        if lane.segment_log.deleted:
            self._report_loss(f"the journal in {self._folder} was deleted; a new one is begun")
            lane.segment_log.seal()
        if not lane.segment_log.writing:
            folder.write_format(self._folder)
        while name != "events" and shutil.disk_usage(self._folder).free < DISK_RESERVE:
            if not (self._lanes["clips"].segment_log.drop_oldest() or lane.segment_log.drop_oldest()):
                raise OSError(errno.ENOSPC, "the disk is too full for pictures")
        with self._changed:
            batch = list(lane.waiting)
        for number, payload in batch:
            lane.segment_log.write(number, payload)
            with self._changed:
                if lane.waiting and lane.waiting[0][0] == number:
                    lane.forget_oldest()

    def _dropped(self, name: Lane, segment: Segment) -> None:
        if self._confirmed.get((segment.epoch, name), 0) < segment.last:
            self._report_loss(
                f"the journal is full and drops {name} that no recorder has; run one, or see journal.{name}"
            )

    def _report_loss(self, sentence: str) -> None:
        now = time.monotonic()
        if self._losses.get(sentence, 0) <= now:
            log.warning(sentence)
        self._losses[sentence] = now + TROUBLE_SECONDS


def _event_of(payload: bytes) -> str | None:
    try:
        return Record.decode(payload).event_id
    except MessageError:
        return None
