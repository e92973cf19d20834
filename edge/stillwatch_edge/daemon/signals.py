"""Graceful shutdown on SIGTERM and SIGINT, with a deadline."""

import os
import signal
import threading
from collections.abc import Callable

DEADLINE = 2.7  # seconds; the documented limit is 3


def on_termination(stop: Callable[[], object]) -> None:
    """Call `stop` on SIGTERM or Ctrl-C. A second signal or the deadline ends the process, whatever it is stuck in."""

    def exit_now(*_: object) -> None:
        os._exit(0)  # the broker sends the will, and the next start closes an open event

    def shut_down(*_: object) -> None:
        _handle(exit_now)
        timer = threading.Timer(DEADLINE, exit_now)
        timer.daemon = True
        timer.start()
        stop()

    _handle(shut_down)


def _handle(handler: Callable[..., None]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handler)
