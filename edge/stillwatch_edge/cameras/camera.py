"""Runs a source on a thread of its own: paces it, drops what the reader cannot take, and reopens it when it fails."""

import logging
import threading
import time
from collections import deque
from contextlib import closing
from typing import Literal, Self

from stillwatch.errors import SourceError
from stillwatch_edge.cameras.retry import MIN_RETRY_DELAY, keep_trying
from stillwatch_edge.cameras.source import Capture, Source, StalledError

Health = Literal["starting", "ok", "stalled", "missing"]

MAX_WAITING_FRAMES = 2
MAX_CATCH_UP = 1.0  # seconds; a recording that lags by more does not try to make up the rest
CLOSE_TIMEOUT = 1.0  # a source that is stuck in a read must not hold up the daemon's exit
DROP_WINDOW, MAX_DROPPED = 30.0, 30  # more frames dropped than this, within so many seconds, is reported
TOO_SLOW = "this machine cannot keep up, and drops frames; lower the size or rate of source, or stop other programs"
NO_FRAMES = "the camera has stopped sending frames; check it, and its cable or network"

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
        self._slow_until = 0.0
        self._drops: deque[float] = deque(maxlen=MAX_DROPPED)  # when the latest frames were dropped
        self._frame_at, self._gap = 0.0, 0.0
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
        slow = TOO_SLOW if time.monotonic() < self._slow_until else None
        return [sentence for sentence in (self.trouble, self.source.trouble, slow) if sentence]

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self.source.close()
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
            elif self._held is None:
                self._check_for_stall()
        return self._held

    def _check_for_stall(self) -> None:
        """Whatever the source is doing: it may be reading bytes that never make a frame."""
        silence = time.monotonic() - self._frame_at
        if self.source.live and self.health == "ok" and silence > max(self.source.max_silence, 3 * self._gap):
            log.warning("%s", NO_FRAMES)
            self.health, self.trouble = "stalled", NO_FRAMES

    def _run(self) -> None:
        try:
            keep_trying(self._capture, self._note_failure, self._closing, self._retry_delay)
        except Exception as error:  # `read` raises it
            self._error = error
        with self._changed:
            self._finished = True
            self._changed.notify_all()

    def _note_failure(self, error: SourceError) -> None:
        if self.health == "starting" and not self._retry_forever:
            raise error
        if str(error) != self.trouble:
            log.warning("%s (trying again)", error)
        self.trouble = str(error)
        self.health = "stalled" if isinstance(error, StalledError) else "missing"

    def _capture(self) -> None:
        self.attempts += 1
        previous: float | None = None
        due = 0.0
        with closing(self.source.captures()) as captures:
            for capture in captures:
                if previous is None:
                    previous, due = capture.frame.time, time.monotonic()
                gap, previous = capture.frame.time - previous, capture.frame.time
                if not self.source.live:
                    due = max(due + gap / self._speed, time.monotonic() - MAX_CATCH_UP)
                    self._closing.wait(due - time.monotonic())
                capture.taken = time.monotonic()
                self._recovered(capture.taken, gap)
                # Networks deliver in bursts. Waiting half a frame lets a burst through, yet never builds up a lag.
                self._enqueue(capture, timeout=min(gap, 0.1) / 2 if self.source.live else None)
                if self._closing.is_set():
                    return

    def _recovered(self, now: float, gap: float) -> None:
        with self._changed:
            if self.trouble:
                log.info("The camera is back")
            self.health, self.trouble = "ok", None
            self._frame_at, self._gap = now, min(gap, self.source.max_silence)

    def _enqueue(self, capture: Capture, timeout: float | None) -> None:
        with self._changed:
            room = self._changed.wait_for(
                lambda: len(self._waiting) < MAX_WAITING_FRAMES or self._closing.is_set(), timeout
            )
            stale = None if room else self._waiting.popleft()
            if count := capture.missed + (not room):
                self._note_dropped(count, capture.taken)
            self._waiting.append(capture)
            self._changed.notify_all()
        _release(stale)

    def _note_dropped(self, count: int, now: float) -> None:
        self.dropped += count
        self._drops.extend([now] * min(count, MAX_DROPPED))
        if len(self._drops) == MAX_DROPPED and now - self._drops[0] < DROP_WINDOW:
            if now >= self._slow_until:
                log.warning("%s", TOO_SLOW)
            self._slow_until = now + DROP_WINDOW


def _release(capture: Capture | None) -> None:
    if capture and capture.release:
        capture.release()
