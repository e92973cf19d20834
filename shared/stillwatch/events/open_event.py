"""What is gathered about an event while it goes on, and the reports that are made of it."""

from dataclasses import dataclass, field, replace

from stillwatch.events.types import Box, Change, Crossing, Ending, Event, Loitering, Phase, Sighting, TrackedObject
from stillwatch.settings.rules import Rules


@dataclass(slots=True)
class OpenObject:
    first: Sighting
    last: Sighting
    largest: Sighting
    zones: tuple[str, ...] = ()

    def report(self, ended: bool) -> TrackedObject:
        first, last, largest = self.first, self.last, self.largest
        box = (largest if ended else last).box
        return TrackedObject(
            last.track, box, self.zones, first.ms / 1000, (last.ms - first.ms) / 1000, largest.ms / 1000
        )


@dataclass(slots=True)
class OpenEvent:
    number: int
    started_ms: int
    moved_ms: int
    part: int
    log: list[Sighting]
    reported_ms: int = 0
    peak_ms: int = 0
    size: float = -1.0
    boxes: tuple[Box, ...] = ()
    peak_boxes: tuple[Box, ...] = ()
    zones: set[str] = field(default_factory=set)
    objects: dict[int, OpenObject] = field(default_factory=dict)
    crossings: tuple[Crossing, ...] = ()
    loitering: tuple[Loitering, ...] = ()
    changes: tuple[Change, ...] = ()
    triggered: bool = False

    def objects_to_continue(self, rules: Rules) -> dict[int, OpenObject]:
        """For the next part: they keep their ids, zones and ages, and peak afresh."""
        return {each.last.track: replace(each, largest=each.last) for each in self._present(rules)}

    def report(self, phase: Phase, rules: Rules, ending: Ending | None = None) -> Event:
        self.reported_ms = self.moved_ms
        objects = self.objects.values() if ending else self._present(rules)
        return Event(
            number=self.number,
            phase=phase,
            started=self.started_ms / 1000,
            duration=(self.moved_ms - self.started_ms) / 1000,
            zones=tuple(sorted(self.zones)),
            boxes=self.peak_boxes if ending else self.boxes,
            size=round(min(self.size, 1.0), 6),
            peak=self.peak_ms / 1000,
            part=self.part,
            ending=ending,
            rules=rules,
            sightings=tuple(self.log),
            objects=tuple([each.report(ending is not None) for each in objects]),
            crossings=self.crossings,
            loitering=self.loitering,
            changes=self.changes,
            triggered=self.triggered,
        )

    def _present(self, rules: Rules) -> list[OpenObject]:
        since = self.moved_ms - rules.quiet_time * 1000
        return [each for each in self.objects.values() if each.last.ms > since]
