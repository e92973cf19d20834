"""What the detector reports: sightings of objects, the events that they make, and notices about the camera."""

import struct
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from stillwatch.settings.rules import Rules

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in fractions of the frame."""
Phase = Literal["start", "update", "end"]
Ending = Literal["quiet", "continued", "stopped", "interrupted"]
"""Why an event ended: motion ceased; it goes on in a next part; detection was stopped; the camera died."""
Tamper = Literal["covered", "blinded", "turned"]
NoticeKind = Literal["light", Tamper]
Direction = Literal["in", "out"]
ChangeKind = Literal["left", "taken"]


class Sighting(NamedTuple):
    """One object in one frame. Time is a whole number so that logged sightings replay exactly."""

    ms: int
    track: int
    left: float
    top: float
    right: float
    bottom: float
    size: float
    """The share of the frame that the object covers."""
    confirmed: bool
    """The track is classified as a real object, not light, foliage or an insect. It stays so if the object stops."""

    @property
    def box(self) -> Box:
        return self.left, self.top, self.right, self.bottom

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2


SIGHTING_CODES = {name: {int: "q", float: "d", bool: "?"}[kind] for name, kind in Sighting.__annotations__.items()}
"""The `struct` and NumPy type code of each field. Doubles, so that replayed rules see exactly the camera's values."""
SIGHTING_STRUCT = struct.Struct("<" + "".join(SIGHTING_CODES.values()))
"""A packed sighting. This is a stored format: changing `Sighting`'s fields needs a migration."""


@dataclass(frozen=True, slots=True)
class TrackedObject:
    """Something that has counted as motion. Times are seconds on the frames' clock."""

    id: int
    """The `track` of its sightings."""
    box: Box
    """Where it was last seen; at the event's end, where it was at its `peak`."""
    zones: tuple[str, ...]
    """The watch zones that it has entered, in that order."""
    appeared: float
    duration: float
    """Seconds from `appeared` to its latest motion."""
    peak: float
    """When it was largest."""


@dataclass(frozen=True, slots=True)
class Crossing:
    """An object has passed from one side of a line to the other."""

    line: str
    direction: Direction
    object: int
    time: float
    """When it passed the line. It is reported a moment later, once the object is clear of it."""
    box: Box


@dataclass(frozen=True, slots=True)
class Loitering:
    """An object has stayed in a zone for the zone's `loiter_time`."""

    zone: str
    object: int
    time: float
    box: Box


@dataclass(frozen=True, slots=True)
class Change:
    """Something has joined the background, or gone from it."""

    kind: ChangeKind
    time: float
    """When it was put down or picked up, which is some seconds before that can be told."""
    box: Box
    event: int | None = None
    """The `number` of the event that caused it, which may have ended by now."""
    zones: tuple[str, ...] = ()
    """The watch zones in which it lies."""


@dataclass(frozen=True, slots=True)
class Event:
    """An event as known at one moment: when it starts, about once a second after that, and when it ends."""

    number: int
    """Counts the detector's events from 1. Each part of a long event has its own."""
    phase: Phase
    started: float
    """When the object first appeared, in seconds on the frames' clock."""
    duration: float
    """Seconds from `started` to the latest motion."""
    zones: tuple[str, ...]
    """The watch zones entered so far."""
    boxes: tuple[Box, ...]
    """The objects at the latest motion; at the end, those at the event's peak."""
    size: float
    """The greatest share of the frame that has moved at once."""
    peak: float
    """When that was, in seconds on the frames' clock: the event's best frame."""
    part: int
    """Above 1, this continues the event before it."""
    ending: Ending | None
    rules: Rules = field(repr=False)
    sightings: tuple[Sighting, ...] = field(repr=False)
    """All that the rules looked at, from a little before `started`. Each report extends the one before."""
    objects: tuple[TrackedObject, ...] = ()
    """Those that have moved within the quiet time; at the end, all of them."""
    crossings: tuple[Crossing, ...] = ()
    loitering: tuple[Loitering, ...] = ()
    changes: tuple[Change, ...] = ()
    """Those found so far. One that is found after the end is only in `Result.changes`."""
    triggered: bool = False
    """It was started or prolonged on request, so it may have no motion."""

    @property
    def tracks(self) -> dict[int, list[Sighting]]:
        """The sightings of each track, oldest first. Tracks that never counted as motion are here too."""
        tracks: dict[int, list[Sighting]] = {}
        for sighting in self.sightings:
            tracks.setdefault(sighting.track, []).append(sighting)
        return tracks


@dataclass(frozen=True, slots=True)
class Notice:
    """Something happened to the whole view that is not motion."""

    kind: NoticeKind
    time: float
