"""Turns a container's timestamps, which may be missing or jump, into steady times."""

_LEAST_STEP = 0.001
_RESTART_JUMP = 1.0
"""Seconds. A larger backward jump is a clock restart, as in joined recordings; a smaller one is reordering."""


class FrameClock:
    """Frame times that start at 0 and strictly increase."""

    def __init__(self, rate: float) -> None:
        self._interval = 1 / rate
        self.origin: float | None = None
        """The timestamp of time 0."""
        self.latest: float | None = None
        self.exact = False
        """Keep to timestamps that are known to be sound: after a step back, all but stop until they have caught up."""

    def time_of(self, timestamp: float | None) -> float:
        """The next frame's time. Without a usable timestamp, it comes one nominal interval after the last."""
        latest = self.latest
        self.latest = 0.0 if latest is None else latest + self._interval
        if timestamp is not None:
            if self.exact and self.origin is not None and latest is not None:
                self.latest = max(timestamp - self.origin, latest + _LEAST_STEP)
            elif self.origin is None or latest is None or timestamp - self.origin < latest - _RESTART_JUMP:
                self.origin = timestamp - self.latest
            elif timestamp - self.origin > latest:
                self.latest = timestamp - self.origin
        return self.latest


class PacketClock:
    """Times for packets, which come in decoding order. They go on from `start` across any jump of the timestamps."""

    def __init__(self, rate: float, start: float, max_gap: float) -> None:
        """A step forwards of more than `max_gap` seconds is a jump of the clock, not a pause."""
        self._interval, self._max_gap = 1 / rate, max_gap
        self._max_reorder = max(_RESTART_JUMP, 8 * self._interval)
        self._guessed = False
        self.shift: float | None = None
        """What is added to a timestamp, of video and of sound alike."""
        self.latest = start - self._interval

    def time_of(self, timestamp: float | None, *, in_order: bool) -> float:
        """`in_order` says that the packet cannot be shown before an earlier one."""
        following = self.latest + self._interval
        if timestamp is None:
            self._guessed = self.shift is None
            if self._guessed:
                self.shift = following  # FFmpeg often leaves out an RTSP stream's first timestamp, which is 0
            self.latest = following
            return following
        earliest = self.latest - (0 if in_order else self._max_reorder)
        latest = self.latest + (_RESTART_JUMP if self._guessed else self._max_gap)
        if self.shift is None or not earliest < timestamp + self.shift <= latest:
            self.shift = following - timestamp
        self._guessed, self.latest = False, max(self.latest, timestamp + self.shift)
        return timestamp + self.shift
