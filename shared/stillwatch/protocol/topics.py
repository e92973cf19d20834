"""The names of the topics."""

from dataclasses import dataclass
from enum import StrEnum

REPLAY_PREFIX = "stillwatch-replay"
ON, OFF = b"ON", b"OFF"
ONLINE, OFFLINE = b"online", b"offline"


class Subtopic(StrEnum):
    """The topic suffix after `<prefix>/<camera>/`."""

    AVAILABILITY = "availability"
    MOTION = "motion"
    TAMPER = "tamper"
    ARMED = "armed"
    SETTINGS = "settings"
    STATUS = "status"
    EVENT = "event"
    NOTICE = "notice"
    MASK = "mask"
    SNAPSHOT = "snapshot"
    PREVIEW = "preview"
    PREVIEW_MASK = "preview/mask"
    PREVIEW_BOXES = "preview/boxes"
    RECORD = "record"
    BACKLOG = "backlog"
    COMMAND = "command"
    REPLY = "reply"


@dataclass(frozen=True, slots=True)
class Topics:
    """One camera's topics: `Topics("stillwatch", "porch")[Subtopic.EVENT]`. The camera `+` gives filters for all."""

    prefix: str
    camera: str

    def __getitem__(self, subtopic: Subtopic) -> str:
        return f"{self.prefix}/{self.camera}/{subtopic}"

    def zone_motion(self, zone: str) -> str:
        return f"{self.prefix}/{self.camera}/zone/{zone}/motion"


def split_topic(prefix: str, topic: str) -> tuple[str, str]:
    """The camera, unchecked, and the rest of a topic under this prefix."""
    camera, _, subtopic = topic.removeprefix(f"{prefix}/").partition("/")
    return camera, subtopic


def on_off(state: bool) -> bytes:
    return ON if state else OFF
