"""Multi-object tracker: associates each frame's blobs with tracks, classifies the tracks, and reports sightings."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillwatch.detection.segmentation.appearance import SUMS, Images, Sums, add_run, blend_appearance
from stillwatch.detection.segmentation.blobs import BLOB, box_of, measure_blobs, overlap, size_of
from stillwatch.detection.segmentation.components import LABEL, MAX_BLOBS, ROW, START, STOP, Runs
from stillwatch.detection.tracking.association import NO_TRACK, Owners, associate
from stillwatch.detection.tracking.classifier import Weights, fitted_weights, log_odds, threshold_for
from stillwatch.detection.tracking.features import Conditions, at_border, feature_values
from stillwatch.detection.tracking.lifecycle import accumulate, decide, is_established, is_reported
from stillwatch.detection.tracking.track import (
    FEATURE_SECONDS,
    STEP_SECONDS,
    TRACK,
    Track,
    Tracks,
    advance,
    follow_shape,
    note_change,
    smoothing,
)
from stillwatch.detection.update_mask import Update
from stillwatch.events.types import Sighting
from stillwatch.settings.detector import DetectorSettings
from stillwatch.simd.jit import inlined, kernel

MAX_TRACKS = 2 * MAX_BLOBS
COAST = 0.25  # seconds for which a track that is not seen is kept
ESTABLISHED_COAST = 2.0  # the same for an established one that has not left the view: it may be behind something
YOUNG = 0.5  # seconds: younger tracks count as clutter
CLUTTER_SECONDS = 3.0  # the time constant of the clutter area
SPARSE_AREA = 400  # pixels: a blob this large is sampled on every second row, and one twice as large on every third
_SIGHTED = np.dtype([(name, np.float64) for name in ("number", "left", "top", "right", "bottom", "area", "peak")])


class _Moment(NamedTuple):
    time: float
    seconds: float
    """Since the frame before."""
    clutter_area: float
    settle_time: float
    threshold: float


class Tracker:
    def __init__(self, shape: tuple[int, int], first_number: int) -> None:
        self.next_number = first_number
        self.updates = np.zeros(MAX_BLOBS, np.int64)
        """The update mode of each of the latest blobs."""
        self.absorbed = 0
        """How many tracks became background in the latest frame."""
        self.established_area = 0.0
        """The pixels that established tracks cover."""
        self._shape, self._weights = shape, tuple(fitted_weights())
        self._tracks, self._count = np.zeros(MAX_TRACKS, TRACK), 0
        self._blobs, self._owners = np.zeros(MAX_BLOBS, BLOB), np.zeros(MAX_BLOBS, np.int64)
        self._sums, self._sighted = np.zeros(MAX_TRACKS + 1, SUMS), np.zeros(MAX_TRACKS, _SIGHTED)
        self._blank = np.zeros(1, TRACK)
        self._clutter_area, self._time = 0.0, -math.inf

    @property
    def tracks(self) -> Tracks:
        """The live tracks, valid until the next frame."""
        return self._tracks[: self._count]

    def follow(
        self, runs: Runs, count: int, images: Images, conditions: Conditions, time: float, settings: DetectorSettings
    ) -> list[Sighting]:
        seconds, self._time = min(time - self._time, 1.0), time
        young_area, threshold, seen = 0.0, threshold_for(settings.sensitivity), 0
        if count or self._count:
            tracks, blobs, owners = self._tracks, self._blobs[:count], self._owners[:count]
            measure_blobs(runs, blobs)
            total = associate(tracks, self._count, blobs, time, self.next_number, owners)
            self.next_number += total - self._count
            # Numba takes plain tuples from Python far quicker than named ones.
            moment = time, seconds, self._clutter_area, settings.settle_time, threshold
            _sum_appearance(tracks, runs, owners, tuple(images), time, self._sums)
            self.absorbed, young_area, self.established_area = _classify(
                tracks, total, self._sums, images.contrast, tuple(conditions), moment, self._weights
            )
            self._count, seen = _report(tracks, total, owners, moment, self._blank, self.updates, self._sighted)
        self._clutter_area += (young_area - self._clutter_area) * seconds / CLUTTER_SECONDS
        (height, width), ms = self._shape, round(time * 1000)
        return [
            Sighting(
                ms=ms,
                track=int(number),
                left=left / width,
                top=top / height,
                right=right / width,
                bottom=bottom / height,
                size=area / (height * width),
                confirmed=peak >= threshold,
            )
            for number, left, top, right, bottom, area, peak in self._sighted[:seen].tolist()
        ]


@inlined
def _is_due(track: Track, time: float) -> bool:
    """Whether it takes a step in this frame."""
    return bool(track.seen == time and track.parts and (not track.steps or time - track.stepped >= STEP_SECONDS))


@kernel(allocates=False)
def _sum_appearance(tracks: Tracks, runs: Runs, owners: Owners, planes: Any, time: float, sums: Sums) -> None:
    images = Images(*planes)
    for n in range(len(owners)):
        if owners[n] != NO_TRACK:
            sums[owners[n]] = sums[len(sums) - 1]  # which stays zero
    for n in range(len(runs)):
        owner, y = owners[runs[n, LABEL]], runs[n, ROW]
        if owner != NO_TRACK and _is_due(tracks[owner], time):
            blob = tracks[owner].blob
            if (y - int(blob.top)) % min(1 + int(blob.area) // SPARSE_AREA, 3) == 0:
                add_run(sums[owner], images, y, runs[n, START], runs[n, STOP])


@inlined
def _note_neighbours(track: Track, tracks: Tracks, count: int, time: float) -> None:
    """Wind, rain and light disturb many places at once, whereas the fragments of one object lie together."""
    area, reach = 0.0, 3 + size_of(track.blob)
    for n in range(count):
        other = tracks[n]
        if other.seen == time and other.number != track.number:
            gap = -min(overlap(box_of(track.blob), box_of(other.blob)))
            if is_established(other):
                track.accompanied |= gap < other.height
            elif gap > reach:
                area += other.blob.area
    track.elsewhere += (area - track.elsewhere) / min(track.steps + 1, 10)


@inlined
def _step(track: Track, sums: Sums, contrast: float, conditions: Conditions, moment: _Moment, weights: Weights) -> None:
    gap = moment.time - track.stepped
    advance(track, moment.time)
    track.sudden |= track.jump > conditions.width * conditions.height / 2
    if track.parts == 1:
        follow_shape(track, gap)
    blend_appearance(track.look, sums, contrast, smoothing(track, gap, FEATURE_SECONDS))
    note_change(track, sums.changed / sums.pixels, gap)
    for n, value in enumerate(feature_values(track, conditions, moment.clutter_area)):
        track.features[n] = value
    accumulate(track, log_odds(track.features, weights), gap, moment.time, conditions.age)
    track.update = decide(track, moment.time, moment.settle_time)


@kernel(allocates=False)
def _classify(
    tracks: Tracks, count: int, sums: Sums, contrast: float, view: Any, now: Any, fitted: Any
) -> tuple[int, float, float]:
    """Returns how many tracks are to be absorbed, and the areas of the young and of the established ones."""
    conditions, moment, weights = Conditions(*view), _Moment(*now), Weights(*fitted)
    absorbed, young_area, established_area = 0, 0.0, 0.0
    for n in range(count):
        track = tracks[n]
        track.after_switch |= conditions.switched and moment.time - track.born < 2 * YOUNG
        if track.seen != moment.time:
            continue
        track.at_border = at_border(track.blob, conditions)
        if track.steps:
            track.visible += moment.seconds
        if _is_due(track, moment.time):
            _note_neighbours(track, tracks, count, moment.time)
            _step(track, sums[n], contrast, conditions, moment, weights)
            absorbed += track.update == Update.ABSORB.value
        if moment.time - track.born < YOUNG:
            young_area += min(track.blob.area, SPARSE_AREA)
        established_area += track.blob.area if is_established(track) else 0.0
        if track.parent and track.arrived and is_established(track):
            for other in range(count):
                tracks[other].unloaded |= tracks[other].number == track.parent
    return absorbed, young_area, established_area


@kernel(allocates=False)
def _report(
    tracks: Tracks,
    count: int,
    owners: Owners,
    now: Any,
    blank: Tracks,
    updates: NDArray[np.int64],
    sighted: Any,
) -> tuple[int, int]:
    """Fill in update modes and sightings, and drop lost tracks. Returns the counts of tracks and sightings."""
    moment = _Moment(*now)
    for n in range(len(owners)):
        updates[n] = Update.LEARN.value if owners[n] == NO_TRACK else tracks[owners[n]].update
    alive = seen = 0
    for n in range(count):
        track, blob = tracks[n], tracks[n].blob
        if is_reported(track, moment.time, moment.threshold):
            row = sighted[seen]
            row.number, row.area, row.peak = track.number, blob.area, track.peak
            row.left, row.top, row.right, row.bottom = blob.left, blob.top, blob.right, blob.bottom
            seen += 1
        hidden = is_established(track) and track.update != Update.ABSORB.value and not track.at_border
        if moment.time - track.seen <= (ESTABLISHED_COAST if hidden else COAST):
            tracks[alive] = track
            alive += 1
    for n in range(alive, count):
        tracks[n] = blank[0]
    return alive, seen
