"""An event's objects, crossings, loitering and changes as JSON, for files and pipes."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from stillwatch.events.types import Change, Crossing, Event, Loitering, TrackedObject

_Item = TrackedObject | Crossing | Loitering | Change


def event_details(event: Event, late_changes: Iterable[Change] = ()) -> dict[str, list[dict[str, Any]]]:
    """Times are seconds on the frames' clock. Of `late_changes`, those that this event caused are added."""
    changes = dict.fromkeys([*event.changes, *(change for change in late_changes if change.event == event.number)])
    lists: dict[str, Iterable[_Item]] = {
        "objects": event.objects,
        "crossings": event.crossings,
        "loitering": event.loitering,
        "changes": changes,
    }
    return {name: [_as_json(item) for item in items] for name, items in lists.items()}


def _as_json(item: _Item) -> dict[str, Any]:
    return {name: _rounded(value) for name, value in asdict(item).items() if name != "event"}


def _rounded(value: object) -> object:
    if isinstance(value, tuple):
        return [_rounded(each) for each in value]
    return round(value, 4) if isinstance(value, float) else value
