"""The names of the topics."""

import re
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
    CHANGE = "change"
    CHANGE_BEFORE = "change/before"
    CHANGE_AFTER = "change/after"
    LABELS = "labels"
    LABELLING = "labelling"
    PREVIEW = "preview"
    PREVIEW_MASK = "preview/mask"
    PREVIEW_BOXES = "preview/boxes"
    RECORD = "record"
    BACKLOG = "backlog"
    COMMAND = "command"
    REPLY = "reply"


class NamedSubtopic(StrEnum):
    """A subtopic with names in it: `NamedSubtopic.ZONE_MOTION.of("drive")`. The name `+` gives a filter."""

    ZONE_MOTION = "zone/<zone>/motion"
    ZONE_LOITERING = "zone/<zone>/loitering"
    LINE_CROSSING = "line/<line>/crossing"
    LINE_COUNT = "line/<line>/count/<direction>"
    LABEL = "label/<kind>"
    HEARTBEAT = "<state>/heartbeat"

    def of(self, *names: str) -> str:
        return re.sub("<[a-z]+>", "{}", self.value).format(*names)


@dataclass(frozen=True, slots=True)
class Topics:
    """One camera's topics: `Topics("stillwatch", "porch")[Subtopic.EVENT]`. The camera `+` gives filters for all."""

    prefix: str
    camera: str

    def __getitem__(self, subtopic: str) -> str:
        return f"{self.prefix}/{self.camera}/{subtopic}"

    def zone_motion(self, zone: str) -> str:
        return self[NamedSubtopic.ZONE_MOTION.of(zone)]

    def label(self, kind: str) -> str:
        return self[NamedSubtopic.LABEL.of(kind)]


def split_topic(prefix: str, topic: str) -> tuple[str, str]:
    """The camera, unchecked, and the rest of a topic under this prefix."""
    camera, _, subtopic = topic.removeprefix(f"{prefix}/").partition("/")
    return camera, subtopic


def on_off(state: bool) -> bytes:
    return ON if state else OFF
