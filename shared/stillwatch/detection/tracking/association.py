"""Data association: greedy nearest-neighbour matching of blobs with tracks, allowing for splits and occlusions."""

import numpy as np
from numpy.typing import NDArray

from stillwatch.detection.segmentation.blobs import (
    Blob,
    Blobs,
    area_ratio,
    box_area,
    box_of,
    join,
    overlap,
    share_inside,
)
from stillwatch.detection.tracking.lifecycle import is_established
from stillwatch.detection.tracking.track import MIN_AREA_RATIO, Track, Tracks, begin, length, predicted_box
from stillwatch.simd.jit import inlined, kernel

Owners = NDArray[np.int64]
"""For each blob, the index of its track."""
NO_TRACK = -1

TOP_SPEED = 12.0  # sizes a second at which a new track may be going: a sprinter, or a car on an open road
SWERVE = 3.0  # sizes a second by which an older one may depart from its velocity
MAX_SWERVE_SECONDS = 0.6  # the search widens no further while a track is out of sight
SPECK_RATIO = 0.1  # below this ratio of areas a blob is not a track's, unless that is coming into view
INSIDE = 0.6  # the share of a box that must lie in another, for it to be a part of that or hidden by it
MAX_STRETCH, STRETCH_PIXELS = 1.2, 2.0  # how much larger than usual a track's parts may together be
PASSING_SPEED = 0.5  # sizes a second: two that merge at less than this relative speed are parts of one object
MAX_OCCLUSION = 2.0  # seconds for which two tracks may share one blob


@inlined
def affinity(track: Track, blob: Blob, time: float) -> float:
    """Above 0 if the blob could be this track's, and the higher the likelier."""
    expected, box = predicted_box(track, time), box_of(blob)
    across, down = overlap(expected, box)
    alike = max(area_ratio(track.blob.area, blob.area), area_ratio(track.area, blob.area))
    emerging = blob.area > track.area and (track.at_border or is_established(track))
    if alike < SPECK_RATIO and not emerging:
        return 0.0
    if across > 0 and down > 0:
        return alike + across * down / (box_area(expected) + box_area(box) - across * down)
    if track.at_border and track.blob.area < track.area / 2:  # it is on its way out
        return 0.0
    speed = TOP_SPEED if track.steps <= 2 else SWERVE
    size = min(max(track.area, track.blob.area), blob.area) ** 0.5
    reach = 1 + size * (0.3 + speed * min(time - track.seen, MAX_SWERVE_SECONDS))
    return float(0.5 * alike * (1 - length(min(across, 0.0), min(down, 0.0)) / reach) if alike > MIN_AREA_RATIO else 0)


@inlined
def _best_blob(track: Track, blobs: Blobs, owners: Owners, time: float) -> int:
    best, chosen = 0.0, NO_TRACK
    for n in range(len(blobs)):
        likelihood = affinity(track, blobs[n], time) if owners[n] == NO_TRACK else 0.0
        if likelihood > best:
            best, chosen = likelihood, n
    return chosen


@inlined
def _is_part(track: Track, whole: Blob, part: Blob, time: float) -> bool:
    """A post or a patch of like colour cuts an object in two. What it puts down soon lies too far off to be a part."""
    width = max(whole.right, part.right) - min(whole.left, part.left)
    height = max(whole.bottom, part.bottom) - min(whole.top, part.top)
    fits = width < MAX_STRETCH * track.width + STRETCH_PIXELS and height < MAX_STRETCH * track.height + STRETCH_PIXELS
    across, down = overlap(predicted_box(track, time), box_of(part))
    return bool(fits and min(across, down) > -0.5 * min(track.width, track.height))


@inlined
def _take(tracks: Tracks, index: int, blobs: Blobs, owners: Owners, time: float) -> None:
    """Give a track its likeliest blob."""
    chosen = _best_blob(tracks[index], blobs, owners, time)
    tracks[index].match, tracks[index].parts = chosen, 1
    if chosen != NO_TRACK:
        owners[chosen] = index


@inlined
def _gather_parts(tracks: Tracks, index: int, blobs: Blobs, owners: Owners, time: float) -> None:
    track = tracks[index]
    for n in range(len(blobs)):
        if owners[n] == NO_TRACK and _is_part(track, blobs[track.match], blobs[n], time):
            join(blobs[track.match], blobs[n])
            owners[n] = index
            track.parts += 1


@inlined
def _share_blob(tracks: Tracks, index: int, blobs: Blobs, owners: Owners, time: float) -> None:
    """Where two that pass each other have merged into one blob, both keep their course within it."""
    track = tracks[index]
    for n in range(len(blobs)):
        if owners[n] != NO_TRACK and share_inside(predicted_box(track, time), box_of(blobs[n])) > INSIDE:
            other = tracks[owners[n]]
            passing = length(track.vx - other.vx, track.vy - other.vy) > PASSING_SPEED * track.area**0.5
            if passing and other.match == n and time - track.occluded < MAX_OCCLUSION:
                track.match, track.parts, other.parts = n, 0, 0
                return


@inlined
def _coast_within(track: Track, blob: Blob, time: float) -> None:
    left, top, right, bottom = predicted_box(track, time)
    own = track.blob
    dx = left - own.left + max(blob.left - left, 0.0) - max(right - blob.right, 0.0)
    dy = top - own.top + max(blob.top - top, 0.0) - max(bottom - blob.bottom, 0.0)
    own.left, own.right, own.x = max(own.left + dx, blob.left), min(own.right + dx, blob.right), own.x + dx
    own.top, own.bottom, own.y = max(own.top + dy, blob.top), min(own.bottom + dy, blob.bottom), own.y + dy


@inlined
def _note_parent(tracks: Tracks, count: int, child: Track, time: float) -> None:
    for n in range(count):
        track = tracks[n]
        across, down = overlap(box_of(track.blob), box_of(child.blob))
        if is_established(track) and min(across, down) > -0.25 * track.area**0.5:
            child.parent, child.parent_area = track.number, track.area


@kernel(allocates=False)
def associate(tracks: Tracks, count: int, blobs: Blobs, time: float, number: int, owners: Owners) -> int:
    """Established tracks choose first, then the others by age. Blobs that are left begin tracks, from this number.

    Returns how many tracks there now are. The records beyond `count` must be zeros.
    """
    for n in range(len(blobs)):
        owners[n] = NO_TRACK
    for turn in range(2):
        for n in range(count):
            if is_established(tracks[n]) == (turn == 0):
                _take(tracks, n, blobs, owners, time)
        for n in range(count if turn == 0 else 0):
            if is_established(tracks[n]) and tracks[n].match != NO_TRACK:
                _gather_parts(tracks, n, blobs, owners, time)
        for n in range(count if turn == 0 else 0):
            if is_established(tracks[n]) and tracks[n].match == NO_TRACK:
                _share_blob(tracks, n, blobs, owners, time)
    total = count
    for n in range(len(blobs)):
        if owners[n] == NO_TRACK and total < len(tracks):
            begin(tracks[total], blobs[n], number + total - count, time)
            _note_parent(tracks, count, tracks[total], time)
            tracks[total].match, tracks[total].parts, owners[n] = n, 1, total
            total += 1
    for n in range(count):
        track = tracks[n]
        if track.match == NO_TRACK:
            continue
        if track.parts:
            track.blob, track.occluded = blobs[track.match], time
        else:
            _coast_within(track, blobs[track.match], time)
            track.stepped_blob, track.stepped = track.blob, time
        track.seen = time
    return total
