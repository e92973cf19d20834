"""Pairs each frame's blobs with the tracks, and reports what it has sighted."""

import math

import numpy as np
from numpy.typing import NDArray

from stillwatch.detection.blobs import Blobs
from stillwatch.detection.claims import ABSORB, FREE, SUSPECT, Verdicts
from stillwatch.detection.judging import judge
from stillwatch.detection.runs import MAX_BLOBS
from stillwatch.detection.track import TRACK, Track, advance, affinity, begin, falls
from stillwatch.events.types import Sighting
from stillwatch.simd.jit import inlined, kernel

MAX_TRACKS = 2 * MAX_BLOBS
COAST = 0.25  # seconds for which a track that is not seen is kept
VISITOR_COAST = 0.6
FLAKES, SNOW_SECONDS = 3, 20.0  # so many falling specks at once are snow, which is then expected for this long
_UNMATCHED = -1


class Tracker:
    def __init__(self, shape: tuple[int, int], first_number: int) -> None:
        self.next_number = first_number
        self.verdicts: Verdicts = np.zeros(MAX_BLOBS, np.int64)
        """The claim on each of the latest blobs."""
        self._shape = shape
        self._tracks, self._count = np.zeros(MAX_TRACKS, TRACK), 0
        self._sighted = np.zeros((MAX_BLOBS, 7))
        self._snows_until = -math.inf

    def follow(self, blobs: Blobs, time: float, settle_time: float, switched: bool) -> list[Sighting]:
        if not (len(blobs) or self._count):
            return []
        tracks, verdicts = self._tracks, self.verdicts
        count, self.next_number = _pair(tracks, self._count, blobs, time, switched, self.next_number, verdicts)
        if _count_flakes(tracks, count) >= FLAKES:
            self._snows_until = time + SNOW_SECONDS
        snowing = time < self._snows_until
        self._count, seen = _update(tracks, count, blobs, time, settle_time, snowing, verdicts, self._sighted)
        (height, width), ms = self._shape, round(time * 1000)
        pixels = height * width
        return [
            Sighting(ms, int(n), left / width, top / height, right / width, bottom / height, area / pixels, moving > 0)
            for n, left, top, right, bottom, area, moving in self._sighted[:seen].tolist()
        ]


@inlined
def _choose(track: Track, blobs: Blobs, time: float, verdicts: Verdicts) -> None:
    best = 0.0
    for n in range(len(blobs)):
        likelihood = affinity(track, blobs[n], time) if verdicts[n] == _UNMATCHED else 0.0
        if likelihood > best:
            best, track.match = likelihood, n
    if best > 0:
        verdicts[track.match] = FREE


@kernel(allocates=False)
def _pair(
    tracks: Track, count: int, blobs: Blobs, time: float, switched: bool, number: int, verdicts: Verdicts
) -> tuple[int, int]:
    """Visitors choose their blobs first, then the other tracks by age. The blobs that are left begin new tracks."""
    for n in range(len(blobs)):
        verdicts[n] = _UNMATCHED
    for turn in range(2 * count):
        track = tracks[turn % count]
        if track.moving == (turn < count):
            track.match = _UNMATCHED
            _choose(track, blobs, time, verdicts)
    for n in range(len(blobs)):
        if verdicts[n] == _UNMATCHED:
            verdicts[n] = FREE
            if count < MAX_TRACKS:
                begin(tracks[count], blobs[n], number, time)
                tracks[count].match = n
                count, number = count + 1, number + 1
    for n in range(count if switched else 0):
        tracks[n].relit = 1
    return count, number


@kernel(allocates=False)
def _count_flakes(tracks: Track, count: int) -> int:
    flakes = 0
    for n in range(count):
        flakes += falls(tracks[n]) and tracks[n].strides > 1
    return flakes


@inlined
def _astir(track: Track) -> float:
    return float(track.blob.area) if track.verdict <= SUSPECT else 0.0


@kernel(allocates=False)
def _update(
    tracks: Track,
    count: int,
    blobs: Blobs,
    time: float,
    settle_time: float,
    snowing: bool,
    verdicts: Verdicts,
    sighted: NDArray[np.float64],
) -> tuple[int, int]:
    alive = seen = 0
    commotion = 0.0
    for n in range(count):
        commotion += _astir(tracks[n])
    for n in range(count):
        track = tracks[n]
        if track.match != _UNMATCHED:
            blob = blobs[track.match]
            elsewhere = commotion - _astir(track)
            advance(track, blob, time)
            verdict = verdicts[track.match] = track.verdict = judge(track, time, settle_time, elsewhere, snowing)
            if FREE < verdict < ABSORB:
                sighted[seen, 0], sighted[seen, 1], sighted[seen, 2] = track.number, blob.left, blob.top
                sighted[seen, 3], sighted[seen, 4], sighted[seen, 5] = blob.right, blob.bottom, blob.area
                sighted[seen, 6] = track.moving
                seen += 1
        if time - track.seen <= (VISITOR_COAST if track.moving else COAST):
            tracks[alive] = track
            alive += 1
    return alive, seen
