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

MAX_WAITING_FRAMES = 2
MIN_RETRY_DELAY, MAX_RETRY_DELAY = 0.5, 10.0
MAX_CATCH_UP = 1.0  # seconds; a recording that lags by more does not try to make up the rest
CLOSE_TIMEOUT = 1.0  # a source that is stuck in a read must not hold up the daemon's exit

log = logging.getLogger(__name__)


class Camera:
    def __init__(
        self, source: Source, *, speed: float = 1.0, retry_forever: bool = False, retry_delay: float = MIN_RETRY_DELAY
    ) -> None:
        """`retry_delay` is the first delay of the exponential back-off, in seconds."""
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
        self._retry_forever, self._retry_delay = retry_forever, retry_delay
        self._waiting: deque[Capture] = deque()
        self._held: Capture | None = None
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._finished = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="camera", daemon=True)

    @property
    def troubles(self) -> list[str]:
        """Everything that is wrong, whether or not frames come."""
        return [self.trouble] if self.trouble else []

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        with self._changed:
            self._changed.notify_all()
        self._thread.join(CLOSE_TIMEOUT)

    def read(self, timeout: float) -> Capture | None:
        """The next capture, or None if there is none within `timeout` seconds or the camera has ended."""
        _release(self._held)
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._finished, timeout)
            self._held = self._waiting.popleft() if self._waiting else None
            self._changed.notify_all()
            if self._held is None and self._finished:
                if self._error:
                    raise self._error
                self.ended = True
        return self._held

    def _run(self) -> None:
        try:
            self._keep_capturing()
        except Exception as error:  # `read` raises it
            self._error = error
        with self._changed:
            self._finished = True
            self._changed.notify_all()

    def _keep_capturing(self) -> None:
        delay = self._retry_delay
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
            if time.monotonic() - opened > 2 * MAX_RETRY_DELAY:
                delay = self._retry_delay
            if self._closing.wait(delay):
                return None
            delay = min(2 * delay, MAX_RETRY_DELAY)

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
                self._enqueue(capture, timeout=min(gap, 0.1) / 2 if self.source.live else None)
                if self._closing.is_set():
                    return

    def _recovered(self) -> None:
        if self.trouble:
            log.info("The camera is back")
        self.health, self.trouble = "ok", None

    def _enqueue(self, capture: Capture, timeout: float | None) -> None:
        with self._changed:
            room = self._changed.wait_for(
                lambda: len(self._waiting) < MAX_WAITING_FRAMES or self._closing.is_set(), timeout
            )
            stale = None if room else self._waiting.popleft()
            self.dropped += capture.missed + (not room)
            self._waiting.append(capture)
            self._changed.notify_all()
        _release(stale)


def _release(capture: Capture | None) -> None:
    if capture and capture.release:
        capture.release()
