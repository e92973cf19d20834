"""Rate limiting with a token bucket."""

import time
from collections.abc import Callable


class TokenBucket:
    """Starts with `burst` tokens, and refills up to that at `rate` a second. Not thread-safe."""

    def __init__(self, rate: float, burst: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._burst, self._clock = rate, burst, clock
        self._tokens, self._refilled_at = burst, clock()

    def take(self, cost: float = 1) -> bool:
        """Take `cost` tokens and return True, or take none if there are too few."""
        now = self._clock()
        self._tokens = min(self._tokens + (now - self._refilled_at) * self._rate, self._burst)
        self._refilled_at = now
        if self._tokens < cost:
            return False
        self._tokens -= cost
        return True
