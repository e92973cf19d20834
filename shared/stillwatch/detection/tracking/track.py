"""One track: a constant-velocity model, and the running features of its blobs."""

import math
from typing import Any, TypeAlias

import numpy as np

from stillwatch.detection.segmentation.blobs import BLOB, FEATURES, Blob
from stillwatch.detection.update_mask import Update
from stillwatch.simd.jit import inlined

TRACK = np.dtype(
    [("blob", BLOB)]  # as last seen
    + [(name, np.int64) for name in ("number", "match", "update", "confirmed", "arrived", "after_switch")]
    + [(name, np.int64) for name in ("hits", "inconsistent_steps", "small_moves")]
    + [(name, np.float64) for name in ("born", "born_x", "born_y", "born_height", "seen", "vx", "vy")]
    + [(name, np.float64) for name in FEATURES]  # its blobs', smoothed
    + [(name, np.float64) for name in ("consistent_steps", "dx", "dy")]  # their count and their sum
    + [(name, np.float64) for name in ("shifted", "shifted_x", "shifted_y", "shifted_height")]  # its latest small move
    + [(name, np.float64) for name in ("moved", "moved_x", "moved_y")]  # and its latest large one
)
Track: TypeAlias = Any

# A blob's size is the square root of its area, which is the yardstick for all that it does.
TOP_SPEED = 12.0  # sizes a second: a sprinter, or a car on an open road. Insects and rain are faster
STRAIGHT_SPEED, STRAIGHT = 25.0, 0.1  # but this is allowed to one that keeps its course to within this share
SWERVE = 3.0  # sizes a second by which it may depart from its velocity
MIN_AREA_RATIO, STEP_AREA_RATIO = (
    0.28,
    0.55,
)  # the least ratio of areas for one blob to follow another at a distance, and in a consistent step
STEP_ERROR = 0.25  # sizes
STEP_SECONDS = 0.1  # a shorter step counts as part of one, so that the frame rate does not matter
INCONSISTENCY_COST = 0.3  # the share of its progress that any other step costs
SMALL_MOVE, SMALL_MOVE_SIZES = 1.2, 0.1  # the least small move, in pixels and in sizes
LOOM, LOOM_SHARE = 3.0, 0.12  # and the least change of height, by which someone comes straight at the camera
ARRIVAL = 0.5  # sizes from where it began, at which it has come from somewhere
FLAKE = 80.0  # pixels
FEATURE_SECONDS, VELOCITY_SECONDS = 0.5, 0.3  # the times over which they are smoothed


@inlined
def _length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inlined
def _alike(one: Blob, other: Blob) -> float:
    return float(min(one.area, other.area) / max(one.area, other.area))


@inlined
def _box_area(blob: Blob) -> float:
    return float((blob.right - blob.left) * (blob.bottom - blob.top))


@inlined
def affinity(track: Track, blob: Blob, time: float) -> float:
    """Above 0 if the blob could be this track's, and the higher the likelier."""
    last, gap = track.blob, time - track.seen
    dx, dy = track.vx * gap, track.vy * gap
    across = min(last.right + dx, blob.right) - max(last.left + dx, blob.left)
    down = min(last.bottom + dy, blob.bottom) - max(last.top + dy, blob.top)
    alike = _alike(last, blob)
    if across > 0 and down > 0:
        return float(alike + across * down / (_box_area(last) + _box_area(blob) - across * down))
    reach = 1 + math.sqrt(min(last.area, blob.area)) * (0.3 + (TOP_SPEED if track.hits <= 2 else SWERVE) * gap)
    return 0.5 * alike * (1 - _length(min(across, 0.0), min(down, 0.0)) / reach) if alike > MIN_AREA_RATIO else 0.0


