"""Two JPEGs of each event: one as it starts, for notifications, and its best frame as it ends."""

import logging
from functools import partial
from typing import Literal

from stillwatch.events.result import Result
from stillwatch.events.types import Event
from stillwatch.imaging.encoding import encode_jpeg
from stillwatch.imaging.frame import Frame
from stillwatch_edge.cameras import Capture
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.feature import Feature

MAX_SIDE = 1920
MAX_WAITING = 8
MARGIN = 0.01  # of the frame's width; an object that is nearer to a side may be cut off by it
MAX_HOLD = 1.0

Role = Literal["start", "best"]
log = logging.getLogger(__name__)


class Snapshots(Feature):
    def __init__(self, context: Context) -> None:
        self._context = context
        self._worker = Worker("snapshots")
        self._starting: tuple[Event, str] | None = None
        self._best: Frame | None = None

    def event(self, event: Event, event_id: str) -> None:
        if event.phase == "start":
            self._starting = event, event_id
        elif event.phase == "end":
            if self._best:
                self._keep_start(self._best)
                self._keep(event, event_id, "best", self._best)
            self._starting = self._best = None  # if no frame came in between, a later one is not of this event

    def frame(self, capture: Capture, result: Result) -> None:
        """A visitor is often noticed while only a sliver is in view, so the first picture waits a little for more."""
        if result.best or (self._starting and not self._best):
            self._best = capture.picture()
        if self._starting and self._best:
            start, _ = self._starting
            if any(left > MARGIN and right < 1 - MARGIN for left, _, right, _ in result.boxes):
                self._keep_start(capture.picture())
            elif result.time >= start.started + start.duration + MAX_HOLD:
                self._keep_start(self._best)

    def stop(self) -> None:
        self._worker.finish()

    def _keep_start(self, picture: Frame) -> None:
        if self._starting:
            self._keep(*self._starting, "start", picture)
            self._starting = None

    def _keep(self, event: Event, event_id: str, role: Role, picture: Frame) -> None:
        if self._worker.backlog < MAX_WAITING:
            self._worker.submit(partial(self._send, event_id, round(picture.time - event.started, 3), role, picture))
        else:
            log.warning("A snapshot of event %s is left out: the processor cannot keep up.", event_id)

    def _send(self, event_id: str, offset: float, role: Role, picture: Frame) -> None:
        self._context.keep_snapshot(event_id, offset, role, encode_jpeg(picture, longest_side=MAX_SIDE))
