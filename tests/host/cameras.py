"""Cameras that make records on demand, for filling a store and for provoking the recorder."""

import hashlib
import time
from datetime import UTC, datetime
from io import BytesIO
from secrets import token_hex

from PIL import Image

from stillwatch.events.types import Sighting
from stillwatch.mqtt import MqttClient
from stillwatch.protocol.commands import RESEND_BATCH, Recorded, Reply, Resend, decode_command
from stillwatch.protocol.messages import EventMessage, Span, Status
from stillwatch.protocol.records import (
    CLIP_PIECE,
    ClipHeader,
    EventHeader,
    MaskHeader,
    NoticeHeader,
    Record,
    SnapshotHeader,
)
from stillwatch.protocol.topics import OFFLINE, ONLINE, Subtopic, Topics
from stillwatch.settings.broker import PREFIX, BrokerSettings
from stillwatch.settings.rules import Rules
from stillwatch_host.recorder import Feed
from stillwatch_host.recorder.archive import Archive, Incoming
from stillwatch_host.recorder.refusals import Refusals

BOX = (0.25, 0.25, 0.5, 0.75)


def picture(kind, size=(160, 120), shade=255):
    """Dark, with a patch at `BOX`."""
    image, buffer = Image.new("L", size), BytesIO()
    image.paste(shade, [round(side * size[index % 2]) for index, side in enumerate(BOX)])
    image.save(buffer, kind)
    return buffer.getvalue()


MASK, SNAPSHOT = picture("PNG"), picture("JPEG", (320, 240))


class Journal:
    """Numbers records as a camera does. `clock_error` is how far ahead its calendar clock is, in seconds."""

    def __init__(self, name="porch", *, clock_error=0.0):
        self.name, self.clock_error = name, clock_error
        self.boot, self.booted = token_hex(4), time.time() - 1000
        self.held, self.last, self.open_event, self.inherited = {}, {}, None, {}
        self.restart()

    def restart(self):
        self.epoch, self._events, self.open_event = token_hex(6), 0, None

    def event(self, started=None, *, seconds=2, zones=(), box=BOX, part=1, ended=True, snapshot=False, clip=None):
        """The id and the records of an event with a report each second, a mask after each, and ten sightings."""
        self._events += 1
        id, started = f"{self.epoch}-{self._events}", time.time() - seconds if started is None else started
        self.open_event, records = None if ended else id, []
        for second in range(seconds + ended):
            phase = "end" if second == seconds else "update" if second else "start"
            fields = {"zones": zones, "boxes": [box], "size": 0.1, "peak": min(second, 1), "part": part}
            fields |= {"phase": phase, "duration": second, "ending": "quiet" if phase == "end" else None}
            times = range(second * 1000 - 900 if second else 0, second * 1000 + 1, 100)
            report = {
                "event": EventMessage(id=id, camera=self.name, started=self._claim(started), **fields),
                "rules": None if phase == "update" else Rules(),
                "sightings": [Sighting(ms, 1, *box, 0.1, True) for ms in times],
                "earlier": times[0] // 100,
            }
            records.append(self.add(EventHeader, started, **report))
            if phase != "end":
                records.append(self.add(MaskHeader, started, MASK, event=id, offset=second))
        if snapshot:
            records.append(self.add(SnapshotHeader, started, SNAPSHOT, event=id, offset=0, role="start"))
        return id, records + (self.clip(id, clip) if clip else [])

    def clip(self, id, video, *, sha256=None):
        whole = {"event": id, "offset": -1, "total": len(video), "sha256": sha256 or hashlib.sha256(video).hexdigest()}
        return [
            self.add(ClipHeader, time.time(), video[at : at + CLIP_PIECE], position=at, **whole)
            for at in range(0, len(video), CLIP_PIECE)
        ]

    def notice(self, kind, at=None):
        return [self.add(NoticeHeader, at or time.time(), notice=kind)]

    def add(self, kind, at, body=b"", **fields):
        stream = self.epoch, kind.model_fields["lane"].default
        self.last[stream] = number = self.last.get(stream, 0) + 1
        stamp = {"boot": self.boot, "uptime": at - self.booted, "time": self._claim(at)}
        record = Record(kind(epoch=self.epoch, number=number, **stamp, **fields), body)
        self.held.setdefault(stream, {})[number] = record.encode()
        return record

    def drop(self, records):
        """Drop old records, as a full journal does."""
        for header, _ in records:
            del self.held[header.epoch, header.lane][header.number]

    def status(self, at=None, can=("resend", "recorded")):
        now = at or time.time()
        held = [
            Span(
                epoch=epoch,
                lane=lane,
                first=next(iter(self.held[epoch, lane]), last + 1),
                last=last,
                inherited=self.inherited.get(epoch),
            )
            for (epoch, lane), last in self.last.items()
        ]
        clock = {"boot": self.boot, "uptime": now - self.booted, "time": self._claim(now)}
        return Status(camera=self.name, epoch=self.epoch, event=self.open_event, can=can, held=held, **clock)

    def _claim(self, at):
        return datetime.fromtimestamp(at + self.clock_error, UTC)


