"""Records what has happened, and publishes the public messages that derive from each record."""

import threading
import time
from collections.abc import Callable
from typing import Any

from stillwatch.protocol.public import fit_picture, public_messages
from stillwatch.protocol.records import AnyHeader, Record
from stillwatch.protocol.wire import Lane
from stillwatch_edge.daemon.context import Context, Stamp

_TICK = 1e-6  # seconds


class Publisher:
    def __init__(self, context: Context, set_state: Callable[[str, bytes], None]) -> None:
        self._context, self._set_state = context, set_state
        self._lock = threading.Lock()  # so that `published` gives the order in which the broker got the messages
        self._published = 0.0

    def report(self, kind: type[AnyHeader], stamp: Stamp, body: bytes = b"", **fields: Any) -> Record:
        """Returns the record with its picture as published. Call it on a worker for a JPEG, else on the main loop."""
        context = self._context
        lane: Lane = kind.model_fields["lane"].default
        public_body = fit_picture(body) if lane == "snapshots" else body  # slow, so not under the lock
        with self._lock:
            self._published = round(max(time.monotonic(), self._published + _TICK), 6)
            header = context.record(lane, kind, stamp, body, published=self._published, **fields).header
            record = Record(header, public_body)
            if body and context.journal.is_erased(record.event_id):
                return Record(header)
            for subtopic, payload, qos, state in public_messages(record, context.settings.name):
                if state:
                    self._set_state(subtopic, payload)
                else:
                    context.mqtt.publish(context.topics[subtopic], payload, qos=qos)
        return record

    def stamp_at(self, frame_time: float) -> Stamp:
        """When the frame with this time was taken. Call it on the main loop."""
        context, capture = self._context, self._context.capture
        assert capture is not None
        speed = 1.0 if context.camera.source.live else context.settings.speed
        return context.stamp(capture.taken - (capture.frame.time - frame_time) / speed)
