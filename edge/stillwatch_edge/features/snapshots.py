"""Two JPEGs of each event: one as it starts, for notifications, and its best frame as it ends."""

import logging
from functools import partial
from typing import Literal

from stillwatch.events.result import Result
from stillwatch.events.types import Event
from stillwatch.imaging.encoding import encode_jpeg
from stillwatch.imaging.frame import Frame
from stillwatch.protocol.records import SNAPSHOT_LIMIT, SnapshotHeader
from stillwatch.protocol.topics import Subtopic
from stillwatch_edge.cameras import Capture
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.feature import Feature

MAX_SIDE = 1920
MAX_WAITING = 8
MARGIN = 0.01  # of the frame's width; an object that is nearer to a side may be cut off by it
MAX_HOLD = 1.0  # seconds

Role = Literal["start", "best"]
log = logging.getLogger(__name__)


class SnapshotTopic:
    """The `snapshot` topic, which events, the snapshot command and Home Assistant share."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.latest: bytes | None = None

    def publish(self, jpeg: bytes) -> None:
        """Publish a JPEG without recording it, unless pictures are off."""
        if self._context.settings.pictures:
            self.latest = jpeg
            self._context.publish(Subtopic.SNAPSHOT, jpeg)


class Snapshots(Feature):
    def __init__(self, context: Context, topic: SnapshotTopic) -> None:
        self._context, self._topic = context, topic
        self._worker = Worker("snapshots")
        self._starting: tuple[Event, str] | None = None
        self._best: Frame | None = None

    def event(self, event: Event, event_id: str) -> None:
        if event.phase == "start":
            self._starting = event, event_id
        elif event.phase == "end":
            if self._best:
                self._submit_start(self._best)
                self._submit(event, event_id, "best", self._best)
            self._starting = self._best = None  # if no frame came in between, a later one is not of this event

    def frame(self, capture: Capture, result: Result) -> None:
        """An object is often detected while partly out of frame, so the first snapshot waits up to `MAX_HOLD`."""
        if result.best or (self._starting and not self._best):
            self._best = capture.picture()
        if self._starting and self._best:
            start, _ = self._starting
            if any(left > MARGIN and right < 1 - MARGIN for left, _, right, _ in result.boxes):
                self._submit_start(capture.picture())
            elif result.time >= start.started + start.duration + MAX_HOLD:
                self._submit_start(self._best)

    def stop(self) -> None:
        self._worker.finish()

    def _submit_start(self, picture: Frame) -> None:
        if self._starting:
            self._submit(*self._starting, "start", picture)
            self._starting = None

    def _submit(self, event: Event, event_id: str, role: Role, picture: Frame) -> None:
        if self._worker.backlog < MAX_WAITING:
            self._worker.submit(partial(self._send, event_id, round(picture.time - event.started, 3), role, picture))
        else:
            log.warning("A snapshot of event %s is left out: the processor cannot keep up.", event_id)

    def _send(self, event_id: str, offset: float, role: Role, picture: Frame) -> None:
        """Publish and record a picture that was taken `offset` seconds after its event's start."""
        context, jpeg = self._context, encode_jpeg(picture, longest_side=MAX_SIDE)
        if len(jpeg) > SNAPSHOT_LIMIT:
            log.warning("A snapshot of %d bytes is too large to send.", len(jpeg))
            return
        self._topic.publish(jpeg)
        context.record("snapshots", SnapshotHeader, context.stamp(), jpeg, event=event_id, offset=offset, role=role)
