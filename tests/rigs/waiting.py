"""Waiting for a condition instead of for a time."""

import time

TIMEOUT = 60.0  # generous, since only a failing test waits it out


def wait_until(condition, what=None, timeout=TIMEOUT):
    """Return the condition's first true value. `what` is text for the failure, or a function that gives it."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what() if callable(what) else what or condition}")
        time.sleep(0.02)
    return value
