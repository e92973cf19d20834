"""What a replay will publish, and about how long it will take."""

import math
from collections import Counter
from dataclasses import dataclass, replace

from stillwatch.settings.rules import Rules
from stillwatch_host.store import EventFilter, Store
from stillwatch_host.store.filters import MOTION


@dataclass(frozen=True, slots=True)
class Plan:
    where: EventFilter
    """It leaves out what is recorded after the plan was made."""
    speed: float
    longest_wait: float
    """Seconds to which a pause between events is cut."""
    cameras: dict[str, int]
    """How many events each has."""
    rules: dict[str, Rules]
    """Each camera's, as of its latest event."""
    first: float
    last: float
    """When the first and the last event started."""
    seconds: float

    @property
    def events(self) -> int:
        return sum(self.cameras.values())


def plan(store: Store, where: EventFilter, speed: float = 1, longest_wait: float = math.inf) -> Plan | None:
    """None if no event matches."""
    cameras: Counter[str] = Counter()
    rules: dict[str, Rules] = {}
    first = last = busy_until = None
    seconds = 0.0
    for event in store.events.each(where):
        if event.camera not in rules:
            latest = next(store.tracks.each(EventFilter(camera=event.camera)), None)
            rules[event.camera] = (latest and latest.rules) or Rules()
        cameras[event.camera] += 1
        last = event.started
        if busy_until is None:
            first = busy_until = last
        goes_quiet = event.kind == MOTION and event.ending == "quiet"
        end = last + event.duration + (rules[event.camera].quiet_time if goes_quiet else 0)
        seconds += min(max(last - busy_until, 0) / speed, longest_wait) + max(end - max(last, busy_until), 0) / speed
        busy_until = max(busy_until, end)
    if first is None or last is None:
        return None
    where = replace(where, until=math.nextafter(last, math.inf))
    return Plan(where, speed, longest_wait, dict(cameras), rules, first, last, seconds)
