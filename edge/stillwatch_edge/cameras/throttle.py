"""Drops frames to keep to a maximum frame rate."""


class Throttle:
    def __init__(self, rate: float) -> None:
        self._interval = 1 / rate
        self._due = float("-inf")

    def admits(self, seconds: float) -> bool:
        slack = self._interval / 4  # frames at just the wanted rate must all pass, jitter or not
        if seconds < self._due - slack:
            return False
        self._due = max(self._due, seconds - 2 * slack) + self._interval
        return True
