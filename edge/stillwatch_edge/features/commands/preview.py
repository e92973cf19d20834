"""The commands that show what the camera sees now: snapshot and preview. Nothing here is recorded."""

import time
from collections import deque
from functools import partial

from stillwatch.events.result import Result
from stillwatch.imaging.encoding import encode_jpeg, encode_mask
from stillwatch.imaging.fitting import fit_jpeg
from stillwatch.imaging.frame import Frame
from stillwatch.protocol.commands import Preview, SimpleCommand
from stillwatch.protocol.messages import BoxesMessage, round_boxes
from stillwatch.protocol.topics import Subtopic
from stillwatch.protocol.wire import MAX_PAYLOAD
from stillwatch_edge.cameras import Capture, LazyPicture
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.commands.router import CommandRouter
from stillwatch_edge.features.feature import Feature
from stillwatch_edge.features.snapshots import SnapshotTopic

INTERVAL = 0.19  # at most five pictures a second
PREVIEW_SIDE, PREVIEW_QUALITY = 640, 70
MAX_WAITING = 16
MAX_LAG = 0.25  # on a slow network, previews give way to events


class PreviewHandler(Feature):
    def __init__(self, context: Context, router: CommandRouter, snapshot_topic: SnapshotTopic) -> None:
        self._context, self._router, self._snapshot_topic = context, router, snapshot_topic
        self._worker = Worker("preview")
        self._requests: deque[SimpleCommand] = deque()
        self._preview_until = self._due = 0.0
        router.route(self._receive_snapshot, "snapshot")
        router.route(self._receive_preview, "preview")

    def frame(self, capture: Capture, result: Result) -> None:
        previewing = capture.taken < self._preview_until
        if not (previewing or self._requests) or capture.taken < self._due or self._worker.backlog:
            return
        self._due = capture.taken + INTERVAL
        if self._requests:
            requests = [self._requests.popleft() for _ in range(len(self._requests))]
            self._worker.submit(partial(self._publish_snapshot, capture.largest_picture(), requests))
        elif self._context.mqtt.lag < MAX_LAG:
            picture = capture.picture() if self._context.settings.pictures else None
            self._worker.submit(partial(self._publish_preview, picture, result))

    def tick(self, now: float) -> None:
        camera = self._context.camera
        while self._requests and (camera.trouble or camera.ended):
            self._router.refuse(self._requests.popleft().id, "the camera gives no frames; see its status")

    def _receive_snapshot(self, command: SimpleCommand) -> None:
        if not self._context.settings.pictures:
            self._router.refuse(command.id, "pictures are off in this camera's settings file")
        elif len(self._requests) >= MAX_WAITING:
            self._router.refuse(command.id, "too many snapshots are waiting; try again")
        else:
            self._requests.append(command)

    def _receive_preview(self, command: Preview) -> None:
        self._preview_until = time.monotonic() + command.seconds if command.seconds else 0.0
        self._router.reply(command)

    def _publish_snapshot(self, picture: LazyPicture, requests: list[SimpleCommand]) -> None:
        self._snapshot_topic.publish(encode_jpeg(picture.load()))
        for request in requests:
            self._router.reply(request)

    def _publish_preview(self, picture: Frame | None, result: Result) -> None:
        if picture:
            jpeg = encode_jpeg(picture, quality=PREVIEW_QUALITY, longest_side=PREVIEW_SIDE)
            self._context.publish(Subtopic.PREVIEW, fit_jpeg(jpeg, MAX_PAYLOAD), qos=0)
        self._context.publish(Subtopic.PREVIEW_MASK, encode_mask(result.mask), qos=0)
        self._context.publish(Subtopic.PREVIEW_BOXES, BoxesMessage(boxes=round_boxes(result.boxes)).encode(), qos=0)
