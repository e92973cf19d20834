"""The JSON that a camera publishes for anyone to read."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue

from stillwatch.events.types import Box, ChangeKind, Direction, Ending, Event, NoticeKind, Phase, Tamper, TrackedObject
from stillwatch.protocol.wire import (
    Count,
    Fields,
    Fraction,
    Lane,
    Message,
    Name,
    Number,
    Offset,
    Seconds,
    ShortText,
    Timestamp,
    Token,
)
from stillwatch.system.units import KIB

MAX_BOXES = 64
MAX_OBJECTS = 256
MAX_OBJECT_ZONES = 2000  # of all objects together, so that an event fits one MQTT message
MAX_SPANS = 48
CameraHealth = Literal["starting", "ok", "stalled", "missing", "ended"]
FrameBox = tuple[Fraction, Fraction, Fraction, Fraction]
Boxes = Annotated[tuple[FrameBox, ...], Field(max_length=MAX_BOXES)]
ZoneNames = Annotated[tuple[Name, ...], Field(max_length=32)]


def round_box(box: Box) -> list[float]:
    """Clamp to the frame, and round to four decimals."""
    return [round(min(max(side, 0.0), 1.0), 4) for side in box]


def round_boxes(boxes: Sequence[Box]) -> list[list[float]]:
    return [round_box(box) for box in boxes[:MAX_BOXES]]


class EventObject(Fields):
    """One of an event's objects."""

    id: Count
    """Its track's id, which the camera does not use again until it restarts."""
    box: FrameBox
    """Where it was last seen; with `end`, where it was at its `peak`."""
    zones: ZoneNames = ()
    """In the order entered."""
    appeared: Offset = 0.0
    """Seconds from the event's start. Negative if it was there in the part before."""
    duration: Seconds = 0.0
    peak: Offset = 0.0
    """Seconds from the event's start to when it was largest."""

    @classmethod
    def of(cls, tracked: TrackedObject, started: float) -> Self:
        return cls(
            id=tracked.id,
            box=round_box(tracked.box),
            zones=tracked.zones,
            appeared=round(tracked.appeared - started, 3),
            duration=tracked.duration,
            peak=round(tracked.peak - started, 3),
        )


class EventMessage(Message):
    """On `event`: when an event starts, about once a second after that, and when it ends."""

    LIMIT = 512 * KIB
    id: Token
    """Unique for ever: `<epoch>-<count>`, with the epoch in which the event started."""
    camera: Name
    phase: Phase
    started: Timestamp
    duration: Seconds
    zones: ZoneNames = ()
    boxes: Boxes = ()
    size: Fraction = 0.0
    peak: Seconds = 0.0
    """Seconds from the start to the best frame."""
    part: Number = 1
    ending: Ending | None = None
    objects: tuple[EventObject, ...] = Field((), max_length=MAX_OBJECTS)
    """Those that have moved within the quiet time; with `end`, all of them."""
    loitering: ZoneNames = ()
    """The zones in which something has loitered so far."""
    triggered: Literal[True] | None = None
    """The `record` command started or prolonged it."""
    replay: Literal[True] | None = None

    def encode(self) -> bytes:
        """A message from a camera that does not tell objects apart is passed on without empty lists for them."""
        absent = {"objects", "loitering"} - self.model_fields_set
        return self.model_dump_json(exclude_none=True, exclude=absent).encode()

    @classmethod
    def of(cls, event: Event, event_id: str, camera: str, started: datetime) -> Self:
        """Of too many objects, the latest are kept."""
        objects = event.objects[-MAX_OBJECTS:]
        while sum([len(each.zones) for each in objects]) > MAX_OBJECT_ZONES:
            objects = objects[1:]
        return cls(
            id=event_id,
            camera=camera,
            phase=event.phase,
            started=started,
            duration=event.duration,
            zones=event.zones,
            boxes=round_boxes(event.boxes),
            size=event.size,
            peak=round(event.peak - event.started, 3),
            part=event.part,
            ending=event.ending,
            objects=[EventObject.of(each, event.started) for each in objects],
            loitering=sorted({each.zone for each in event.loitering}),
            triggered=event.triggered or None,
        )


class CrossingMessage(Message):
    """On `line/<line>/crossing`: an object has crossed the line."""

    camera: Name
    event: Token
    line: Name
    direction: Direction
    object: Count
    time: Timestamp
    box: FrameBox
    replay: Literal[True] | None = None


class ChangeMessage(Message):
    """On `change`, after its two pictures: something was left or taken."""

    camera: Name
    event: Token
    kind: ChangeKind
    time: Timestamp
    box: FrameBox
    zones: ZoneNames = ()
    """The watch zones in which it lies."""
    replay: Literal[True] | None = None


class NoticeMessage(Message):
    """On `notice`: something happened to the whole view that is not motion."""

    camera: Name
    kind: NoticeKind
    time: Timestamp
    replay: Literal[True] | None = None


class BoxesMessage(Message):
    """On `preview/boxes`, with each frame of a preview: the objects that count as motion in it."""

    boxes: Boxes


class Span(Fields):
    """The records that a journal holds of one epoch and lane. If all were dropped, `first` is `last + 1`."""

    epoch: Token
    lane: Lane
    first: Number
    last: Count
    inherited: bool | None = None
    """The epoch ran under another name: this camera was renamed since, or its card is a copy."""


class Status(Message):
    """On `status`, retained: every few seconds, and soon after the journal grows."""

    LIMIT = 32 * KIB
    camera: Name
    formerly: Name | None = None
    """The name under which this state folder last ran, if it was another."""
    epoch: Token
    """Random, and new at each start of the daemon."""
    boot: Token
    """Shared by the epochs whose `uptime` is on one clock."""
    uptime: Seconds
    """Now, on the monotonic clock."""
    time: Timestamp
    """Now, on the camera's wall clock, which may be wrong."""
    running: Seconds = 0.0
    """The age of this epoch."""
    version: str = Field("", max_length=64)
    health: CameraHealth = "ok"
    width: int | None = Field(None, ge=1, le=65535)
    height: int | None = Field(None, ge=1, le=65535)
    rate: float = Field(0.0, ge=0, le=1e7)
    """Frames analysed a second."""
    frames: Count = 0
    dropped: Count = 0
    """Frames that a live source delivered while the detector was busy."""
    processor: float | None = Field(None, ge=0, le=1e5)
    """Percent of one core."""
    memory: Count | None = None
    """Resident bytes."""
    temperature: float | None = Field(None, ge=-273, le=1000)
    """Degrees Celsius."""
    level: Fraction = 0.0
    """The greatest share of the frame that was foreground since the previous status."""
    armed: bool = True
    tamper: Tamper | None = None
    event: Token | None = None
    """The id of the open event."""
    refused: Count = 0
    """Commands that were malformed, retained or too frequent."""
    troubles: tuple[ShortText, ...] = Field((), max_length=16)
    can: tuple[Name, ...] = Field((), max_length=32)
    """The commands that it takes, and `pictures`, `clips` and `tracks` if it sends those."""
    held: tuple[Span, ...] = Field((), max_length=MAX_SPANS)
    """Always this epoch's spans. Older ones rotate if there are many, so an absent span may still be held."""


class SettingsMessage(Message):
    """On `settings`, retained."""

    LIMIT = 512 * KIB
    settings: dict[str, JsonValue]
    """The detection settings in force, as `DetectorSettings` reads them."""
    overridden: dict[str, JsonValue] = Field(default_factory=dict)
    """The settings that a command has changed, each with the value that the file gives."""
