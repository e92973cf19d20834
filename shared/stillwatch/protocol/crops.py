"""Crops of objects, for labelling: when to take them, and what they show. Cameras, `scan` and `label` share this."""

from collections.abc import Iterable
from typing import NamedTuple

from stillwatch.events.types import Box
from stillwatch.imaging.encoding import encode_jpeg
from stillwatch.imaging.frame import Frame
from stillwatch.protocol.labels import MAX_CROPS
from stillwatch.protocol.messages import MAX_OBJECTS

INTERVALS = 0.5, 1.0, 3.0, 9.0
"""Seconds between an object's crops. The last repeats, since someone may take over the track of a car that parks."""
MAX_AT_ONCE = 4
MIN_GAP = 0.4  # seconds between pictures, since a large one may have to be decoded
MARGIN = 0.01  # of the frame; an object that is nearer to an edge may be cut off by it
MAX_HOLD = 0.5  # seconds for which a crop waits for its object to come clear of the edge
CONTEXT = 2.2  # a crop's side, in lengths of its object
MIN_SIDE, MAX_SIDE = 48, 256  # pixels
QUALITY = 85


class Crop(NamedTuple):
    jpeg: bytes
    box: Box
    """The object, in fractions of the frame."""
    region: Box
    """What the picture shows, in fractions of the frame."""


class CropSchedule:
    """Chooses the moments at which the objects of one event are cropped."""

    def __init__(self) -> None:
        self._taken: dict[int, int] = {}
        self._due: dict[int, float] = {}
        self._next_picture = float("-inf")

    def take(self, time: float, objects: Iterable[tuple[int, Box]]) -> list[tuple[int, Box]]:
        """Those of a frame's objects to crop now. If many are due, the least seen and then the largest go first."""
        due = [(id, box) for id, box in objects if self._is_due(id, box, time)]
        if not due or time < self._next_picture:
            return []
        self._next_picture = time + MIN_GAP
        due.sort(key=lambda each: (self._taken[each[0]], -area(each[1])))
        del due[MAX_AT_ONCE:]
        for id, _ in due:
            self._due[id] = time + INTERVALS[min(self._taken[id], len(INTERVALS) - 1)]
            self._taken[id] += 1
        return due

    def _is_due(self, id: int, box: Box, time: float) -> bool:
        if id not in self._due:
            if len(self._due) >= MAX_OBJECTS:
                return False
            self._due[id], self._taken[id] = time, 0
        return self._taken[id] < MAX_CROPS and time >= self._due[id] + (MAX_HOLD if touches_edge(box) else 0)


def touches_edge(box: Box) -> bool:
    return min(box) <= MARGIN or max(box) >= 1 - MARGIN


def area(box: Box) -> float:
    left, top, right, bottom = box
    return max(right - left, 0) * max(bottom - top, 0)


def cut(frame: Frame, box: Box) -> Crop:
    """A square around the box, moved or narrowed to fit the frame."""
    width, height = frame.width, frame.height
    side = max(CONTEXT * (box[2] - box[0]) * width, CONTEXT * (box[3] - box[1]) * height, MIN_SIDE)
    left, right = _span((box[0] + box[2]) / 2 * width, side, width)
    top, bottom = _span((box[1] + box[3]) / 2 * height, side, height)
    half = slice(top // 2, (bottom + 1) // 2), slice(left // 2, (right + 1) // 2)
    chroma = frame.chroma and (frame.chroma[0][half], frame.chroma[1][half])
    part = Frame(frame.time, frame.luma[top:bottom, left:right], chroma, frame.full_range)
    jpeg = encode_jpeg(part, quality=QUALITY, longest_side=MAX_SIDE)
    return Crop(jpeg, box, (left / width, top / height, right / width, bottom / height))


def _span(centre: float, length: float, limit: int) -> tuple[int, int]:
    """It starts on an even pixel, as chroma samples do."""
    length = min(round(length), limit)
    start = int(min(max(centre - length / 2, 0), limit - length)) // 2 * 2
    return start, start + length
