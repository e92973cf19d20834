"""Turns a container's timestamps into frame times that start at 0 and strictly increase."""

_RESTART_JUMP = 1.0
"""Seconds. A larger backward jump is a clock restart, as in joined recordings; a smaller one is reordering."""


class FrameClock:
    def __init__(self, rate: float) -> None:
        self._interval = 1 / rate
        self._origin: float | None = None
        self.latest: float | None = None

    def time_of(self, timestamp: float | None) -> float:
        """The next frame's time. Without a usable timestamp, it comes one nominal interval after the last."""
        latest = self.latest
        self.latest = 0.0 if latest is None else latest + self._interval
        if timestamp is not None:
            if self._origin is None or latest is None or timestamp - self._origin < latest - _RESTART_JUMP:
                self._origin = timestamp - self.latest
            elif timestamp - self._origin > latest:
                self.latest = timestamp - self._origin
        return self.latest
