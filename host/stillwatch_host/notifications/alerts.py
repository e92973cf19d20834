"""What there is to tell about an event."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from stillwatch.protocol.messages import MAX_OBJECTS
from stillwatch_host.notifications.recipients import AlertKind
from stillwatch_host.store import StoredEvent
from stillwatch_host.store.details import StoredObject

_TAMPERING = {"covered": "{} is covered", "blinded": "{} is blinded", "turned": "{} was turned"}


class Alert(NamedTuple):
    kind: AlertKind
    key: object
    """Tells it from the event's other alerts of its kind."""
    title: str
    """`{who}` stands for the label."""
    offset: float = 0.0
    """Seconds from the event's start."""
    zones: Sequence[str] = ()
    objects: Sequence[StoredObject] = ()
    """Those that may have caused it."""

    def titled(self, label: str | None) -> str:
        return self.title.format(who=(label or ("motion" if self.kind == "motion" else "something")).capitalize())


def alerts_of(event: StoredEvent, *, each_object: bool) -> Iterator[Alert]:
    """With `each_object`, motion is an alert for every object, since any may be the one that a recipient wants."""
    if event.kind in _TAMPERING:
        yield Alert("tamper", None, _TAMPERING[event.kind].format(event.camera))
    if event.kind != "motion":
        return
    camera, objects = event.camera, event.objects
    if each_object:
        for each in objects:
            yield Alert("motion", each.id, f"{{who}} at {camera}", max(each.appeared, 0), each.zones, [each])
        if not 0 < len(objects) < MAX_OBJECTS:  # the camera names no objects, or there are more than are kept
            yield Alert("motion", None, f"{{who}} at {camera}", 0, event.zones)
    elif event.part == 1:
        yield Alert("motion", None, f"{{who}} at {camera}", 0, event.zones, objects)
    by_id = {each.id: each for each in objects}
    for crossing in event.crossings:
        title = f"{{who}} crossed {crossing.line} ({crossing.direction}) at {camera}"
        crosser = by_id.get(crossing.object)
        zones = crosser.zones if crosser else event.zones
        yield Alert("crossing", crossing[:4], title, crossing.offset, zones, [crosser] if crosser else [])
    for zone in event.loitering:
        inside = [each for each in objects if zone in each.zones]
        yield Alert("loitering", zone, f"{{who}} is loitering at {camera}", event.duration, [zone], inside)
    for change in event.changes:
        title = f"Something was {change.kind} at {camera}"
        yield Alert(cast(AlertKind, change.kind), change.number, title, change.offset, change.zones, objects)
