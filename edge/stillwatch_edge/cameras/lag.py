"""Keeps the reader of a live stream current. Left alone, a slow one falls ever further behind, and drops nothing."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from stillwatch.system.units import MIB

WINDOW = 1.0  # seconds
MIN_WAITING = 0.25  # of a window; a reader that waits for the network as much as this is not behind
SLOW_LAG, MAX_LAG = 0.5, 2.0  # seconds
LOAD_WINDOW, LIGHT_LOAD = 10.0, 0.6  # seconds, and the share of one core below which one thread is enough
BLOCKED_READ, CAUGHT_UP = 0.005, 0.15  # seconds: a read that found nothing waiting, and the sum of such reads
MAX_BACKLOG = 8 * MIB


def read_backlog(packets: Iterator[Any]) -> deque[Any]:
    """Read the packets that piled up while a live stream was being opened.

    Only then is it known how the stream's clock relates to the machine's.
    """
    backlog: deque[Any] = deque()
    blocked, size, asked = 0.0, 0, time.monotonic()
    for packet in packets:
        backlog.append(packet)
        waited, asked = time.monotonic() - asked, time.monotonic()
        blocked, size = blocked + waited * (waited > BLOCKED_READ), size + packet.size
        if blocked >= CAUGHT_UP or size > MAX_BACKLOG:
            break
    return backlog


def after_backlog(packets: Iterator[Any]) -> Iterator[Any]:
    """The same packets, but none before the whole backlog has been read."""
    backlog = read_backlog(packets)
    while backlog:
        yield backlog.popleft()
    yield from packets


class LagLimiter:
    """Lag builds up while the reader is busy and the stream's clock advances less than the machine's.

    Counting only busy time means that a camera with a wrong clock, or a network that stutters, shows no lag.
    """

    def __init__(
        self, clock: Callable[[], float] = time.monotonic, processor_clock: Callable[[], float] = time.process_time
    ) -> None:
        self.dropped = 0
        self.needs_threads = False
        """True from when lag keeps growing until the load is light again. Threads cost processor time and memory."""
        self._clock, self._processor_clock = clock, processor_clock
        self._load_window = 0.0, 0.0  # its start, on the machine's clock and in processor time
        self._lag = self._waited = 0.0
        self._window: tuple[float, float] | None = None  # its start, on the machine's clock and on the stream's

    def rest(self, seconds: float) -> None:
        """Sleep, which counts as waiting for the network."""
        if seconds > 0:
            time.sleep(seconds)
            self._waited += seconds

    def limit(self, packets: Iterable[Any], stream_time: Callable[[], float]) -> Iterator[Any]:
        """The packets; but after too much lag, none until the stream is current again and at a keyframe."""
        blocked: float | None = None  # for how long reads have waited since the dropping began
        asked = self._clock()
        for packet in packets:
            now = self._clock()
            if blocked is None and self._measure(now, now - asked, stream_time()) > MAX_LAG:
                blocked = 0.0
            elif blocked is not None:
                blocked += now - asked if now - asked > BLOCKED_READ else 0
                if blocked >= CAUGHT_UP and packet.is_keyframe:
                    blocked, self._lag, self._window = None, 0.0, None
            if blocked is None:
                yield packet
            else:
                self.dropped += 1
            asked = self._clock()

    def _measure(self, now: float, waited: float, stream_time: float) -> float:
        if self._window is None:
            self._window, self._waited = (now, stream_time), 0.0
            return self._lag
        self._waited += waited
        elapsed, advanced = now - self._window[0], stream_time - self._window[1]
        if elapsed >= WINDOW:
            before = self._lag
            self._lag = 0.0 if self._waited > MIN_WAITING * elapsed else max(0.0, self._lag + elapsed - advanced)
            self._window, self._waited = (now, stream_time), 0.0
            self._judge_load(now, falling_behind=before > 0 and self._lag > max(before, SLOW_LAG))
        return self._lag

    def _judge_load(self, now: float, falling_behind: bool) -> None:
        """Falling behind takes two windows of growing lag, so that one pause of the machine does not count."""
        elapsed = now - self._load_window[0]
        if falling_behind or elapsed >= LOAD_WINDOW:
            used = self._processor_clock()
            heavy = used - self._load_window[1] > LIGHT_LOAD * elapsed
            self.needs_threads = falling_behind or (self.needs_threads and heavy)
            self._load_window = now, used
