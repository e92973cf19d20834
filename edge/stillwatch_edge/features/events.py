"""Turns the detector's events, masks and notices into messages and records."""

import logging
from dataclasses import dataclass

from stillwatch.errors import MessageError
from stillwatch.events.result import Result
from stillwatch.events.types import Event, Notice
from stillwatch.imaging.encoding import encode_mask
from stillwatch.protocol.messages import EventMessage, NoticeMessage, round_boxes
from stillwatch.protocol.records import MAX_SIGHTINGS, EventHeader, MaskHeader, NoticeHeader, Record
from stillwatch.protocol.topics import Subtopic
from stillwatch_edge.cameras import Capture
from stillwatch_edge.daemon.context import Context, Stamp
from stillwatch_edge.features.feature import Feature

MASK_INTERVAL = 0.2 - 1e-6  # so that at 15 frames a second it is every third frame, whatever the rounding

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _OpenEvent:
    id: str
    started: float
    stamp: Stamp
    sightings_sent: int = 0
    mask_due: float = float("-inf")
    mask_shown: bool = False


class EventReporter(Feature):
    def __init__(self, context: Context) -> None:
        self._context = context
        self._open: _OpenEvent | None = None

    def start(self) -> None:
        """Close an event that the previous run left open. It is stale, so it is recorded but not sent on `event`."""
        for payload in self._context.journal.newest_first("events"):
            try:
                header = Record.decode(payload).header
            except MessageError:
                continue
            if isinstance(header, EventHeader):
                if header.event.phase != "end":
                    log.info("The last run was cut off during event %s.", header.event.id)
                    end = header.event.model_copy(update={"phase": "end", "ending": "interrupted"})
                    stamp, earlier = (
                        Stamp(header.boot, header.uptime, header.time),
                        header.earlier + len(header.sightings),
                    )
                    self._context.record("events", EventHeader, stamp, event=end, earlier=earlier)
                return

    def event(self, event: Event, event_id: str) -> None:
        context = self._context
        current = self._open or _OpenEvent(event_id, event.started, self._stamp(event.started))
        message = _describe(event, event_id, context.settings.name, current.stamp)
        context.publish(Subtopic.EVENT, message.encode())

        zero, earlier = round(event.started * 1000), current.sightings_sent
        rows = [seen._replace(ms=seen.ms - zero) for seen in event.sightings[earlier : earlier + MAX_SIGHTINGS]]
        rules = None if event.phase == "update" else event.rules
        context.record(
            "events", EventHeader, current.stamp, event=message, rules=rules, sightings=rows, earlier=earlier
        )
        current.sightings_sent += len(rows)
        self._open, context.open_event = (None, None) if event.phase == "end" else (current, event_id)
        if event.phase == "start":
            log.info("Motion%s.", f" in {', '.join(event.zones)}" if event.zones else "")

    def frame(self, capture: Capture, result: Result) -> None:
        if self._open and result.time >= self._open.mask_due:
            self._report_mask(self._open, capture, result)
        for notice in result.notices:
            self._report_notice(notice)

    def _report_mask(self, event: _OpenEvent, capture: Capture, result: Result) -> None:
        event.mask_due = result.time + MASK_INTERVAL
        shown, event.mask_shown = event.mask_shown, bool(result.mask.any())
        if shown or event.mask_shown:  # one empty mask clears the last
            context, png, offset = self._context, encode_mask(result.mask), round(result.time - event.started, 3)
            context.record("events", MaskHeader, context.stamp(capture.taken), png, event=event.id, offset=offset)
            context.publish(
                Subtopic.MASK, png, qos=0
            )  # straight after the record, so that the network thread wakes once

    def _report_notice(self, notice: Notice) -> None:
        context, stamp = self._context, self._stamp(notice.time)
        message = NoticeMessage(camera=context.settings.name, kind=notice.kind, time=stamp.time)
        context.publish(Subtopic.NOTICE, message.encode())
        context.record("events", NoticeHeader, stamp, notice=notice.kind)

    def _stamp(self, frame_time: float) -> Stamp:
        context, capture = self._context, self._context.capture
        assert capture is not None
        speed = 1.0 if context.camera.source.live else context.settings.speed
        return context.stamp(capture.taken - (capture.frame.time - frame_time) / speed)


def _describe(event: Event, event_id: str, camera: str, start: Stamp) -> EventMessage:
    return EventMessage(
        id=event_id,
        camera=camera,
        phase=event.phase,
        started=start.time,
        duration=event.duration,
        zones=event.zones,
        boxes=round_boxes(event.boxes),
        size=event.size,
        peak=round(event.peak - event.started, 3),
        part=event.part,
        ending=event.ending,
    )
