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


SIGHTING_CODES = {name: {int: "q", float: "d", bool: "?"}[kind] for name, kind in Sighting.__annotations__.items()}
"""The `struct` and NumPy type code of each field. Doubles, so that replayed rules see exactly the camera's values."""
SIGHTING_STRUCT = struct.Struct("<" + "".join(SIGHTING_CODES.values()))
"""A packed sighting. This is a stored format: changing `Sighting`'s fields needs a migration."""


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

    @property
    def tracks(self) -> dict[int, list[Sighting]]:
        """The sightings, by object."""
        tracks: dict[int, list[Sighting]] = {}
        for sighting in self.sightings:
            tracks.setdefault(sighting.track, []).append(sighting)
        return tracks


@dataclass(frozen=True, slots=True)
class Notice:
    """Something happened to the whole view that is not motion."""

    kind: NoticeKind
    time: float
