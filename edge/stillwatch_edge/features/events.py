"""Turns the detector's events into records: their reports, the states that they switch, and their masks."""

import logging
from dataclasses import dataclass

from stillwatch.errors import MessageError
from stillwatch.events.result import Result
from stillwatch.events.types import Event
from stillwatch.imaging.encoding import encode_mask
from stillwatch.protocol.messages import EventMessage
from stillwatch.protocol.public import states_on, switches
from stillwatch.protocol.records import MAX_SIGHTINGS, EventHeader, MaskHeader, Record, StateHeader
from stillwatch_edge.cameras import Capture
from stillwatch_edge.daemon.context import Context, Stamp
from stillwatch_edge.features.feature import Feature
from stillwatch_edge.features.publisher import Publisher

MASK_INTERVAL = 0.17  # seconds: five masks a second at 5, 10 or 15 frames a second, even with some jitter

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _OpenEvent:
    id: str
    started: float
    stamp: Stamp
    sightings_sent: int = 0
    places: tuple[tuple[str, ...], ...] | None = None
    """The zones with motion, and those with loitering, as last recorded."""
    mask_due: float = float("-inf")
    mask_shown: bool = False


class EventReporter(Feature):
    def __init__(self, context: Context, publisher: Publisher) -> None:
        self._context, self._publisher = context, publisher
        self._on: list[str] = []  # the subtopics that are ON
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
        current = self._open or _OpenEvent(event_id, event.started, self._publisher.stamp_at(event.started))
        zero, earlier = round(event.started * 1000), current.sightings_sent
        rows = [(seen[0] - zero, *seen[1:]) for seen in event.sightings[earlier : earlier + MAX_SIGHTINGS]]
        self._publisher.report(
            EventHeader,
            current.stamp,
            event=EventMessage.of(event, event_id, context.settings.name, current.stamp.time),
            rules=None if event.phase == "update" else event.rules,
            sightings=rows,
            earlier=earlier,
        )
        current.sightings_sent += len(rows)
        self._open, context.open_event = (None, None) if event.phase == "end" else (current, event_id)
        if event.phase == "start":
            log.info("Motion%s.", f" in {', '.join(event.zones)}" if event.zones else "")
        elif event.ending not in (None, "continued") and self._on:
            self._switch(event_id, [])

    def frame(self, capture: Capture, result: Result) -> None:
        if (event := self._open) is None:
            return
        if result.time >= event.mask_due:
            self._report_mask(event, capture, result)
        if (places := (result.zones, result.loitering)) != event.places:
            event.places = places
            self._switch(event.id, states_on(*places))

    def _switch(self, event_id: str, on: list[str]) -> None:
        """States that stay on are recorded again, so that each part of a long event can be replayed alone."""
        self._publisher.report(StateHeader, self._context.stamp(), event=event_id, states=switches(self._on, on))
        self._on = on

    def _report_mask(self, event: _OpenEvent, capture: Capture, result: Result) -> None:
        event.mask_due = result.time + MASK_INTERVAL
        shown, event.mask_shown = event.mask_shown, bool(result.mask.any())
        if shown or event.mask_shown:  # one empty mask clears the last
            stamp, offset = self._context.stamp(capture.taken), round(result.time - event.started, 3)
            self._publisher.report(MaskHeader, stamp, encode_mask(result.mask), event=event.id, offset=offset)
