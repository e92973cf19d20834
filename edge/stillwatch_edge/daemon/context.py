"""What the daemon's parts share: the settings in force, the camera, and the ways to the broker and the journal."""

import hashlib
import logging
import os
import time
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from secrets import token_hex
from typing import Any, BinaryIO, Literal, NamedTuple

from stillwatch.mqtt import MqttClient
from stillwatch.protocol.records import (
    CLIP_LIMIT,
    CLIP_PIECE,
    SNAPSHOT_LIMIT,
    AnyHeader,
    ClipHeader,
    MaskHeader,
    Record,
    SnapshotHeader,
)
from stillwatch.protocol.topics import OFFLINE, Leaf, Topics
from stillwatch.protocol.wire import Lane
from stillwatch.settings.schema import Settings
from stillwatch_edge.cameras import Camera, Capture
from stillwatch_edge.daemon import system_stats
from stillwatch_edge.journal import Journal

log = logging.getLogger(__name__)


class Stamp(NamedTuple):
    """One moment on both clocks."""

    boot: str
    uptime: float
    time: datetime


class Context:
    """Its methods may be called from any thread."""

    def __init__(self, settings: Settings, camera: Camera, *, retry_forever: bool = False) -> None:
        self.settings = settings
        """Those in force: the file's, with what commands have changed."""
        self.armed = True
        self.camera = camera
        self.capture: Capture | None = None
        """The latest that was analysed."""
        self.open_event: str | None = None
        self.refused = 0
        """How many commands were malformed, retained or too frequent."""
        self.snapshot: bytes | None = None
        """The latest JPEG that was published."""
        self.epoch = token_hex(6)
        self.topics = Topics(settings.prefix, settings.name)
        will = self.topics[Leaf.AVAILABILITY], OFFLINE
        self.mqtt = MqttClient(
            settings.broker, client_id=f"stillwatch-{self.epoch}", will=will, retry_forever=retry_forever
        )
        self.journal = Journal(settings.state_folder, self.epoch, settings.journal)
        self.errands: deque[Callable[[], object]] = deque()
        """Append a function to have the main loop call it."""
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

    def publish(self, leaf: Leaf, payload: bytes, *, qos: int = 1, retain: bool = False) -> bool:
        return self.mqtt.publish(self.topics[leaf], payload, qos=qos, retain=retain)

    def record(self, lane: Lane, kind: type[AnyHeader], stamp: Stamp, body: bytes = b"", **fields: Any) -> None:
        """Give a record its number, journal it and, unless it is part of a clip, publish it."""

        def encode(number: int) -> bytes:
            return Record(kind(epoch=self.epoch, number=number, **stamp._asdict(), **fields), body).encode()

        payload = self.journal.append(lane, encode)
        if lane != "clips":
            self.publish(Leaf.RECORD, payload, qos=0 if kind is MaskHeader else 1)  # masks are many, and none is urgent

    def show_snapshot(self, jpeg: bytes) -> None:
        """Publish a picture without recording it."""
        if self.settings.pictures:
            self.snapshot = jpeg
            self.publish(Leaf.SNAPSHOT, jpeg)

    def keep_snapshot(self, event_id: str, offset: float, role: Literal["start", "best"], jpeg: bytes) -> None:
        """Publish and record a picture that was taken `offset` seconds after its event's start."""
        if len(jpeg) > SNAPSHOT_LIMIT:
            log.warning("A snapshot of %d bytes is too large to send.", len(jpeg))
        elif self.settings.pictures:
            self.show_snapshot(jpeg)
            self.record("snapshots", SnapshotHeader, self.stamp(), jpeg, event=event_id, offset=offset, role=role)

    def keep_clip(self, event_id: str, offset: float, clip: BinaryIO) -> None:
        """Record an MP4 file that begins `offset` seconds after its event's start. This waits for the disk."""
        if not self.settings.pictures:
            return
        total = clip.seek(0, os.SEEK_END)
        if total > min(CLIP_LIMIT, self.settings.journal.clips * 3 // 4):
            log.warning("A clip of %d bytes does not fit in the journal; raise journal.clips.", total)
            return
        clip.seek(0)
        digest = hashlib.sha256()
        while piece := clip.read(CLIP_PIECE):
            digest.update(piece)
        clip.seek(0)
        stamp, whole = self.stamp(), {"event": event_id, "offset": offset, "total": total, "sha256": digest.hexdigest()}
        for position in range(0, total, CLIP_PIECE):
            self.journal.wait_for_disk("clips")
            self.record("clips", ClipHeader, stamp, clip.read(CLIP_PIECE), position=position, **whole)
