"""Gap repair: asking cameras for the records that are lacking, and reporting those that are gone.

This one mechanism covers a dead broker, a dead recorder, a full queue, a full disk, and the transfer of clips.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from stillwatch.protocol.commands import RESEND_BATCH, Recorded, Reply, Request, Resend
from stillwatch.protocol.messages import Span, Status
from stillwatch.protocol.wire import LANES, Lane
from stillwatch_host.store import ranges
from stillwatch_host.store.ranges import Ranges
from stillwatch_host.store.receipts import Receipts, Stream

log = logging.getLogger(__name__)

MAX_ASKED = 800  # records on their way from all cameras: fewer than the 1,000 that Mosquitto queues
TIMEOUT = 5.0  # seconds without a sign of an answer
PAUSE = 1.0  # after an answer that brought nothing
STRIKES = 3  # times that a record may come unreadable before it is given up


@dataclass(slots=True)
class _Request:
    stream: Stream
    command: Resend
    deadline: float
    unreadable: bool = False


class Repair:
    def __init__(self, receipts: Receipts, send: Callable[[str, Request], bool]) -> None:
        self._receipts = receipts
        self._send = send
        self._requests: dict[tuple[str, Lane], _Request] = {}
        self._paused: dict[tuple[str, Lane], float] = {}
        self._strikes: dict[tuple[str, Lane], int] = {}
        self._confirmed: dict[str, tuple[str, tuple[Span, ...]]] = {}

    def read_status(self, camera: str, status: Status) -> None:
        for span in status.held:
            stream = Stream(camera, span.epoch, span.lane)
            self._receipts.announce(stream, span.last)
            self._lose(stream, ranges.union([(1, span.first - 1)]))

    def start_over(self, camera: str) -> None:
        """The camera or the broker has been away, so what was on its way never comes."""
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
        """Call this only after the records that came before the reply have been filed."""
        for lane in LANES:
            request = self._requests.get((camera, lane))
            if request and request.command.id == reply.id:
                del self._requests[camera, lane]
                self._conclude(request, reply, now)

    def tend(self, camera: str, status: Status, now: float) -> bool:
        """Ask an online camera for what is lacking, or tell it that nothing is. False if it has to wait its turn."""
        gaps = self._receipts.gaps(camera)
        if not gaps:
            self._confirm(camera, status)
        for stream, lacking in gaps.items():
            if "resend" not in status.can:
                self._lose(stream, lacking)
            elif self._may_ask(camera, stream.lane, now) and not self._ask(stream, lacking, now):
                return False
        return True

    def _may_ask(self, camera: str, lane: Lane, now: float) -> bool:
        request = self._requests.get((camera, lane))
        return now >= self._paused.get((camera, lane), 0) and (request is None or now >= request.deadline)

    def _ask(self, stream: Stream, lacking: Ranges, now: float) -> bool:
        # One request spans several small gaps: a repeat costs less than a round trip.
        first = lacking[0][0]
        last = max(last for start, last in lacking if start < first + RESEND_BATCH)
        command = Resend(epoch=stream.epoch, lane=stream.lane, first=first, last=last)
        asked = sum(batch_size(request.command) for request in self._requests.values() if request.deadline > now)
        if asked + batch_size(command) > MAX_ASKED or not self._send(stream.camera, command):
            return False
        self._requests[stream.camera, stream.lane] = _Request(stream, command, now + TIMEOUT)
        return True

    def _conclude(self, request: _Request, reply: Reply, now: float) -> None:
        stream, first = request.stream, request.command.first
        slot = stream.camera, stream.lane
        self._lose(stream, ranges.union(reply.missing or ()))
        if not ranges.contains(self._receipts.gaps(stream.camera).get(stream, ()), first):
            self._strikes.pop(slot, None)
            return
        self._paused[slot] = now + PAUSE
        if reply.ok and request.unreadable:
            self._strikes[slot] = self._strikes.get(slot, 0) + 1
            if self._strikes[slot] >= STRIKES:
                del self._strikes[slot]
                self._lose(stream, ranges.union([(first, reply.through or first)]))

    def _confirm(self, camera: str, status: Status) -> None:
        news = status.epoch, status.held
        wanted = "recorded" in status.can and self._confirmed.get(camera) != news
        if wanted and self._send(camera, Recorded(held=status.held)):
            self._confirmed[camera] = news

    def _lose(self, stream: Stream, gone: Ranges) -> None:
        if gone and (count := self._receipts.lose(stream, gone)):
            log.warning("Lost %d of %s's records (%s): it cannot send them again.", count, stream.camera, stream.lane)


def batch_size(command: Resend) -> int:
    """The most records that can come in answer."""
    return min(command.last - command.first + 1, RESEND_BATCH)
