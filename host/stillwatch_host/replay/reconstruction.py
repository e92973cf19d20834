"""Records for an event whose camera did not note what it published and when: the first release, or the node."""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any

from stillwatch.events.rules import EventBuilder
from stillwatch.events.types import Event
from stillwatch.protocol.messages import EventMessage, round_boxes
from stillwatch.protocol.public import states_on, switches
from stillwatch.protocol.records import (
    AnyHeader,
    EventHeader,
    MaskHeader,
    NoticeHeader,
    Record,
    SnapshotHeader,
    StateHeader,
)
from stillwatch_host.playback import Playback
from stillwatch_host.store import Store, StoredEvent
from stillwatch_host.store.filters import MOTION
from stillwatch_host.store.tracks import Tracks

MAX_UPDATES = 3600
MIN_FRAME_MS = 20
_MOMENT = 0.001  # seconds by which an end follows the last mask, at least
_ORDER_IN_FRAME = "event", "mask", "state", "snapshot"
_SUMMARY = {"id", "camera", "phase", "started", "duration", "zones", "boxes", "size", "peak", "part", "ending"}

Timed = tuple[float, Record]
"""Seconds from the event's start, and what was published then."""


def reconstruct(store: Store, event: StoredEvent) -> list[Timed]:
    """In the order of publication."""
    if event.kind != MOTION:
        return [(0, _record(NoticeHeader, event, notice=event.kind))]
    playback, tracks = Playback(store, event), store.tracks.of(event)
    timed = (tracks and _from_rules(event, tracks, playback.length)) or list(_from_summary(event, playback))
    start, end = timed[0][0], timed[-1][0]
    for offset, png in playback.masks:
        timed.append((max(offset, start), _record(MaskHeader, event, png, event=event.id, offset=offset)))
    for role in ("start", "best")[: event.snapshots]:
        if picture := store.pictures.snapshot(event, "start" if role == "start" else "best"):
            record = _record(SnapshotHeader, event, picture.data, event=event.id, offset=picture.offset, role=role)
            timed.append((max(picture.offset, start) if role == "start" else end, record))
    return sorted(timed, key=lambda each: (each[0], _ORDER_IN_FRAME.index(each[1].header.kind)))


def end_record(event: StoredEvent) -> Record:
    return _record(EventHeader, event, event=_end(event))


def _from_rules(event: StoredEvent, tracks: Tracks, length: float) -> list[Timed] | None:
    """Run the camera's rules again on its sightings. None unless that gives the event that was recorded."""
    if not (tracks.complete and tracks.rules):
        return None
    builder = EventBuilder(tracks.rules, continues_at=tracks.continues_at)
    frames = {ms: list(frame) for ms, frame in groupby(tracks, attrgetter("ms"))}
    timed: list[Timed] = []
    on: list[str] = []
    until = length + (tracks.rules.quiet_time + 1 if event.ending == "quiet" else 0)
    for ms in _frame_times(list(frames), round(until * 1000)):
        reports = builder.step(ms, frames.get(ms, ()))
        if reports and reports[0].ending:
            break
        timed += [(ms / 1000, _report(event, report)) for report in reports]
        if builder.motion and (now_on := states_on(builder.zones)) != on:
            timed.append((ms / 1000, _record(StateHeader, event, event=event.id, states=switches(on, now_on))))
            on = now_on
    else:
        reports = builder.finish()
    if not reports or (reports[0].started, reports[0].duration, list(reports[0].zones)) != (
        0,
        event.duration,
        event.zones,
    ):
        return None
    return [*timed, *_ending(event, max(ms / 1000, length + _MOMENT), on)]


def _frame_times(sighted: list[int], until: int) -> Iterator[int]:
    """The frames in which something was seen, and at the same pace those between and after them."""
    gaps = sorted(later - earlier for earlier, later in pairwise(sighted)) or [100]
    usual = [gap for gap in gaps if gap < 1.5 * gaps[len(gaps) // 2]]
    interval = max(sum(usual) / max(len(usual), 1), MIN_FRAME_MS)
    for ms, following in pairwise([*sighted, max(until, sighted[-1]) + math.ceil(interval)]):
        yield from (ms + round(step * interval) for step in range(max(round((following - ms) / interval), 1)))


def _from_summary(event: StoredEvent, playback: Playback) -> Iterator[Timed]:
    """Without rules or all the sightings, only the boxes and the duration are known for each moment."""
    start, end, on = min(playback.first_motion, event.duration), _end(event), states_on(event.zones)
    for second in range(min(max(math.ceil(playback.length - start), 1), MAX_UPDATES)):
        offset = round(start + second, 3)
        so_far = {"duration": min(offset, event.duration), "peak": min(event.peak, offset), "ending": None}
        so_far_boxes = tuple(map(tuple, round_boxes(playback.boxes_at(offset)))) or end.boxes
        report = end.model_copy(update={**so_far, "phase": "update" if second else "start", "boxes": so_far_boxes})
        yield offset, _record(EventHeader, event, event=report)
        if not second:
            yield offset, _record(StateHeader, event, event=event.id, states=switches([], on))
    yield from _ending(event, playback.length + _MOMENT, on)


def _ending(event: StoredEvent, offset: float, on: list[str]) -> Iterator[Timed]:
    yield offset, end_record(event)
    if event.ending != "continued":
        yield offset, _record(StateHeader, event, event=event.id, states=switches(on, []))


def _end(event: StoredEvent) -> EventMessage:
    fields = event.as_json() | {"phase": "end", "ending": event.ending or "interrupted"}
    return EventMessage.model_validate({name: fields[name] for name in _SUMMARY})


def _report(event: StoredEvent, report: Event) -> Record:
    fields = EventMessage.of(report, event.id, event.camera, event.start_time).model_dump(include=_SUMMARY)
    return _record(EventHeader, event, event=EventMessage.model_validate(fields | {"part": event.part}))


def _record(kind: type[AnyHeader], stored: StoredEvent, body: bytes = b"", **fields: Any) -> Record:
    return Record(kind(epoch="0", number=1, boot="0", uptime=0, time=stored.start_time, **fields), body)
