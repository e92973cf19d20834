"""Line crossing with hysteresis: a pure function of the sightings.

An object is on the side of a line where its feet are. It has crossed once it has gone from well on one side to well on
the other, passing between the line's ends.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from stillwatch.events.types import Crossing, Sighting
from stillwatch.settings.rules import Line

Number = TypeVar("Number", bound=Any)  # a float, or an array of them

# The hysteresis margin on each side of a line, in widths and heights of the object, and at least, in frames.
MARGIN_WIDTHS, MARGIN_HEIGHTS, MIN_MARGIN = 0.5, 0.2, 0.015
# A fragment has at most this share of an object's size, and lies within this share of that object's length from it.
FRAGMENT_SIZE, FRAGMENT_GAP = 0.2, 0.25


def _gap(one: Sighting, other: Sighting) -> float:
    """Between two boxes. Negative if they overlap."""
    return max(one.left - other.right, other.left - one.right, one.top - other.bottom, other.top - one.bottom)


def _length(sighting: Sighting) -> float:
    return max(sighting.right - sighting.left, sighting.bottom - sighting.top)


def _travel(before: Sighting, after: Sighting) -> float:
    return math.dist(before.centre, after.centre)


def _larger_neighbours(sighting: Sighting, frame: Sequence[Sighting]) -> dict[int, Sighting]:
    """Those of which this could be a fragment, by track."""
    return {
        other.track: other
        for other in frame
        if sighting.size < FRAGMENT_SIZE * other.size and _gap(sighting, other) < FRAGMENT_GAP * _length(other)
    }


class LineGeometry:
    """Coordinates across and along a line."""

    def __init__(self, line: Line) -> None:
        self.name = line.name
        (self._x, self._y), (x, y) = line.points
        self._length = math.dist(*line.points)
        self._dx, self._dy = (x - self._x) / self._length, (y - self._y) / self._length

    def distance(self, left: Number, right: Number, bottom: Number) -> Number:
        """From the line to the feet of a box, positive on the `in` side."""
        distance: Number = ((left + right) / 2 - self._x) * self._dy - (bottom - self._y) * self._dx
        return distance

    def margin(self, left: Number, top: Number, right: Number, bottom: Number) -> Number:
        """For a box of this size, before `MIN_MARGIN` is applied."""
        width, height = right - left, bottom - top
        margin: Number = MARGIN_WIDTHS * width * abs(self._dy) + MARGIN_HEIGHTS * height * abs(self._dx)
        return margin

    def is_jump(self, before: Sighting, after: Sighting) -> bool:
        """Whether a track leapt from well clear of the line to a box that does not touch its last.

        Something fast may cross like that, but nothing turns back like that: the track has taken up another object.
        """
        distance = self.distance(before.left, before.right, before.bottom)
        return _gap(before, after) > 0 and abs(distance) > _length(before)

    def passage(self, before: Sighting, after: Sighting) -> float | None:
        """When, in ms, an object passed the line between two sightings. None if it went round an end."""
        near, far = (self.distance(each.left, each.right, each.bottom) for each in (before, after))
        share = near / (near - far)
        left, top, right, bottom = (a + share * (b - a) for a, b in zip(before.box, after.box, strict=True))
        # People draw lines both on the ground and across the body, so anywhere from the middle to the feet will do.
        along = [
            ((left + right) / 2 - self._x) * self._dx + (y - self._y) * self._dy for y in ((top + bottom) / 2, bottom)
        ]
        between_ends = max(along) >= 0 and min(along) <= self._length
        return before.ms + share * (after.ms - before.ms) if between_ends else None


@dataclass(slots=True)
class _Position:
    """One track, relative to one line. True is the `in` side."""

    line: LineGeometry
    side: bool
    settled: bool | None = None
    """The side on which it was last beyond the margin."""
    passed_ms: float | None = None

    @classmethod
    def at_first(cls, line: LineGeometry, distance: float) -> Self:
        """Something that comes out of a door, or from behind a bush, beside the line was never clear of it."""
        return cls(line, distance > 0, distance > 0 if abs(distance) >= MIN_MARGIN else None)


@dataclass(slots=True)
class _Track:
    first: Sighting
    first_frame: Sequence[Sighting]
    last: Sighting
    positions: list[_Position]

    def is_fragment(self, sighting: Sighting, frame: Sequence[Sighting]) -> bool:
        """Whether it began beside something far larger and has moved along with it, like a shadow or a wheel."""
        then, now = _larger_neighbours(self.first, self.first_frame), _larger_neighbours(sighting, frame)
        return any(_travel(then[track], now[track]) > _travel(self.first, sighting) / 2 for track in then.keys() & now)


class LineCounter:
    def __init__(self, lines: tuple[Line, ...], least_ms: int, counts: Callable[[Sighting], bool]) -> None:
        """A crossing waits until its track is `least_ms` old and has a sighting that `counts`."""
        self._lines = [LineGeometry(line) for line in lines]
        self._least_ms, self._counts = least_ms, counts
        self._tracks: dict[int, _Track] = {}

    def observe(self, sighting: Sighting, frame: Sequence[Sighting]) -> tuple[Crossing, ...]:
        """The crossings that this sighting completes. `frame` has all the sightings of that moment."""
        ms, number, left, top, right, bottom, _, _ = sighting
        if (track := self._tracks.get(number)) is None:
            positions = [_Position.at_first(line, line.distance(left, right, bottom)) for line in self._lines]
            track = self._tracks[number] = _Track(sighting, frame, sighting, positions)
        crossings: tuple[Crossing, ...] = ()
        for position in track.positions:
            line = position.line
            distance = line.distance(left, right, bottom)
            if (side := distance > 0) != position.side:
                jumped_back = position.passed_ms is not None and line.is_jump(track.last, sighting)
                position.side, position.passed_ms = side, None if jumped_back else line.passage(track.last, sighting)
            if side == position.settled or abs(distance) < max(line.margin(left, top, right, bottom), MIN_MARGIN):
                continue
            if position.settled is not None and position.passed_ms is not None:
                if ms - track.first.ms < self._least_ms or not self._counts(sighting):
                    continue
                if not track.is_fragment(sighting, frame):
                    time = round(position.passed_ms) / 1000
                    crossings += (Crossing(line.name, "in" if side else "out", number, time, sighting.box),)
            position.settled = side
        track.last = sighting
        return crossings

    def forget_before(self, ms: int) -> None:
        self._tracks = {number: track for number, track in self._tracks.items() if track.last.ms >= ms}
