"""Derives the public messages from records. The camera and replay both publish what this gives, so they agree."""

from typing import Literal, NamedTuple

from stillwatch.protocol.messages import ChangeMessage, CrossingMessage, NoticeMessage
from stillwatch.protocol.records import (
    ChangeHeader,
    ChangePictureHeader,
    CrossingHeader,
    EventHeader,
    MaskHeader,
    NoticeHeader,
    Record,
    SnapshotHeader,
    StateHeader,
)
from stillwatch.protocol.topics import NamedSubtopic, Subtopic, on_off


class PublicMessage(NamedTuple):
    subtopic: str
    payload: bytes
    qos: int = 1
    state: bool = False
    """It is sent only if it differs from the last on its topic, and a camera retains it."""


def public_messages(record: Record, camera: str, *, replay: bool = False) -> list[PublicMessage]:
    header, body = record
    mark: Literal[True] | None = True if replay else None
    match header:
        case MaskHeader():
            return [PublicMessage(Subtopic.MASK, body, qos=0)]
        case EventHeader():
            event = header.event.model_copy(update={"camera": camera, "replay": mark})
            return [PublicMessage(Subtopic.EVENT, event.encode())]
        case StateHeader():
            return [PublicMessage(subtopic, on_off(on), state=True) for subtopic, on in header.states.items()]
        case NoticeHeader():
            notice = NoticeMessage(camera=camera, kind=header.notice, time=header.time, replay=mark)
            return [PublicMessage(Subtopic.NOTICE, notice.encode())]
        case CrossingHeader():
            fields = header.model_dump(include={"event", "line", "direction", "object", "time", "box"})
            crossing = CrossingMessage(camera=camera, replay=mark, **fields)
            count = NamedSubtopic.LINE_COUNT.of(header.line, header.direction)
            return [
                PublicMessage(NamedSubtopic.LINE_CROSSING.of(header.line), crossing.encode()),
                PublicMessage(count, b"%d" % header.count, state=True),
            ]
        case ChangeHeader():
            fields = header.model_dump(include={"event", "time", "box", "zones"})
            change = ChangeMessage(camera=camera, kind=header.change, replay=mark, **fields)
            return [PublicMessage(Subtopic.CHANGE, change.encode())]
        case SnapshotHeader():
            return [PublicMessage(Subtopic.SNAPSHOT, body)]
        case ChangePictureHeader():
            return [PublicMessage(Subtopic.CHANGE_BEFORE if header.role == "before" else Subtopic.CHANGE_AFTER, body)]
    return []
