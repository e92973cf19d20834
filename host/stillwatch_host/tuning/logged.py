"""A logged event's sightings as an array."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from stillwatch.events.rules import MAX_BREAK_MS, anchor_points
from stillwatch.events.types import SIGHTING_CODES, Box, Sighting
from stillwatch_host.store.tracks import Tracks

Rows = NDArray[np.void]
"""A structured array with the fields of `Sighting`."""

_ROW = np.dtype([(name, "<" + code) for name, code in SIGHTING_CODES.items()])
_SAMPLE_MS = MAX_BREAK_MS // 2


def as_sightings(rows: Rows) -> Iterator[Sighting]:
    """Lazily, since a reader often stops early."""
    return map(Sighting._make, map(rows.item, range(len(rows))))


def thin(rows: Rows) -> Rows:
    """About a fifth of them, with no gap that would break a track's run."""
    return rows.compress(rows["ms"] % _SAMPLE_MS < _SAMPLE_MS // 5)


class LoggedEvent:
    """An event's sightings as a structured array, with bounds that allow early rejection."""

    __slots__ = ("length_ms", "rows", "size", "tracks")

    def __init__(self, tracks: Tracks) -> None:
        self.tracks = tracks
        self.rows = np.frombuffer(b"".join(tracks.pieces), _ROW)
        self.size = float(self.rows["size"].max(initial=0))
        self.length_ms = int(self.rows["ms"][-1] - self.rows["ms"][0]) if len(self.rows) else 0

    def anchor_points(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each sighting's x, and two rows of y: the points by which zones judge it."""
        x, heights = anchor_points(self.rows["left"], self.rows["top"], self.rows["right"], self.rows["bottom"])
        return x, np.array(heights)

    def extent(self) -> Box:
        """The bounding box of the anchor points."""
        x, heights = self.anchor_points()
        return x.min(), heights.min(), x.max(), heights.max()

    def sample(self, ms: int) -> Rows:
        """A sparse sample from the middle that spans `ms`. It is usually enough to accept a real event."""
        step = len(self.rows) * _SAMPLE_MS // max(self.length_ms, 1) + 1
        span = (ms // _SAMPLE_MS + 1) * step
        first = max(len(self.rows) - span, 0) // 2
        return self.rows[first : first + span + 1 : step]
