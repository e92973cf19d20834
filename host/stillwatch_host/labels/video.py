"""Labelling the events of a video as it is scanned."""

from collections import defaultdict
from typing import TYPE_CHECKING

from stillwatch.events.result import Result
from stillwatch.events.types import Event
from stillwatch.imaging.frame import Frame
from stillwatch.protocol.crops import CropSchedule, cut
from stillwatch.protocol.labels import ObjectLabel, Scores
from stillwatch_host.labels.verdict import decide, is_settled

if TYPE_CHECKING:
    from stillwatch_host.labels.model import Model


class VideoLabeller:
    """Takes the same crops as a camera, and gives the same labels as a host. One serves one video."""

    def __init__(self, model: "Model") -> None:
        self._model = model
        self._schedule = CropSchedule()
        self._scores: defaultdict[int, list[Scores]] = defaultdict(list)
        self._ended: dict[int, list[ObjectLabel]] = {}

    def add(self, frame: Frame, result: Result) -> None:
        """Call it with every frame, in order."""
        for event in result.events:
            if event.phase == "end":
                self._ended[event.number] = [decide(id, scores) for id, scores in sorted(self._scores.items())]
                self._schedule, self._scores = CropSchedule(), defaultdict(list)
        if result.motion:
            for id, box in self._schedule.take(result.time, zip(result.objects, result.boxes, strict=True)):
                if not is_settled(self._scores[id]):
                    self._scores[id].append(self._model.score(cut(frame, box)))

    def labels(self, event: Event) -> list[ObjectLabel]:
        """Of an event whose end has been added. They can be taken once."""
        return self._ended.pop(event.number)
