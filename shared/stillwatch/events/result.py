"""The detector's output for one frame."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from stillwatch.events.types import Box, Change, Crossing, Event, Notice, Tamper


@dataclass(slots=True, eq=False)
class Result:
    time: float
    """The frame's time, in seconds."""
    mask: NDArray[np.uint8] = field(repr=False)
    """At the analysis size: 255 foreground, else 0. Later frames do not overwrite it."""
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
    """This frame has the largest moving area of the open event so far, so it suits a snapshot."""
    objects: tuple[int, ...] = ()
    """The id of the object in each of `boxes`."""
    changes: tuple[Change, ...] = ()
    """What this frame has shown to be left or taken."""
    crossings: tuple[Crossing, ...] = ()
    """Those completed on this frame."""
    loitering: tuple[str, ...] = ()
    """The watch zones in which something is loitering."""
