"""Two JPEGs of each event: one as it starts, for notifications, and its best frame as it ends."""

import logging
import time
from collections.abc import Collection
from functools import partial
from typing import Literal

from stillwatch.events.result import Result
from stillwatch.events.types import Event
from stillwatch.imaging.encoding import encode_jpeg
from stillwatch.imaging.fitting import fit_jpeg
from stillwatch.protocol.public import fit_picture
from stillwatch.protocol.records import SNAPSHOT_LIMIT, SnapshotHeader
from stillwatch.protocol.topics import Subtopic
from stillwatch_edge.cameras import Capture, LazyPicture
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.feature import Feature
from stillwatch_edge.features.publisher import Publisher

MAX_SIDE = 1920
MAX_WAITING = 8
MARGIN = 0.01  # of the frame's width; an object that is nearer to a side may be cut off by it
MAX_HOLD = 1.0  # seconds
DELETION_DELAY = 30.0  # seconds after connecting, by which a recorder has sent the deletions that waited

Role = Literal["start", "best"]
log = logging.getLogger(__name__)


def encode_snapshot(picture: LazyPicture) -> bytes:
    """Slow, so call it on a worker."""
    return fit_jpeg(encode_jpeg(picture.load(), longest_side=MAX_SIDE), SNAPSHOT_LIMIT)


class SnapshotTopic(Feature):
    """The `snapshot` topic, which events, the snapshot command and Home Assistant share.

    The latest picture is kept in memory only, so none outlives a restart, which a new privacy zone needs.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self.latest: bytes | None = None
        self._repeat = False
        self._held: tuple[bytes | None, float] = None, 0.0  # a picture that may not be repeated before this time

    def publish(self, jpeg: bytes) -> None:
        """Publish a JPEG without recording it, unless pictures are off. Call it on a worker."""
        if self._context.settings.pictures:
            self.latest = jpeg = fit_picture(jpeg)
            self._context.publish(Subtopic.SNAPSHOT, jpeg)

    def repeat(self) -> None:
        """Publish the latest picture again, soon."""
        self._repeat = True

    def connected(self) -> None:
        """Its event may have been deleted meanwhile, and the recorder takes a moment to say so."""
        self._held = self.latest, time.monotonic() + DELETION_DELAY

    def changed(self) -> None:
        if not self._context.armed:
            self.latest = None

    def deleted(self, event_ids: Collection[str]) -> None:
        self.latest = None

    def tick(self, now: float) -> None:
        jpeg, (held, until) = self.latest, self._held
        if self._repeat and not (jpeg and jpeg is held and now < until):
            self._repeat = False
            if jpeg and self._context.armed:
                self._context.publish(Subtopic.SNAPSHOT, jpeg)


class Snapshots(Feature):
    def __init__(self, context: Context, publisher: Publisher, topic: SnapshotTopic) -> None:
        self._context, self._publisher, self._topic = context, publisher, topic
        self._worker = Worker("snapshots")
        self._starting: tuple[Event, str] | None = None
        self._best: LazyPicture | None = None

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
            self._best = capture.largest_picture()
        if self._starting and self._best:
            start, _ = self._starting
            if any(left > MARGIN and right < 1 - MARGIN for left, _, right, _ in result.boxes):
                self._submit_start(capture.largest_picture())
            elif result.time >= start.started + start.duration + MAX_HOLD:
                self._submit_start(self._best)

    def stop(self) -> None:
        self._worker.finish()

    def _submit_start(self, picture: LazyPicture) -> None:
        if self._starting:
            self._submit(*self._starting, "start", picture)
            self._starting = None

    def _submit(self, event: Event, event_id: str, role: Role, picture: LazyPicture) -> None:
        if self._worker.backlog < MAX_WAITING:
            self._worker.submit(partial(self._send, event_id, round(picture.time - event.started, 3), role, picture))
        else:
            log.warning("A snapshot of event %s is left out: the processor cannot keep up.", event_id)

    def _send(self, event_id: str, offset: float, role: Role, picture: LazyPicture) -> None:
        """Publish and record a picture that was taken `offset` seconds after its event's start."""
        jpeg, stamp = encode_snapshot(picture), self._context.stamp()
        record = self._publisher.report(SnapshotHeader, stamp, jpeg, event=event_id, offset=offset, role=role)
        self._topic.latest = (record.body or None) if self._context.armed else None  # disarming ends an event
