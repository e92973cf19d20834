"""Runs a source on a thread of its own: paces it, drops what the reader cannot take, and reopens it when it fails."""

import logging
import threading
import time
from collections import deque
from contextlib import closing
from typing import Literal, Self

from stillwatch.errors import SourceError
from stillwatch_edge.cameras.source import Capture, Source, StalledError

Health = Literal["starting", "ok", "stalled", "missing"]

WAITING_FRAMES = 2
FIRST_RETRY, SLOWEST_RETRY = 0.5, 10.0
MAX_CATCH_UP = 1.0  # a recording that falls further behind plays on from there, and does not rush
CLOSING_TIME = 1.0  # a source that is stuck in a read must not hold up the daemon's exit

log = logging.getLogger(__name__)


class Camera:
    def __init__(self, source: Source, *, speed: float = 1.0, retry_forever: bool = False) -> None:
        self.source = source
        self.health: Health = "starting"
        self.trouble: str | None = None
        """Why there are no frames, in a sentence."""
        self.dropped = 0
        self.attempts = 0
        """How often the source has been opened. While this rises, a camera without frames is not hung."""
        self.ended = False
        """A recording has been read to its end."""
        self._speed = speed
        self._retry_forever = retry_forever
        self._waiting: deque[Capture] = deque()
        self._lent: Capture | None = None
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._finished = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="camera", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        with self._changed:
            self._changed.notify_all()
        self._thread.join(CLOSING_TIME)

    def read(self, timeout: float) -> Capture | None:
        """The next capture, or None if there is none within `timeout` seconds or the camera has ended."""
        _release(self._lent)
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._finished, timeout)
            self._lent = self._waiting.popleft() if self._waiting else None
            self._changed.notify_all()
            if self._lent is None and self._finished:
                if self._error:
                    raise self._error
                self.ended = True
        return self._lent

    def _run(self) -> None:
        try:
            self._keep_capturing()
        except Exception as error:  # it belongs to the reader
            self._error = error
        with self._changed:
            self._finished = True
            self._changed.notify_all()

    def _keep_capturing(self) -> None:
        delay = FIRST_RETRY
        while True:
            self.attempts += 1
            opened = time.monotonic()
            try:
                return self._capture()
            except SourceError as error:
                if self.health == "starting" and not self._retry_forever:
                    raise
                if str(error) != self.trouble:
                    log.warning("%s (trying again)", error)
                self.trouble = str(error)
                self.health = "stalled" if isinstance(error, StalledError) else "missing"
            if time.monotonic() - opened > 2 * SLOWEST_RETRY:
                delay = FIRST_RETRY
            if self._closing.wait(delay):
                return None
            delay = min(2 * delay, SLOWEST_RETRY)

    def _capture(self) -> None:
        previous: float | None = None
        due = 0.0
        with closing(self.source.captures()) as captures:
            for capture in captures:
                if previous is None:
                    self._recovered()
                    previous, due = capture.frame.time, time.monotonic()
                gap, previous = capture.frame.time - previous, capture.frame.time
                if not self.source.live:
                    due = max(due + gap / self._speed, time.monotonic() - MAX_CATCH_UP)
                    self._closing.wait(due - time.monotonic())
                capture.taken = time.monotonic()
                # Networks deliver in bursts. Waiting half a frame lets a burst through, yet never builds up a lag.
                self._offer(capture, patience=min(gap, 0.1) / 2 if self.source.live else None)
                if self._closing.is_set():
                    return

    def _recovered(self) -> None:
        if self.trouble:
            log.info("The camera is back")
        self.health, self.trouble = "ok", None

    def _offer(self, capture: Capture, patience: float | None) -> None:
        with self._changed:
            room = self._changed.wait_for(
                lambda: len(self._waiting) < WAITING_FRAMES or self._closing.is_set(), patience
            )
            stale = None if room else self._waiting.popleft()
            self.dropped += capture.missed + (not room)
            self._waiting.append(capture)
            self._changed.notify_all()
        _release(stale)


def _release(capture: Capture | None) -> None:
    if capture and capture.release:
        capture.release()
