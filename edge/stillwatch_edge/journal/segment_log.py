"""A segmented append-only log for one lane, kept within the lane's size budget."""

from collections.abc import Callable, Iterator
from pathlib import Path

from stillwatch.system.units import MIB
from stillwatch_edge.journal.segment import Segment

MAX_SEGMENT = 2 * MIB  # one is read whole to resend any of it
MAX_SEGMENTS = 1000  # beyond those that the budget needs; each start that records something adds one


class SegmentLog:
    """One thread at a time may use it, but `segments` can be read by any: it is replaced, never changed."""

    def __init__(self, folder: Path, epoch: str, budget: int, on_drop: Callable[[Segment], None]) -> None:
        self.segments: tuple[Segment, ...] = ()
        self._folder, self._epoch, self._budget, self._on_drop = folder, epoch, budget, on_drop
        self._segment_size = min(budget // 8, MAX_SEGMENT)
        self._open: Segment | None = None

    def load(self) -> None:
        found = (Segment.find(path) for path in self._folder.iterdir()) if self._folder.is_dir() else ()
        self.segments = tuple(sorted(filter(None, found), key=lambda segment: segment.order))

    @property
    def writing(self) -> bool:
        return self._open is not None

    @property
    def deleted(self) -> bool:
        return self._open is not None and self._open.deleted

    def write(self, number: int, payload: bytes) -> None:
        if self._open and self._open.size and self._open.size + len(payload) > self._segment_size:
            self.seal()
        if self._open is None:
            self._make_room(max(self._segment_size, len(payload)))
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            order = self.segments[-1].order + 1 if self.segments else 1
            self._open = Segment.create(self._folder, order, self._epoch, number)
            self.segments += (self._open,)
        self._open.append(number, payload)

    def read(self, epoch: str, first: int, last: int) -> Iterator[tuple[int, bytes]]:
        for segment in self.segments:
            if segment.epoch == epoch and segment.size and segment.first <= last and first <= segment.last:
                yield from ((number, payload) for number, payload in segment.read() if first <= number <= last)

    def sync(self) -> None:
        if self._open:
            self._open.sync()

    def seal(self) -> None:
        if self._open:
            self._open.seal()
            self._open = None

    def drop_oldest(self) -> bool:
        """False if there is nothing left to drop."""
        oldest = next((segment for segment in self.segments if segment.size and segment is not self._open), None)
        if oldest is None:
            return False
        if any(segment.epoch == oldest.epoch and segment.order > oldest.order for segment in self.segments):
            self._remove(oldest)
        else:
            oldest.empty()  # a tombstone: its name tells a late recorder how many records there were
        self._on_drop(oldest)
        return True

    def _make_room(self, size: int) -> None:
        while sum(segment.size for segment in self.segments) + size > self._budget and self.drop_oldest():
            pass
        for surplus in self.segments[: -MAX_SEGMENTS - 2 * self._budget // self._segment_size]:
            self._remove(surplus)
            if surplus.size:
                self._on_drop(surplus)

    def _remove(self, segment: Segment) -> None:
        segment.path.unlink(missing_ok=True)
        self.segments = tuple(other for other in self.segments if other is not segment)
