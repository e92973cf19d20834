"""Response models that several routes share."""

from base64 import b64encode
from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue

from stillwatch.events.types import Box, Ending, NoticeKind
from stillwatch.protocol.messages import Status
from stillwatch_host.recorder import CameraState
from stillwatch_host.store import Mark, StoredEvent

Kind = Literal["motion", NoticeKind]


class ApiModel(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Problem(ApiModel):
    detail: str
    """One line that names the cause."""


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
    has_masks: bool
    has_snapshot: bool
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
