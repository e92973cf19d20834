"""Loitering: one object's dwell time in a zone, as a pure function of the sightings."""

import math
from dataclasses import dataclass

from stillwatch.events.types import Loitering, Sighting
from stillwatch.settings.rules import Rules

MAX_ABSENCE_MS = 5_000  # an object that is out of the zone, or out of sight, for this long has left
MIN_TRAVEL = 0.5  # of its shorter side. What has never moved so far, such as a parcel, was put there


@dataclass(slots=True)
class _Stay:
    entered_ms: int
    seen_ms: int
    travelled: bool = False
    loitering: bool = False


class LoiterTimer:
    def __init__(self, rules: Rules) -> None:
        self.zones: tuple[str, ...] = ()
        """Those in which something is loitering."""
        self._limits = {zone.name: round(zone.loiter_time * 1000) for zone in rules.zones if zone.loiter_time}
        self._absence_ms = min(round(rules.quiet_time * 1000), MAX_ABSENCE_MS)
        self._stays: dict[tuple[str, int], _Stay] = {}

    def observe(self, sighting: Sighting, zone: str, first: Sighting) -> Loitering | None:
        """Take motion in a zone, with its object's first sighting. Each stay is reported once."""
        if (limit := self._limits.get(zone)) is None:
            return None
        ms, key = sighting.ms, (zone, sighting.track)
        if (stay := self._stays.get(key)) is None:
            stay = self._stays[key] = _Stay(ms, ms)
        stay.seen_ms = ms
        stay.travelled = stay.travelled or _has_travelled(first, sighting)
        if stay.loitering or not stay.travelled or ms - stay.entered_ms < limit:
            return None
        stay.loitering = True
        self._list_zones()
        return Loitering(zone, sighting.track, ms / 1000, sighting.box)

    def expire(self, ms: int) -> None:
        if self._stays and (
            ended := [key for key, stay in self._stays.items() if ms - stay.seen_ms >= self._absence_ms]
        ):
            for key in ended:
                del self._stays[key]
            self._list_zones()

    def _list_zones(self) -> None:
        self.zones = tuple(sorted({zone for (zone, _), stay in self._stays.items() if stay.loitering}))


def _has_travelled(first: Sighting, now: Sighting) -> bool:
    return math.dist(first.centre, now.centre) >= MIN_TRAVEL * min(now.right - now.left, now.bottom - now.top)
