"""A few close pictures of each object, for a host that labels them."""

import logging
from collections.abc import Sequence
from functools import partial

from stillwatch.events.result import Result
from stillwatch.events.types import Box, Event
from stillwatch.mqtt import IncomingMessage
from stillwatch.protocol.crops import CropSchedule, cut
from stillwatch.protocol.messages import round_boxes
from stillwatch.protocol.records import CropHeader
from stillwatch.protocol.topics import OFF, ON, Subtopic
from stillwatch_edge.cameras import Capture, LazyPicture
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.feature import Feature

MARKER = "labelling"  # a file in the state folder, so that events during an outage get crops even after a restart
MAX_WAITING = 2  # pictures

log = logging.getLogger(__name__)


class Crops(Feature):
    """Idle, and without a thread, until a host says on `labelling` that it labels."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._marker = context.settings.state_folder / MARKER
        self._worker: Worker | None = None
        self._open: tuple[str, float, CropSchedule] | None = None
        context.labelling = self._marker.exists()
        context.mqtt.subscribe(context.topics[Subtopic.LABELLING], self._receive)

    def event(self, event: Event, event_id: str) -> None:
        if event.phase != "update":
            self._open = (event_id, event.started, CropSchedule()) if event.phase == "start" else None

    def frame(self, capture: Capture, result: Result) -> None:
        if not (self._context.labelling and self._open) or (self._worker and self._worker.backlog >= MAX_WAITING):
            return
        event_id, started, schedule = self._open
        if due := schedule.take(result.time, zip(result.objects, result.boxes, strict=True)):
            self._submit(partial(self._send, event_id, round(result.time - started, 3), capture.largest_picture(), due))

    def stop(self) -> None:
        if self._worker:
            self._worker.finish()

    def _receive(self, message: IncomingMessage) -> None:
        if message.payload in (ON, OFF):
            self._context.main_loop_calls.append(partial(self._switch, message.payload == ON))

    def _switch(self, labelling: bool) -> None:
        if labelling != self._context.labelling:
            self._context.labelling = labelling
            log.info("A host labels objects: sending crops." if labelling else "No host labels objects any more.")
            self._submit(partial(self._remember, labelling))

    def _submit(self, job: partial[None]) -> None:
        self._worker = self._worker or Worker("crops")
        self._worker.submit(job)

    def _remember(self, labelling: bool) -> None:
        try:
            if labelling:
                self._marker.touch()
            else:
                self._marker.unlink(missing_ok=True)
        except OSError as error:
            log.warning(
                "Cannot write %s: %s. The host will say it again after a restart.", self._marker, error.strerror
            )

    def _send(self, event_id: str, offset: float, picture: LazyPicture, objects: Sequence[tuple[int, Box]]) -> None:
        context, frame = self._context, picture.load()
        for id, box in objects:
            crop = cut(frame, box)
            place = dict(zip(("box", "region"), round_boxes([crop.box, crop.region]), strict=True))
            context.record(
                "snapshots", CropHeader, context.stamp(), crop.jpeg, event=event_id, object=id, offset=offset, **place
            )
