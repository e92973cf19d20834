"""Collects each event's findings from the results: its best picture, its labels, and what it left or took."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from stillwatch.events.export import event_details
from stillwatch.events.result import Result
from stillwatch.events.types import Change, Event
from stillwatch.imaging import overlay
from stillwatch.imaging.encoding import encode_jpeg
from stillwatch.imaging.frame import Frame
from stillwatch_host.scanning.outcomes import Finding

if TYPE_CHECKING:
    from stillwatch_host.labels.model import Model

_PICTURE_SIDE, _PICTURE_QUALITY = 480, 70


class FindingCollector:
    """Something left or taken may show only after its event has ended, so a finding waits `hold` seconds for it."""

    def __init__(
        self, source: str, recorded: datetime | None, hold: float, pictures: bool, model: "Model | None"
    ) -> None:
        self._source, self._recorded, self._hold, self._pictures = source, recorded, hold, pictures
        self._labeller = None
        if model:
            from stillwatch_host.labels.video import VideoLabeller

            self._labeller = VideoLabeller(model)
        self._best: tuple[Frame, Result] | None = None
        self._busiest: tuple[Frame, Result] | None = None
        self._held: list[tuple[float, Finding]] = []
        self._changes: list[Change] = []

    def add(self, frame: Frame, result: Result) -> Iterator[Finding]:
        """The findings that this frame completes."""
        self._changes += result.changes
        if self._labeller:
            self._labeller.add(frame, result)
        for event in result.events:
            if event.phase == "end":
                time = self._recorded and self._recorded + timedelta(seconds=round(event.started, 3))
                picture = self._picture(self._best or (frame, result))
                labels = self._labels(event)
                self._held.append((result.time + self._hold, Finding(self._source, event, time, {}, labels, picture)))
                self._best = None
        if result.best:
            self._best = frame, result
        if not self._busiest or result.level > self._busiest[1].level:
            self._busiest = frame, result
        while self._held and self._held[0][0] <= result.time:
            yield self._release()

    def finish(self) -> Iterator[Finding]:
        while self._held:
            yield self._release()

    def busiest_picture(self) -> bytes | None:
        return self._busiest and self._picture(self._busiest)

    def _release(self) -> Finding:
        _, finding = self._held.pop(0)
        finding.details = event_details(finding.event, self._changes)
        self._changes = [change for change in self._changes if (change.event or 0) > finding.event.number]
        finding.event = replace(finding.event, sightings=())
        return finding

    def _labels(self, event: Event) -> tuple[str, ...]:
        if not self._labeller:
            return ()
        from stillwatch.protocol.labels import kinds_of

        return kinds_of(self._labeller.labels(event))

    def _picture(self, moment: tuple[Frame, Result]) -> bytes | None:
        if not self._pictures:
            return None
        frame, result = moment
        return encode_jpeg(
            overlay.draw(frame, None, result.boxes), quality=_PICTURE_QUALITY, longest_side=_PICTURE_SIDE
        )
