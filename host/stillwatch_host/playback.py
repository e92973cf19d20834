"""What the camera saw at each moment of a recorded event, for replay and export."""

from bisect import bisect_right

from stillwatch.events.rules import RuleFilter
from stillwatch.events.types import Box
from stillwatch_host.store import Store, StoredEvent

HOLD_SECONDS = 0.5  # seconds for which a mask or a box stays up when no other follows


class Playback:
    """Offsets are seconds from the event's start."""

    def __init__(self, store: Store, event: StoredEvent) -> None:
        self.masks = store.pictures.masks(event)
        self.length = max([event.duration, *(mask.offset for mask in self.masks)])
        boxes: dict[float, list[Box]] = {}
        if tracks := store.tracks.of(event):
            rule_filter = RuleFilter(tracks.rules) if tracks.rules else None
            for sighting in tracks:
                if rule_filter.motion_in(sighting) is not None if rule_filter else sighting.confirmed:
                    boxes.setdefault(sighting.ms / 1000, []).append(sighting.box)
        self._boxes = sorted(boxes.items())
        self.first_motion = max(self._boxes[0][0], 0) if boxes else 0
        """The offset at which the camera confirmed the event."""

    def boxes_at(self, offset: float) -> list[Box]:
        index = bisect_right(self._boxes, offset + 0.001, key=lambda frame: frame[0]) - 1
        return self._boxes[index][1] if index >= 0 and offset - self._boxes[index][0] <= HOLD_SECONDS else []

    def mask_at(self, offset: float) -> bytes | None:
        index = bisect_right(self.masks, offset + 0.001, key=lambda mask: mask.offset) - 1
        return self.masks[index].data if index >= 0 and offset - self.masks[index].offset <= HOLD_SECONDS else None
