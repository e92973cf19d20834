"""Response models that several routes share."""

from base64 import b64encode
from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue

from stillwatch.events.types import Box, ChangeKind, Direction, Ending, NoticeKind
from stillwatch.protocol.messages import Status
from stillwatch_host.recorder import CameraState
from stillwatch_host.store import Mark, StoredEvent
from stillwatch_host.store.clips import ClipState
from stillwatch_host.web.jobs import State

Kind = Literal["motion", NoticeKind]


class ApiModel(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Problem(ApiModel):
    detail: str
    """One line that names the cause."""


class JobState(ApiModel):
    id: str
    state: State
    progress: float
    """From 0 to 1."""
    error: str | None


class EventObject(ApiModel):
    """Times are seconds from the event's start."""

    id: int
    box: Box
    offset: float
    """When it was at `box`."""
    zones: list[str]
    """In the order entered."""
    appeared: float
    duration: float
    label: str | None
    score: float | None


class Crossing(ApiModel):
    line: str
    direction: Direction
    object: int
    offset: float
    box: Box


class Change(ApiModel):
    """Something that was left or taken."""

    number: int
    kind: ChangeKind
    offset: float
    box: Box
    zones: list[str]


class Event(ApiModel):
    """Motion, or a notice about the whole view."""

    id: str
    camera: str
    kind: Kind
    started: datetime
    duration: float
    ending: Ending | None
    """Null while the event is open."""
    part: int
    """Above 1, this continues the camera's previous event."""
    size: float
    """The greatest share of the frame that moved at once."""
    peak: float
    """Seconds from the start to the best frame."""
    zones: list[str]
    boxes: list[Box]
    """Left, top, right and bottom, in fractions of the frame."""
    mark: Mark | None
    starred: bool
    clip_start: float | None
    """Seconds from the start to the clip's first frame, usually negative. Null without a clip."""
    clip_state: ClipState | None
    """Only its beginning has come; all of it has; it was deleted for space; its file is gone."""
    clip_bytes: int
    has_masks: bool
    has_snapshot: bool
    snapshots: int
    """How many have come: the first, and at the end the best."""
    triggered: bool
    """The `record` command started or prolonged it."""
    objects: list[EventObject]
    labels: list[str]
    """The kinds of its objects."""
    crossings: list[Crossing]
    changes: list[Change]
    loitering: list[str]
    """The zones in which something loitered."""
    cursor: str
    """As `before` or `after`, this lists the events next to this one."""

    @classmethod
    def of(cls, event: StoredEvent) -> Self:
        return cls.model_validate(event.as_json() | {"cursor": event.cursor})


class Camera(ApiModel):
    name: str
    online: bool
    motion: bool
    last_seen: datetime | None
    lacking: int
    """Records that it has made and the recorder has yet to fetch."""
    status: Status | None
    """Its last `status` message."""
    settings: dict[str, JsonValue] | None
    """The detection settings in force."""
    overridden: dict[str, JsonValue]
    """The settings that a command has changed, each with the value in the camera's file."""

    @classmethod
    def of(cls, camera: CameraState) -> Self:
        message = camera.settings
        settings = {"settings": message and message.settings, "overridden": message.overridden if message else {}}
        return cls.model_validate(camera._asdict() | settings | {"lacking": camera.pending})


def data_url(picture: bytes, kind: Literal["png", "jpeg"]) -> str:
    return f"data:image/{kind};base64,{b64encode(picture).decode()}"
