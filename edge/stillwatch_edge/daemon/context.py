"""State that the features share: the current settings, the camera, the MQTT client and the journal."""

import time
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from secrets import token_hex
from typing import Any, NamedTuple

from stillwatch.mqtt import MqttClient
from stillwatch.protocol.commands import Moment
from stillwatch.protocol.records import AnyHeader, MaskHeader, Record
from stillwatch.protocol.topics import OFFLINE, Subtopic, Topics
from stillwatch.protocol.wire import MAX_PAYLOAD, Lane
from stillwatch.settings.schema import Settings
from stillwatch_edge.cameras import Camera, Capture
from stillwatch_edge.daemon import system_stats
from stillwatch_edge.daemon.sender import LiveSender
from stillwatch_edge.journal import ERASED, Journal, renaming


class Stamp(NamedTuple):
    """One instant, on the monotonic clock and on the wall clock."""

    boot: str
    uptime: float
    time: datetime


class Context:
    """Any thread may call the methods and read the fields. Each field that changes has one writer, named below."""

    def __init__(self, settings: Settings, camera: Camera, *, retry_forever: bool = False) -> None:
        self.settings = settings
        """The file's settings with the overrides applied. Written by the main loop."""
        self.armed = True
        """Written by the main loop."""
        self.capture: Capture | None = None
        """The latest capture that was analysed. Written by the main loop."""
        self.open_event: str | None = None
        """The id of the event in progress. Written by `EventReporter`."""
        self.recorder_last_seen: float | None = None
        """When a recorder last sent a command or took a record, on the monotonic clock. Written by `ResendHandler`."""
        self.access_trouble: str | None = None
        """Why the broker drops what this camera publishes. Written by `AccessCheck`."""
        self.labelling = False
        """A host labels objects, and so wants crops. Written by `Crops`."""
        self.camera = camera
        self.epoch = token_hex(6)
        self.topics = Topics(settings.prefix, settings.name)
        will = self.topics[Subtopic.AVAILABILITY], OFFLINE
        self.mqtt = MqttClient(
            settings.broker,
            client_id=f"stillwatch-{self.epoch}",
            will=will,
            retry_forever=retry_forever,
            max_payload=MAX_PAYLOAD,
        )
        self.sender = LiveSender(self.mqtt, self.topics[Subtopic.RECORD])
        moved_from = renaming.take_over_state(settings)
        self.journal = Journal(settings.state_folder, self.epoch, settings.journal)
        epochs = (span.epoch for span in self.journal.held())
        self.former_name, self.inherited_epochs = renaming.note_name(settings, moved_from, epochs)
        self.main_loop_calls: deque[Callable[[], object]] = deque()
        """A queue: any thread appends a function, and the main loop calls it."""
        self.began = time.monotonic()
        self._boot = system_stats.boot_id() or self.epoch

    def event_id(self, number: int) -> str:
        return f"{self.epoch}-{number}"

    def stamp(self, uptime: float | None = None) -> Stamp:
        """Now, or an earlier reading of `time.monotonic`."""
        now = time.monotonic()
        uptime = now if uptime is None else uptime
        calendar = datetime.fromtimestamp(round(time.time() - (now - uptime), 3), UTC)
        return Stamp(self._boot, round(uptime, 3), calendar)

    def is_past(self, moment: Moment | None) -> bool:
        return moment is not None and (moment.epoch != self.epoch or moment.uptime < time.monotonic())

    def publish(self, subtopic: Subtopic, payload: bytes, *, qos: int = 1, retain: bool = False) -> bool:
        return self.mqtt.publish(self.topics[subtopic], payload, qos=qos, retain=retain)

    def record(self, lane: Lane, kind: type[AnyHeader], stamp: Stamp, body: bytes = b"", **fields: Any) -> Record:
        """Number a record, journal it and send it. Never blocks. Of a deleted event, only the number is kept."""
        made: list[Record] = []

        def encode(number: int) -> bytes:
            made.append(Record(kind(epoch=self.epoch, number=number, **stamp._asdict(), **fields), body))
            return ERASED if self.journal.is_erased(made[0].event_id) else made[0].encode()

        payload = self.journal.append(lane, encode, urgent=lane != "clips" and kind is not MaskHeader)
        wanted = lane != "clips" or self.recorder_last_seen is not None  # only a recorder has a use for clips
        if wanted and payload != ERASED:
            qos = 0 if kind is MaskHeader else 1  # masks are many, and none is urgent
            self.sender.send(lane, made[0].header.number, payload, qos=qos)
        return made[0]