class Camera(Journal):
    """A journal on a real broker. It sends nothing unless told to, or asked to resend."""

    def __init__(self, broker, name="porch", **options):
        """`broker` is a URL or its settings."""
        super().__init__(name, **options)
        self.asked, self.confirmed, self.deaf = [], [], False
        self.topics = Topics(PREFIX, name)
        self.mqtt = MqttClient(
            BrokerSettings.model_validate(broker), will=(self.topics[Subtopic.AVAILABILITY], OFFLINE)
        )
        self.mqtt.subscribe(self.topics[Subtopic.COMMAND], self._obey)
        self.mqtt.on_connect(self._greet)

    def __enter__(self):
        self.mqtt.start()
        assert self.mqtt.wait_until_connected(60)
        return self

    def __exit__(self, *_):
        self.mqtt.stop()

    def send(self, records):
        for record in records:
            if record.header.lane != "clips":
                self.publish(Subtopic.RECORD, record.encode())

    def report(self, **options):
        self.publish(Subtopic.STATUS, self.status(**options).encode(), retain=True)

    def publish(self, subtopic, payload, retain=False):
        return self.mqtt.publish(self.topics[subtopic], payload, retain=retain)

    def _greet(self):
        self.publish(Subtopic.AVAILABILITY, ONLINE, retain=True)

    def _obey(self, message):
        if not message.payload:
            return
        command = decode_command(message.payload)
        if isinstance(command, Recorded):
            self.confirmed.append(command.held)
        elif isinstance(command, Resend):
            self.asked.append(command)
            if self.deaf:
                return
            held = self.held.get((command.epoch, command.lane), {})
            numbers = range(command.first, min(command.last + 1, command.first + RESEND_BATCH))
            for number in filter(held.__contains__, numbers):
                self.publish(Subtopic.BACKLOG, held[number])
            missing = [(number, number) for number in numbers if number not in held]
            self.publish(Subtopic.REPLY, Reply(id=command.id, ok=True, through=numbers[-1], missing=missing).encode())
        else:
            self.publish(Subtopic.REPLY, Reply(id=command.id, ok=True).encode())


class Ingester:
    """Writes records to a store through the recorder's archive, without a broker."""

    def __init__(self, store):
        self.feed, self.refusals = Feed(), Refusals()
        self.archive = Archive(store, self.feed, self.refusals)

    def write(self, records, camera="porch", late=False):
        self.archive.write([Incoming(camera, record, late) for record in records])

    def add(self, journal, *arguments, **options):
        """Make and store an event, and return its id. Takes the arguments of `Journal.event`."""
        id, records = journal.event(*arguments, **options)
        self.write(records, journal.name)
        return id
