"""A ring buffer of the last few seconds of H.264, from which a clip takes its lead-in."""

from collections import deque
from collections.abc import Iterator
from itertools import pairwise

from stillwatch_edge.cameras import Packet

MAX_BYTES = 16 << 20
MAX_PAUSE = 2.0  # between frames; a longer one is an outage, and what came before it is no lead-in


class RingBuffer:
    """Holds whole groups of pictures (GOPs), since decoding can start only at a keyframe."""

    def __init__(self) -> None:
        self._groups: deque[list[Packet]] = deque()
        self._bytes = 0

    def add(self, packet: Packet, keep: float) -> None:
        """Add a packet, and forget what is not needed to play the last `keep` seconds."""
        groups = self._groups
        if packet.keyframe:
            groups.append([])
        if groups:
            groups[-1].append(packet)
            self._bytes += len(packet.data)
        while self._bytes > MAX_BYTES or (len(groups) > 1 and groups[1][0].time <= packet.time - keep):
            self._bytes -= sum(len(old.data) for old in groups.popleft())

    def since(self, seconds: float) -> Iterator[Packet]:
        """The packets from the last keyframe at or before this time, or else from the first after it."""
        for group, following in pairwise([*self._groups, None]):
            assert group
            if not following or (following[0].time > seconds and group[-1].time >= seconds - MAX_PAUSE):
                yield from group
