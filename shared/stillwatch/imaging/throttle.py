"""Drops frames to keep to a maximum frame rate."""


class Throttle:
    def __init__(self, rate: float) -> None:
        self.rate = rate
        """May be changed at any time."""
        self._slot = float("-inf")

    @property
    def due(self) -> float:
        """The earliest time that it admits. It is early, so that frames at just the wanted rate pass, jitter or not."""
        return self._slot + 0.75 / self.rate

    def admits(self, seconds: float) -> bool:
        if seconds < self.due:
            return False
        self._slot = max(self._slot + 1 / self.rate, seconds - 0.5 / self.rate)
        return True
