"""Notices about the whole view, and the `tamper` state."""

from stillwatch.events.result import Result
from stillwatch.protocol.records import NoticeHeader, StateHeader
from stillwatch.protocol.topics import Subtopic, on_off
from stillwatch_edge.cameras import Capture
from stillwatch_edge.features.feature import Feature
from stillwatch_edge.features.publisher import Publisher
from stillwatch_edge.features.states import States


class Notices(Feature):
    def __init__(self, publisher: Publisher, states: States) -> None:
        self._publisher, self._states = publisher, states
        self._tampered = False
        self._cause: str | None = None  # the id of the notice that switched `tamper` on

    def frame(self, capture: Capture, result: Result) -> None:
        publisher = self._publisher
        for notice in result.notices:
            record = publisher.report(NoticeHeader, publisher.stamp_at(notice.time), notice=notice.kind)
            if notice.kind == result.tamper and not self._tampered:
                self._cause = record.event_id
        if (tampered := result.tamper is not None) == self._tampered:
            return
        if self._cause:
            stamp = publisher.stamp_at(result.time)
            publisher.report(StateHeader, stamp, event=self._cause, states={Subtopic.TAMPER: tampered})
        else:  # a disarmed camera records nothing
            self._states.set(Subtopic.TAMPER, on_off(tampered))
        self._tampered, self._cause = tampered, self._cause if tampered else None
