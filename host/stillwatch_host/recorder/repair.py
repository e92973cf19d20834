"""Gap repair: asks cameras to resend missing records, and reports those that are lost.

This one mechanism covers a dead broker, a dead recorder, a full queue and a full disk.
"""

from collections.abc import Callable
from dataclasses import dataclass

from stillwatch.protocol.commands import RESEND_BATCH, Recorded, Reply, Request, Resend
from stillwatch.protocol.messages import Span, Status
from stillwatch.protocol.wire import LANES, Lane
from stillwatch_host.recorder.holdings import Holdings
from stillwatch_host.store import ranges
from stillwatch_host.store.ranges import Ranges
from stillwatch_host.store.receipts import Receipts, Stream

MAX_IN_FLIGHT = 800  # records on their way from all cameras: fewer than the 1,000 that Mosquitto queues
TIMEOUT = 5.0  # seconds without a response before a request is repeated
PAUSE = 1.0  # seconds to wait after a reply that filled no gap
MAX_ATTEMPTS = 3  # times that a record may come unreadable before it is given up


@dataclass(slots=True)
class _Request:
    stream: Stream
    command: Resend
    deadline: float
    unreadable: bool = False


class Repair:
    def __init__(self, receipts: Receipts, holdings: Holdings, send: Callable[[str, Request], bool]) -> None:
        self._receipts = receipts
        self._holdings = holdings
        self._send = send
        self._requests: dict[tuple[str, Lane], _Request] = {}
        self._paused: dict[tuple[str, Lane], float] = {}
        self._failures: dict[tuple[str, Lane], int] = {}
        self._confirmed: dict[str, tuple[str, tuple[Span, ...]]] = {}

    def reset(self, camera: str) -> None:
        """Forget the requests in flight, after the camera or the broker has reconnected."""
        self._confirmed.pop(camera, None)
        for lane in LANES:
            self._requests.pop((camera, lane), None)
            self._paused.pop((camera, lane), None)

    def saw_backlog(self, camera: str, now: float, *, readable: bool) -> None:
        for lane in LANES:
            if request := self._requests.get((camera, lane)):
                request.deadline = now + TIMEOUT
                request.unreadable |= not readable

    def read_reply(self, camera: str, reply: Reply, now: float) -> None:
        """Call this only after the records that came before the reply have been stored."""
        for lane in LANES:
            request = self._requests.get((camera, lane))
            if request and request.command.id == reply.id:
                del self._requests[camera, lane]
                self._finish(camera, request, reply, now)

    def poll(self, camera: str, status: Status, now: float) -> bool:
        """Request an online camera's missing records, or acknowledge that none is missing.

        Returns False if a request could not be sent yet.
        """
        gaps = self._holdings.wanted(camera)
        if not gaps:
            self._confirm(camera, status)
        for stream, pending in gaps.items():
            if "resend" not in status.can:
                self._holdings.lacks(camera, stream, pending)
            elif self._may_ask(camera, stream.lane, now) and not self._ask(camera, stream, pending, now):
                return False
        return True

    def _may_ask(self, camera: str, lane: Lane, now: float) -> bool:
        request = self._requests.get((camera, lane))
        return now >= self._paused.get((camera, lane), 0) and (request is None or now >= request.deadline)

    def _ask(self, camera: str, stream: Stream, pending: Ranges, now: float) -> bool:
        # One request spans several small gaps: a repeat costs less than a round trip.
        first = pending[0][0]
        last = max(last for start, last in pending if start < first + RESEND_BATCH)
        command = Resend(epoch=stream.epoch, lane=stream.lane, first=first, last=last)
        in_flight = sum(batch_size(request.command) for request in self._requests.values() if request.deadline > now)
        if in_flight + batch_size(command) > MAX_IN_FLIGHT or not self._send(camera, command):
            return False
        self._requests[camera, stream.lane] = _Request(stream, command, now + TIMEOUT)
        return True

    def _finish(self, camera: str, request: _Request, reply: Reply, now: float) -> None:
        stream, first, receipts = request.stream, request.command.first, self._receipts
        slot, answered = (camera, stream.lane), ranges.union([(first, min(reply.through or 0, request.command.last))])
        if erased := ranges.intersection(answered, ranges.union(reply.erased or ())):
            receipts.keep(stream, receipts.with_records(stream, erased))
        invalid = ranges.intersection(answered, receipts.get(stream).lost)  # or they would be offered for ever
        self._holdings.lacks(camera, stream, ranges.union(reply.missing or (), invalid))
        if not ranges.contains(self._holdings.wanted(camera).get(stream, ()), first):
            self._failures.pop(slot, None)
            return
        self._paused[slot] = now + PAUSE
        if reply.ok and request.unreadable:
            self._failures[slot] = self._failures.get(slot, 0) + 1
            if self._failures[slot] >= MAX_ATTEMPTS:
                del self._failures[slot]
                self._holdings.lacks(camera, stream, answered or ((first, first),))

    def _confirm(self, camera: str, status: Status) -> None:
        state = status.epoch, status.held
        wanted = "recorded" in status.can and self._confirmed.get(camera) != state
        if wanted and self._send(camera, Recorded(held=status.held)):
            self._confirmed[camera] = state


def batch_size(command: Resend) -> int:
    """The most records that can come in answer."""
    return min(command.last - command.first + 1, RESEND_BATCH)
