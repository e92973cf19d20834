"""Reopens a source that has failed, with exponential back-off."""

import threading
import time
from collections.abc import Callable

from stillwatch.errors import SourceError

MIN_RETRY_DELAY, MAX_RETRY_DELAY = 0.5, 10.0


def keep_trying(
    attempt: Callable[[], None],
    on_error: Callable[[SourceError], None],
    closing: threading.Event,
    first_delay: float = MIN_RETRY_DELAY,
) -> None:
    """Until an attempt returns, `on_error` raises, or `closing` is set."""
    delay = first_delay
    while True:
        began = time.monotonic()
        try:
            return attempt()
        except SourceError as error:
            on_error(error)
        if time.monotonic() - began > 2 * MAX_RETRY_DELAY:
            delay = first_delay
        if closing.wait(delay):
            return None
        delay = min(2 * delay, MAX_RETRY_DELAY)
