"""Made-up visits, logged as the camera's rules would log them."""

import time

from stillwatch.events.rules import find_events
from stillwatch.events.types import Sighting
from stillwatch.protocol.messages import EventMessage
from stillwatch.protocol.records import EventHeader
from stillwatch.settings.rules import Rules, Zone
from tests.host.cameras import Ingester, Journal


def path(start, end=None, *, seconds=3.0, size=0.02):
    """One object's sightings, ten a second, as its middle goes from one place to another."""
    frames = round(seconds * 10)
    places = [[a + (b - a) * n / frames for a, b in zip(start, end or start, strict=True)] for n in range(frames + 1)]
    return [Sighting(100 * n, 1, x - 0.02, y - 0.04, x + 0.02, y + 0.04, size, True) for n, (x, y) in enumerate(places)]


def visitor(**options):
    return path((0.1, 0.7), (0.9, 0.7), **options)


def bush(**options):
    return path((0.8, 0.2), (0.82, 0.21), **options)


def rectangle(kind, left, top, right, bottom, **options):
    return Zone(name=kind, kind=kind, points=[(left, top), (right, top), (right, bottom), (left, bottom)], **options)


class Log:
    def __init__(self, store, camera="porch"):
        self.store, self.journal, self._ingester = store, Journal(camera), Ingester(store)
        self._count = 0

    def add(self, sightings, mark=None, *, rules=None, ago=None):
        """Return the event's id. Each is newer than the last, unless `ago` gives its age in seconds."""
        (event,) = find_events(sightings, rules or Rules())
        return self.add_event(event, mark, ago)

    def add_event(self, event, mark=None, ago=None):
        self._count += 1
        id, started = f"{self.journal.epoch}-{self._count}", time.time() - (ago or 900 - self._count)
        fields = {
            name: getattr(event, name) for name in ("phase", "duration", "zones", "boxes", "size", "ending", "part")
        }
        message = EventMessage(id=id, camera=self.journal.name, started=started, **fields)
        rows = [seen._replace(ms=seen.ms - round(event.started * 1000)) for seen in event.sightings]
        record = self.journal.add(EventHeader, started, event=message, rules=event.rules, sightings=rows)
        self._ingester.write([record], self.journal.name)
        self.store.events.mark(id, mark)
        return id
