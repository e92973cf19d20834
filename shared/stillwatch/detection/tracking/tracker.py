"""Multi-object tracker: greedy nearest-neighbour association of blobs with tracks."""

import math

import numpy as np

from stillwatch.detection.segmentation.blobs import Blobs
from stillwatch.detection.segmentation.components import MAX_BLOBS
from stillwatch.detection.segmentation.masks import Updates
from stillwatch.detection.tracking.classifier import classify
from stillwatch.detection.tracking.track import TRACK, Track, advance, affinity, begin, falls
from stillwatch.detection.update_mask import Update
from stillwatch.events.types import Sighting
from stillwatch.simd.jit import inlined, kernel

MAX_TRACKS = 2 * MAX_BLOBS
COAST = 0.25  # seconds for which a track that is not seen is kept
CONFIRMED_COAST = 0.6
FLAKES, SNOW_SECONDS = 3, 20.0  # so many falling specks at once are snow, which is then expected for this long
_UNMATCHED = -1
_SIGHTED = np.dtype([(name, np.float64) for name in ("number", "left", "top", "right", "bottom", "area", "confirmed")])


class Tracker:
    def __init__(self, shape: tuple[int, int], first_number: int) -> None:
        self.next_number = first_number
        self.updates: Updates = np.zeros(MAX_BLOBS, np.int64)
        """The update mode of each of the latest blobs."""
        self._shape = shape
        self._tracks, self._count = np.zeros(MAX_TRACKS, TRACK), 0
        self._sighted = np.zeros(MAX_BLOBS, _SIGHTED)
        self._snows_until = -math.inf

    def follow(self, blobs: Blobs, time: float, settle_time: float, switched: bool) -> list[Sighting]:
        if not (len(blobs) or self._count):
            return []
        tracks, updates = self._tracks, self.updates
        count, self.next_number = _associate(tracks, self._count, blobs, time, switched, self.next_number, updates)
        if _count_flakes(tracks, count) >= FLAKES:
            self._snows_until = time + SNOW_SECONDS
        snowing = time < self._snows_until
        self._count, seen = _update(tracks, count, blobs, time, settle_time, snowing, updates, self._sighted)
        (height, width), ms = self._shape, round(time * 1000)
        pixels = height * width
        return [
            Sighting(
                ms=ms,
                track=int(n),
                left=left / width,
                top=top / height,
                right=right / width,
                bottom=bottom / height,
                size=area / pixels,
                confirmed=confirmed > 0,
            )
            for n, left, top, right, bottom, area, confirmed in self._sighted[:seen].tolist()
        ]


@inlined
def _choose(track: Track, blobs: Blobs, time: float, updates: Updates) -> None:
    best = 0.0
    for n in range(len(blobs)):
        likelihood = affinity(track, blobs[n], time) if updates[n] == _UNMATCHED else 0.0
        if likelihood > best:
            best, track.match = likelihood, n
    if best > 0:
        updates[track.match] = Update.LEARN


@kernel(allocates=False)
def _associate(
    tracks: Track, count: int, blobs: Blobs, time: float, switched: bool, number: int, updates: Updates
) -> tuple[int, int]:
    """Confirmed tracks choose their blobs first, then the others by age. Blobs that are left begin new tracks."""
    for n in range(len(blobs)):
        updates[n] = _UNMATCHED
    for turn in range(2 * count):
        track = tracks[turn % count]
        if track.confirmed == (turn < count):
            track.match = _UNMATCHED
            _choose(track, blobs, time, updates)
    for n in range(len(blobs)):
        if updates[n] == _UNMATCHED:
            updates[n] = Update.LEARN
            if count < MAX_TRACKS:
                begin(tracks[count], blobs[n], number, time)
                tracks[count].match = n
                count, number = count + 1, number + 1
    for n in range(count if switched else 0):
        tracks[n].after_switch = 1
    return count, number


@kernel(allocates=False)
def _count_flakes(tracks: Track, count: int) -> int:
    flakes = 0
    for n in range(count):
        flakes += falls(tracks[n]) and tracks[n].consistent_steps > 1
    return flakes


@inlined
def _clutter_area(track: Track) -> float:
    return float(track.blob.area) if track.update <= Update.SLOW else 0.0


@kernel(allocates=False)
def _update(
    tracks: Track,
    count: int,
    blobs: Blobs,
    time: float,
    settle_time: float,
    snowing: bool,
    updates: Updates,
    sighted: Track,
) -> tuple[int, int]:
    alive = seen = 0
    clutter_area = 0.0
    for n in range(count):
        clutter_area += _clutter_area(tracks[n])
    for n in range(count):
        track = tracks[n]
        if track.match != _UNMATCHED:
            blob = blobs[track.match]
            elsewhere = clutter_area - _clutter_area(track)
            advance(track, blob, time)
            update = updates[track.match] = track.update = classify(track, time, settle_time, elsewhere, snowing)
            if Update.LEARN < update < Update.ABSORB:
                row = sighted[seen]
                row.number, row.left, row.top = track.number, blob.left, blob.top
                row.right, row.bottom, row.area = blob.right, blob.bottom, blob.area
                row.confirmed = track.confirmed
                seen += 1
        if time - track.seen <= (CONFIRMED_COAST if track.confirmed else COAST):
            tracks[alive] = track
            alive += 1
    return alive, seen