@inlined
def begin(track: Track, blob: Blob, number: int, time: float) -> None:
    track.blob, track.number = blob, number
    track.hits = track.inconsistent_steps = track.consistent_steps = track.small_moves = track.confirmed = (
        track.arrived
    ) = track.after_switch = 0
    track.vx = track.vy = track.dx = track.dy = 0.0
    track.born = track.seen = track.shifted = track.moved = time
    track.update = Update.SLOW
    track.born_x = track.shifted_x = track.moved_x = blob.x
    track.born_y = track.shifted_y = track.moved_y = blob.y
    track.born_height = track.shifted_height = blob.bottom - blob.top


@inlined
def _follow_course(track: Track, blob: Blob, gap: float) -> None:
    """A consistent step is one that the velocity predicted, with the size kept. Flicker and chance matches make few."""
    dx, dy = blob.x - track.blob.x, blob.y - track.blob.y
    residual = _length(dx - track.vx * gap, dy - track.vy * gap)
    alike = _alike(track.blob, blob)
    step, size, weight = _length(dx, dy), math.sqrt(blob.area), min(gap / STEP_SECONDS, 1.0)
    predicted = residual < 0.5 + 0.3 * step + STEP_ERROR * size
    top_speed = STRAIGHT_SPEED if residual < STRAIGHT * step else TOP_SPEED
    if predicted and alike > STEP_AREA_RATIO and step < 1 + top_speed * size * gap:
        track.consistent_steps += weight
        track.dx += dx
        track.dy += dy
    else:
        kept = 1 - INCONSISTENCY_COST * weight
        track.consistent_steps, track.dx, track.dy = track.consistent_steps * kept, track.dx * kept, track.dy * kept
        track.inconsistent_steps += 1
    if alike > MIN_AREA_RATIO:
        pace = min(max(1 / (track.hits - 1), gap / VELOCITY_SECONDS), 1.0)
        track.vx += pace * (dx / gap - track.vx)
        track.vy += pace * (dy / gap - track.vy)


@inlined
def advance(track: Track, blob: Blob, time: float) -> None:
    gap, size = time - track.seen, math.sqrt(blob.area)
    track.hits += 1
    if gap > 0:
        _follow_course(track, blob, gap)
    blend = min(max(1 / track.hits, gap / FEATURE_SECONDS), 1.0)
    track.edge_contrast += blend * (blob.edge_contrast - track.edge_contrast)
    track.opacity += blend * (blob.opacity - track.opacity)
    track.neighbour_match += blend * (blob.neighbour_match - track.neighbour_match)
    # Something that creeps along without a stumble makes its own unrest, which says nothing against it.
    if blob.dynamics < track.dynamics or track.hits < 3 or track.inconsistent_steps > 0.1 * track.hits:
        track.dynamics += blend * (blob.dynamics - track.dynamics)
    track.strength += blend * (blob.strength - track.strength)
    height = blob.bottom - blob.top
    looms = abs(height - track.shifted_height) > max(LOOM, LOOM_SHARE * height)
    if looms or _length(blob.x - track.shifted_x, blob.y - track.shifted_y) > max(SMALL_MOVE, SMALL_MOVE_SIZES * size):
        track.shifted, track.shifted_x, track.shifted_y, track.shifted_height = time, blob.x, blob.y, height
        track.small_moves += 1
        if _length(blob.x - track.born_x, blob.y - track.born_y) > ARRIVAL * size or height > 1.5 * track.born_height:
            track.arrived = 1
    track.blob, track.seen = blob, time


@inlined
def note_move(track: Track, radius: float, time: float) -> None:
    if _length(track.blob.x - track.moved_x, track.blob.y - track.moved_y) > radius:
        track.moved, track.moved_x, track.moved_y = time, track.blob.x, track.blob.y


@inlined
def falls(track: Track) -> bool:
    """Whether it is a speck on its way down."""
    return bool(track.blob.area < FLAKE and track.vy > max(0.7 * abs(track.vx), math.sqrt(track.blob.area)))


@inlined
def travel(track: Track) -> float:
    return _length(track.dx, track.dy)
