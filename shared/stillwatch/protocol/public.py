"""Derives the public messages from records. The camera and replay both publish what this gives, so they agree."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from stillwatch.events.types import Direction
from stillwatch.imaging.fitting import fit_jpeg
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
from stillwatch.protocol.topics import OFF, NamedSubtopic, Subtopic, on_off
from stillwatch.protocol.wire import MAX_PAYLOAD
from stillwatch.settings.rules import Rules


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
            return [PublicMessage(Subtopic.SNAPSHOT, fit_picture(body))]
        case ChangePictureHeader():
            subtopic = Subtopic.CHANGE_BEFORE if header.role == "before" else Subtopic.CHANGE_AFTER
            return [PublicMessage(subtopic, fit_picture(body))]
    return []


def fit_picture(jpeg: bytes) -> bytes:
    """A JPEG that any broker takes. Its record keeps the full quality."""
    return fit_jpeg(jpeg, MAX_PAYLOAD)


def initial_states(rules: Rules) -> dict[str, bytes]:
    """Every state that these rules give a camera, by subtopic, as it is before anything has happened."""
    states: dict[str, bytes] = {Subtopic.MOTION: OFF}
    states |= {NamedSubtopic.ZONE_MOTION.of(zone.name): OFF for zone in rules.zones if zone.kind == "watch"}
    states |= {NamedSubtopic.ZONE_LOITERING.of(zone.name): OFF for zone in rules.zones if zone.loiter_time}
    states |= {NamedSubtopic.LINE_COUNT.of(line.name, way): b"0" for line in rules.lines for way in get_args(Direction)}
    return states | {Subtopic.TAMPER: OFF}


def states_on(zones: Iterable[str], loitering: Iterable[str] = ()) -> list[str]:
    """The subtopics that are ON during an event, given the zones that have motion and those that have loitering."""
    return [
        Subtopic.MOTION,
        *map(NamedSubtopic.ZONE_MOTION.of, zones),
        *map(NamedSubtopic.ZONE_LOITERING.of, loitering),
    ]


def switches(before: Sequence[str], after: Sequence[str]) -> dict[str, bool]:
    """The `states` of a record that takes the subtopics that are ON from `before` to `after`."""
    return {subtopic: subtopic in after for subtopic in (*before, *after)}
