"""What the detector makes of one frame."""

from dataclasses import dataclass, field

from stillwatch.events.types import Box, Event, Notice, Tamper
from stillwatch.imaging.frame import Pixels


@dataclass(slots=True, eq=False)
class Result:
    time: float
    """The frame's time, in seconds."""
    mask: Pixels = field(repr=False)
    """At the analysis size: 255 foreground, else 0. It is yours to keep."""
    motion: bool
    """An event is open, as known at this frame."""
    events: tuple[Event, ...]
    """What started, changed or ended on this frame."""
    boxes: tuple[Box, ...]
    """The objects that count as motion in this frame."""
    zones: tuple[str, ...]
    """The watch zones whose motion state is on."""
    level: float
    """The share of the frame that is foreground."""
    notices: tuple[Notice, ...]
    tamper: Tamper | None
    """What is wrong with the view, for as long as it lasts."""
    best: bool = False
    """More moves in this frame than in any before it in the open event: a good one for a snapshot."""
