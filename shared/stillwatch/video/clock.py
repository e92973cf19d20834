"""Frame times that start at 0 and always rise, from timestamps that may do neither."""

_RESTART = 1.0
"""Seconds. Stamps that fall back further have started again, as in joined recordings; the rest are out of order."""


class FrameClock:
    def __init__(self, rate: float) -> None:
        self._interval = 1 / rate
        self._origin: float | None = None
        self.latest: float | None = None

    def time_of(self, stamp: float | None) -> float:
        """The next frame's time. Without a usable stamp, it comes one nominal interval after the last."""
        latest = self.latest
        self.latest = 0.0 if latest is None else latest + self._interval
        if stamp is not None:
            if self._origin is None or latest is None or stamp - self._origin < latest - _RESTART:
                self._origin = stamp - self.latest
            elif stamp - self._origin > latest:
                self.latest = stamp - self._origin
        return self.latest
