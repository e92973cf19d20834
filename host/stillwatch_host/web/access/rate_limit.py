"""Sliding-window rate limit on failed logins."""

import math
import time
from collections import deque
from collections.abc import Callable

WINDOW = 60.0
MAX_PER_ADDRESS = 5
MAX_TOTAL = 30  # addresses are cheap, and each guess costs the host a slow digest


class LoginRateLimit:
    """Counts each attempt before it is checked, so that parallel attempts gain nothing."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._recent: deque[tuple[float, str]] = deque()

    def admit(self, address: str) -> int:
        """Count an attempt and return 0, or refuse it and return the seconds to wait."""
        now = self._clock()
        while self._recent and self._recent[0][0] <= now - WINDOW:
            self._recent.popleft()
        own = [when for when, client in self._recent if client == address]
        if len(own) >= MAX_PER_ADDRESS:
            return math.ceil(own[0] + WINDOW - now)
        if len(self._recent) >= MAX_TOTAL:
            return math.ceil(self._recent[0][0] + WINDOW - now)
        self._recent.append((now, address))
        return 0

    def refund(self, address: str) -> None:
        """Uncount this address's latest attempt, after a successful login."""
        if own := [attempt for attempt in self._recent if attempt[1] == address]:
            self._recent.remove(own[-1])
