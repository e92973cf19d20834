"""A ring buffer of the last few seconds of compressed video, for the lead-in of clips and for large pictures."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING

from stillwatch.imaging.frame import Frame
from stillwatch.system.units import MIB

if TYPE_CHECKING:
    from stillwatch.video.packets import Packet

MAX_BYTES = 48 * MIB
MAX_PAUSE = 2.0  # seconds between frames; a longer one is an outage, and what came before it is no lead-in


@dataclass(slots=True, eq=False)
class Group:
    """A group of pictures (GOP): a keyframe, and all up to the next."""

    start: float
    end: float
    packets: list["Packet"] = field(default_factory=list)
    size: int = 0


class RingBuffer:
    """Holds whole groups, since decoding can start only at a keyframe. Any thread may use it."""

    def __init__(self, seconds: float = 0.0, *, alter: Callable[[Frame], Frame] | None) -> None:
        self.alter = alter
        """Turns and blacks out a decoded frame. Unless this is None, no packet may leave the machine."""
        self.seconds = seconds
        """How far back it must be able to play."""
        self.offset = 0.0
        """What to add to a packet's time to get the time of the frames that are analysed."""
        self._groups: deque[Group] = deque()
        self._size = 0
        self._follower: Callable[[Packet], None] | None = None
        self._lock = threading.Lock()

    @property
    def latest(self) -> float | None:
        """The time of the newest frame that can be decoded."""
        with self._lock:
            return self._groups[-1].end if self._groups else None

    def add(self, packet: "Packet") -> None:
        groups = self._groups
        with self._lock:
            if self._follower:
                self._follower(packet)
            if packet.keyframe:
                if groups and not packet.track.matches(groups[-1].packets[0].track):  # one clip cannot hold both
                    groups.clear()
                    self._size = 0
                groups.append(Group(packet.time, packet.time))
            if not groups:
                return
            group = groups[-1]
            group.packets.append(packet)
            group.size += len(packet.data)
            self._size += len(packet.data)
            if packet.time > group.end and not packet.track.is_sound:
                group.end = packet.time
            while self._size > MAX_BYTES or (len(groups) > 1 and groups[1].start <= group.end - self.seconds):
                self._size -= groups.popleft().size

    def group_at(self, seconds: float) -> Group | None:
        """The last group that starts by this time. The newest goes on growing."""
        with self._lock:
            return next((group for group in reversed(self._groups) if group.start <= seconds), None)

    def follow(self, since: float, follower: Callable[["Packet"], None]) -> None:
        """Hand over the packets from the last keyframe by this time, or else the first after it, and each new one."""
        with self._lock:
            for group, following in pairwise([*self._groups, None]):
                assert group
                if group.end >= since - MAX_PAUSE and (not following or following.start > since):
                    for packet in group.packets:
                        follower(packet)
            self._follower = follower

    def unfollow(self) -> None:
        with self._lock:
            self._follower = None
