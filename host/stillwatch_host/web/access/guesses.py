"""A limit on wrong passwords."""

import math
import time
from collections import deque
from collections.abc import Callable

WINDOW = 60.0
MAX_FROM_ONE = 5
MAX_FROM_ALL = 30  # addresses are cheap, and each guess costs the host a slow digest


class Guesses:
    """Counts each guess before it is checked, so that guessing in parallel gains nothing."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._recent: deque[tuple[float, str]] = deque()

    def admit(self, address: str) -> int:
        """Count a guess and return 0, or refuse it and return the seconds to wait."""
        now = self._clock()
        while self._recent and self._recent[0][0] <= now - WINDOW:
            self._recent.popleft()
        own = [when for when, guesser in self._recent if guesser == address]
        if len(own) >= MAX_FROM_ONE:
            return math.ceil(own[0] + WINDOW - now)
        if len(self._recent) >= MAX_FROM_ALL:
            return math.ceil(self._recent[0][0] + WINDOW - now)
        self._recent.append((now, address))
        return 0

    def was_right(self, address: str) -> None:
        """Take back this address's latest guess."""
        if own := [guess for guess in self._recent if guess[1] == address]:
            self._recent.remove(own[-1])
