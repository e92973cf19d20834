"""Reports each crossing of a line once, and counts them."""

from collections import Counter
from collections.abc import Iterable

from stillwatch.events.result import Result
from stillwatch.events.types import Crossing, Event
from stillwatch.protocol.messages import round_box
from stillwatch.protocol.records import CrossingHeader
from stillwatch_edge.cameras import Capture
from stillwatch_edge.features.feature import Feature
from stillwatch_edge.features.publisher import Publisher


class Crossings(Feature):
    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher
        self._counts: Counter[tuple[str, str]] = Counter()
        self._open: tuple[str, float] | None = None  # the event's id and start
        self._reported: set[Crossing] = set()

    def event(self, event: Event, event_id: str) -> None:
        """An event also has the crossings that no result shows: those in the first frames, which are searched late."""
        self._open = event_id, event.started
        self._report(event.crossings)
        if event.phase == "end":
            self._open, self._reported = None, set(event.crossings)

    def frame(self, capture: Capture, result: Result) -> None:
        if result.crossings:
            self._report(result.crossings)

    def _report(self, crossings: Iterable[Crossing]) -> None:
        if self._open is None:
            return
        event_id, started = self._open
        for crossing in crossings:
            if crossing not in self._reported:
                self._reported.add(crossing)
                self._counts[crossing.line, crossing.direction] += 1
                self._publisher.report(
                    CrossingHeader,
                    self._publisher.stamp_at(crossing.time),
                    event=event_id,
                    offset=round(crossing.time - started, 3),
                    line=crossing.line,
                    direction=crossing.direction,
                    object=crossing.object,
                    box=round_box(crossing.box),
                    count=self._counts[crossing.line, crossing.direction],
                )
