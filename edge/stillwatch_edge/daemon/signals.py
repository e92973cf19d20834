"""Leaving in good time when asked to."""

import os
import signal
import threading
from collections.abc import Callable

DEADLINE = 2.7


def on_termination(stop: Callable[[], object]) -> None:
    """Call `stop` on SIGTERM or Ctrl-C. A second signal or the deadline ends the process, whatever it is stuck in."""

    def leave_now(*_: object) -> None:
        os._exit(0)  # the broker sends the will, and the next start closes an open event

    def leave(*_: object) -> None:
        _handle(leave_now)
        timer = threading.Timer(DEADLINE, leave_now)
        timer.daemon = True
        timer.start()
        stop()

    _handle(leave)


def _handle(handler: Callable[..., None]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handler)
