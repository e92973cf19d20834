"""Detects truncation and packet loss in a video, and describes them in one sentence."""

import math
from collections import deque
from typing import Any

import av
from av.container import InputContainer

_FLAG_DISTANCE = 3  # packets: how far FFmpeg's flag can lie from the break that caused it
_MAX_HEADER_BYTES = 128  # bytes: more than Matroska puts between one packet and the next


class DamageReport:
    def __init__(self, container: InputContainer, duration: float | None, rate: float) -> None:
        self.read_error: str | None = None
        """Why reading stopped before the end."""
        self._duration, self._interval = duration, 1 / rate
        self._is_transport_stream = container.format.name == "mpegts"
        # Matroska skips damage without flagging it. If every stream is read, gaps in the byte positions reveal it.
        reads_all = len(container.streams) == 1 + len(container.streams.audio)
        self._counts_bytes = "matroska" in container.format.name and reads_all
        self._next_byte: int | None = None
        self._bytes_missing = False
        # A transport stream starts below 0 if its clock wraps round on the way.
        self._stated_end = (duration or 0) + min(0, container.start_time or 0) / av.time_base
        self._read_to = -math.inf
        self._first_fault: float | None = None
        self._recent: deque[tuple[bool, float]] = deque(maxlen=_FLAG_DISTANCE + 1)

    def note_progress(self, packet: "av.Packet[Any]") -> None:
        """Sound counts towards a file's stated length, so it too shows whether the whole file is there."""
        if (start := packet.dts if packet.pts is None else packet.pts) is not None:
            self._read_to = max(self._read_to, (start + (packet.duration or 0)) * float(packet.time_base or 0))
        if self._counts_bytes and packet.pos:
            expected = self._next_byte or packet.pos
            self._bytes_missing |= packet.pos - expected > _MAX_HEADER_BYTES
            self._next_byte = max(expected, packet.pos) + packet.size  # packets of sound can share one position

    def shows_loss(self, packet: "av.Packet[Any]") -> bool:
        """Whether data was lost at this packet. Call it for every video packet, in order."""
        if not (self._is_transport_stream or self._counts_bytes) or packet.dts is None:
            return packet.is_corrupt
        # Time must be missing too: FFmpeg also flags a join of two whole recordings, and bytes may be padding.
        seconds = packet.dts * float(packet.time_base or 0)
        skipped = bool(self._recent) and seconds - self._recent[-1][1] > 1.5 * self._interval
        self._recent.append((packet.is_corrupt or self._bytes_missing, seconds))
        self._bytes_missing = False
        return skipped and any(flagged for flagged, _ in self._recent)

    def note_fault(self, seconds: float) -> None:
        if self._first_fault is None:
            self._first_fault = seconds

    def describe(self, name: str, reached: float, live: bool) -> str | None:
        if self.read_error:
            return f"{name} broke off after {reached:.1f} s: {self.read_error}"
        if self._duration and self._stated_end - self._read_to > max(0.5, 2 * self._interval):
            return f"{name} is cut short: only {reached:.1f} s of {self._duration:.1f} s could be read"
        if self._first_fault is not None and not live:  # a stream is nearly always joined between keyframes
            return f"{name} is damaged: frames were skipped or patched up, first near {self._first_fault:.1f} s"
        return None
