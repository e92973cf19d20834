"""Where an actor is, and when."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from stillwatch.errors import SettingsError


class Waypoint(NamedTuple):
    """Where the feet are, in fractions of the frame. Values beyond 0 to 1 are out of view."""

    time: float
    x: float
    y: float
    scale: float = 1.0
    """Multiplies the actor's size, for one who comes closer."""


class Route:
    """Straight lines between waypoints. The actor exists only from the first to the last, whose time may be inf."""

    def __init__(self, waypoints: Sequence[Sequence[float]]) -> None:
        self._legs = list(pairwise(Waypoint(*waypoint) for waypoint in waypoints))
        if not self._legs or any(to.time <= start.time for start, to in self._legs):
            raise SettingsError("a route needs two or more waypoints (time, x, y), with rising times")
        self.start, self.end = self._legs[0][0].time, self._legs[-1][1].time

    def at(self, time: float) -> Waypoint:
        start, to = next((leg for leg in self._legs if time <= leg[1].time), self._legs[-1])
        share = _share(time, start, to)
        return Waypoint(time, *(a + share * (b - a) for a, b in zip(start[1:], to[1:], strict=True)))

    def travelled(self, time: float) -> float:
        return sum(_share(time, start, to) * math.dist(start[1:3], to[1:3]) for start, to in self._legs)

    def facing(self, time: float) -> int:
        """1 for right and -1 for left: the way last travelled."""
        steps = [to.x - start.x for start, to in self._legs if start.time <= time and to.x != start.x]
        return -1 if steps and steps[-1] < 0 else 1


def _share(time: float, start: Waypoint, to: Waypoint) -> float:
    return min(1.0, max(0.0, (time - start.time) / (to.time - start.time)))


def crossing(
    start: float, seconds: float, *, y: float = 0.88, pause: float = 0.0, leftward: bool = False, margin: float = 0.1
) -> list[Waypoint]:
    """From one side to the other in `seconds`, plus a pause in the middle.

    It starts and ends `margin` outside the frame: 0.1 hides a walker of usual size, and 0.35 a car.
    """
    first, last = (1 + margin, -margin) if leftward else (-margin, 1 + margin)
    stop = standing(start + seconds / 2, start + seconds / 2 + pause, y=y) if pause else []
    return [Waypoint(start, first, y), *stop, Waypoint(start + seconds + pause, last, y)]


def standing(start: float, end: float, *, x: float = 0.5, y: float = 0.88) -> list[Waypoint]:
    return [Waypoint(start, x, y), Waypoint(end, x, y)]
