"""The public messages of recorded events, each with the time at which it was first published."""

import heapq
import math
from collections.abc import Iterable, Iterator
from itertools import count, groupby
from typing import NamedTuple

from stillwatch.protocol.labels import LabelsMessage, ObjectLabel, kinds_of
from stillwatch.protocol.public import PublicMessage, public_messages
from stillwatch.protocol.records import EventHeader, NoticeHeader, Record
from stillwatch.protocol.topics import OFF, ON, NamedSubtopic, Subtopic
from stillwatch_host.replay.reconstruction import Timed, end_record, reconstruct
from stillwatch_host.store import Store, StoredEvent
from stillwatch_host.store.filters import MOTION

_TICK = 1e-6  # seconds
CLOCK_TOLERANCE = 1.0  # seconds by which two events may disagree on when their camera's monotonic clock read zero


class TimedMessage(NamedTuple):
    time: float
    order: int
    camera: str
    subtopic: str
    payload: bytes
    qos: int = 1
    state: bool = False
    last: bool = False
    """It is its event's last."""


def timed_messages(store: Store, events: Iterable[StoredEvent]) -> Iterator[TimedMessage]:
    """The messages of these events, in order of time. Only events that overlap are in memory together."""
    timeline = _Timeline(store)
    for event in events:
        yield from timeline.take_before(event.started - 2 * CLOCK_TOLERANCE)
        timeline.add(event)
    yield from timeline.take_before(math.inf)


class _Timeline:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[TimedMessage] = []
        self._order = count()
        self._origins: dict[tuple[str, str], float] = {}
        self._busy_until: dict[str, float] = {}
        self._closing: dict[tuple[str, int], dict[int, str]] = {}
        """By camera and next part: the order and subtopic of each OFF that the part would make needless."""

    def take_before(self, time: float) -> Iterator[TimedMessage]:
        while self._waiting and self._waiting[0].time < time:
            yield heapq.heappop(self._waiting)

    def add(self, event: StoredEvent) -> None:
        origin, records = self._records(event)
        timed = [
            (at, message) for at, record in records for message in public_messages(record, event.camera, replay=True)
        ]
        ended = next((at for at, record in records if _is_end(record)), records[-1][0])
        ended = max([ended, *(at for at, message in timed if message.state)])  # the states follow the last report
        timed += _label_messages(self._store, event, event.started - origin, records[0][0], ended)
        timed.sort(key=lambda each: each[0])

        for index, (at, message) in enumerate(timed, 1):
            self._push(origin + at, event.camera, message, last=index == len(timed))
        self._switch_off(event, origin + ended, {each.subtopic: each.payload for _, each in timed if each.state})

    def _switch_off(self, event: StoredEvent, time: float, states: dict[str, bytes]) -> None:
        """What is still ON at an event's end goes OFF, unless its next part is replayed too."""
        if inherited := self._closing.pop((event.camera, event.part), {}):
            self._waiting = sorted(each for each in self._waiting if each.order not in inherited)
        values = dict.fromkeys(inherited.values(), ON) | states
        on = [subtopic for subtopic, value in values.items() if value == ON]
        closing = {self._push(time, event.camera, PublicMessage(name, OFF, state=True)): name for name in on}
        if event.ending == "continued":
            self._closing[event.camera, event.part + 1] = closing

    def _push(self, time: float, camera: str, message: PublicMessage, last: bool = False) -> int:
        order = next(self._order)
        heapq.heappush(self._waiting, TimedMessage(time, order, camera, *message, last))
        return order

    def _records(self, event: StoredEvent) -> tuple[float, list[Timed]]:
        """A time, and the records in order, each with the seconds from then."""
        records = self._store.records.of(event)
        start = next((header for header, _ in records if isinstance(header, EventHeader | NoticeHeader)), None)
        if start is None:
            return self._reconstructed(event)
        # Events that share a clock share an origin, so that rounding cannot change the order of their messages.
        clock, origin = (event.camera, start.boot), event.started - start.uptime
        if abs(self._origins.setdefault(clock, origin) - origin) > CLOCK_TOLERANCE:
            self._origins[clock] = origin
        timed = [(record.header.published or 0, record) for record in records]
        if isinstance(start, EventHeader) and not any(map(_is_end, records)):
            timed.append((timed[-1][0], end_record(event)))
        return self._origins[clock], timed

    def _reconstructed(self, event: StoredEvent) -> tuple[float, list[Timed]]:
        """These are timed by their frames, which a file may have given faster. A camera's events never overlap."""
        origin, timed = event.started, reconstruct(self._store, event)
        if event.kind == MOTION:
            origin = max(origin, self._busy_until.get(event.camera, -math.inf) - timed[0][0] + _TICK)
            self._busy_until[event.camera] = origin + timed[-1][0]
        return origin, timed


def _is_end(record: Record) -> bool:
    return isinstance(record.header, EventHeader) and record.header.event.phase == "end"


def _label_messages(
    store: Store, event: StoredEvent, started: float, first: float, ended: float
) -> Iterator[tuple[float, PublicMessage]]:
    """Labels that were given after the event, as for old events, come at its end."""
    so_far: dict[int, ObjectLabel] = {}
    labels = sorted(store.labels.of(event), key=lambda each: each.offset)
    for at, together in groupby(labels, lambda each: min(max(started + each.offset, first), ended)):
        so_far |= {
            each.object: ObjectLabel(object=each.object, label=each.label, score=each.score) for each in together
        }
        message = LabelsMessage.of(event.id, event.camera, (so_far[id] for id in sorted(so_far)), replay=True)
        yield at, PublicMessage(Subtopic.LABELS, message.encode())
        for kind in kinds_of(so_far.values()):
            yield at, PublicMessage(NamedSubtopic.LABEL.of(kind), ON, state=True)
    for kind in kinds_of(so_far.values()):
        yield ended, PublicMessage(NamedSubtopic.LABEL.of(kind), OFF, state=True)
