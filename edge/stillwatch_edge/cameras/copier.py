"""Copies a connection's packets into a ring buffer, on a clock that goes on across reconnections."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import Any

from stillwatch.video.clock import PacketClock
from stillwatch.video.containers import has_presentation_times
from stillwatch.video.demuxer import Demuxer
from stillwatch.video.packets import Packet, Track
from stillwatch_edge.cameras.ring_buffer import RingBuffer

MAX_SOUND_SKEW = 5.0  # seconds from the video; sound that is further off has a clock of its own, and is left out
WINDOW = 15.0  # seconds


class Arrivals:
    """Relates a live stream's clock to this machine's, by the least delayed packet of the last window or two."""

    def __init__(self) -> None:
        self._previous = self._current = math.inf
        self._window_ends = 0.0
        self.delay = 0.0
        """By how much the latest packet was read later than it could have been."""

    @property
    def offset(self) -> float:
        """What to add to a packet's time to get `time.monotonic` at its arrival. Infinite before the first."""
        return min(self._previous, self._current)

    def note(self, seconds: float, now: float) -> None:
        if now >= self._window_ends:
            self._previous, self._current, self._window_ends = self._current, math.inf, now + WINDOW
        self._current = min(self._current, now - seconds)
        self.delay = now - seconds - self.offset


class Copier:
    def __init__(self, demuxer: Demuxer, buffer: RingBuffer | None, start: float) -> None:
        """The first packet gets the time `start`. Without a buffer, packets are only given their times."""
        self.arrivals = Arrivals()
        self.clock = PacketClock(demuxer.rate, start, max_gap=demuxer.timeout or math.inf)
        self._demuxer, self._buffer = demuxer, buffer
        self._by_arrival = demuxer.live and not has_presentation_times(demuxer.container)
        self._video = Track(demuxer.video) if buffer else None
        self._sound = Track(demuxer.sound) if buffer and demuxer.sound else None
        self._tick = float(demuxer.video.time_base or 1)

    def copy(self, packets: Iterable[Any]) -> Iterator[Any]:
        """Pass on the video's packets with their new times, so that the frames decoded from them have the same."""
        clock, buffer, video, track = self.clock, self._buffer, self._demuxer.video, self._video
        for packet in packets:
            if packet.stream is video:
                now, ticks, keyframe = time.monotonic(), packet.pts, packet.is_keyframe
                timestamp = now if self._by_arrival else None if ticks is None else ticks * self._tick
                seconds = clock.time_of(timestamp, in_order=keyframe)
                packet.pts = round(seconds / self._tick)
                self.arrivals.note(seconds, now)
                if buffer and track:
                    buffer.add(Packet(seconds, bytes(packet), keyframe, track))
                yield packet
            elif buffer and packet.stream is self._demuxer.sound:
                self._copy_sound(packet, buffer)

    def _copy_sound(self, packet: Any, buffer: RingBuffer) -> None:
        if self._sound and self.clock.shift is not None and packet.pts is not None:
            seconds = float(packet.pts * packet.time_base) + self.clock.shift
            if abs(seconds - self.clock.latest) < MAX_SOUND_SKEW:
                buffer.add(Packet(seconds, bytes(packet), False, self._sound))
