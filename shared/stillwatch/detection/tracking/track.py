"""One track: a constant-velocity model, and running statistics of how it has moved.

Its box follows every frame. Its statistics advance in steps of about a tenth of a second, so that they do not depend
on the frame rate.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from stillwatch.detection.segmentation.appearance import APPEARANCE
from stillwatch.detection.segmentation.blobs import BLOB, Blob, Rectangle, area_ratio, size_of
from stillwatch.detection.tracking.features import FEATURES
from stillwatch.simd.jit import inlined


def _fields(kind: Any, *names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names]


TRACK = np.dtype(
    _fields(np.int64, "number", "update")
    + _fields(np.int64, "match", "parts")  # its blob in this frame, and how many were joined in it: 0 if it is shared
    + _fields(BLOB, "blob", "first", "stepped_blob", "shifted_blob")  # as it was at each of the next four times
    + _fields(np.float64, "seen", "born", "stepped", "shifted")  # `shifted` is its latest small move
    + _fields(np.float64, "ranged", "min_x", "min_y", "max_x", "max_y")  # when it last went somewhere new, and where
    + _fields(np.float64, "vx", "vy", "width", "height", "area")  # smoothed
    + _fields(np.float64, "steps", "visible", "consistent_x", "consistent_y")
    + _fields(np.float64, "path", "net_x", "net_y", "translation", "jitter", "area_jitter")
    + _fields(np.float64, "deformation")  # the furthest that it has reached beyond its first box, in sizes
    + _fields(np.float64, "moving_run", "moving_time")  # seconds of unbroken change: the latest, and the longest
    + _fields(np.float64, "jump", "recent_area")  # the most area gained in one step, and the most before it stopped
    + _fields(np.float64, "elsewhere")  # the smoothed area of unestablished blobs that are not beside it
    + _fields(np.float64, "confidence", "peak")  # log odds, and their highest
    + _fields(np.float64, "peaked", "trusted")  # when it could first be confirmed; when it last seemed an object
    + _fields(np.float64, "occluded")  # when it was last seen apart from other tracks
    + _fields(np.int64, "parent")  # the number of the established track that it split from, or 0
    + _fields(np.float64, "parent_area")
    + _fields(np.int64, "arrived", "roamed")  # it has come from somewhere; it has gone too far to be swaying
    + _fields(np.int64, "at_border", "after_switch")  # it is partly out of view; it began with a switch of light
    + _fields(np.int64, "accompanied")  # it has been within an established track's height of that track
    + _fields(np.int64, "sudden")  # it took over most of the view in one step
    + _fields(np.int64, "unloaded", "swaying")  # something has split from it and moved off; it went nowhere for long
    + [("look", APPEARANCE), ("features", np.float32, len(FEATURES))],
    align=True,
)
Track: TypeAlias = Any
Tracks: TypeAlias = Any

STEP_SECONDS = 0.09
VELOCITY_SECONDS, FEATURE_SECONDS, SHAPE_SECONDS, PATH_SECONDS = 0.3, 0.5, 1.0, 4.0  # time constants of smoothing
MIN_AREA_RATIO = 0.28  # for one blob to follow another at a distance, or to say anything of its velocity
STEP_AREA_RATIO, STEP_ERROR = 0.55, 0.25  # the least ratio of areas, and the most error in sizes, of a consistent step
INCONSISTENCY_COST = 0.3  # the share of its consistent progress that any other step costs
SMALL_MOVE, SMALL_MOVE_SIZES = 1.2, 0.1  # the least small move, in pixels and in sizes
LOOM, LOOM_SHARE = 3.0, 0.12  # the least change of height, in pixels and as a share, that is a small move too
NEW_PLACE, NEW_PLACE_SIZES = 2.5, 0.15  # how far beyond where it has been is somewhere new
MOVING = 0.25  # the share of its pixels that change while a thing is plainly moving
SWAY_SIZES = 3.0  # the widest range of something that sways on the spot
MIN_SWAY, MAX_SWAY = 16.0, 30.0  # the limits of that range, in pixels
JUMP_SECONDS, RECENT_SECONDS = 3.0, 4.0  # time constants with which a jump and a former area are forgotten
ARRIVAL, ARRIVAL_SIZES = 10.0, 0.5  # the consistent travel, in pixels and in sizes, that sets `arrived`


@inlined
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inlined
def begin(track: Track, blob: Blob, number: int, time: float) -> None:
    """Start a track in a record that is all zeros."""
    track.number = number
    track.blob = track.first = track.stepped_blob = track.shifted_blob = blob
    track.seen = track.born = track.stepped = track.shifted = track.ranged = track.trusted = track.occluded = time
    track.jump = blob.area
    track.min_x = track.max_x = blob.x
    track.min_y = track.max_y = blob.y
    track.width, track.height, track.area = blob.right - blob.left, blob.bottom - blob.top, blob.area


@inlined
def predicted_box(track: Track, time: float) -> Rectangle:
    blob, dx, dy = track.blob, track.vx * (time - track.seen), track.vy * (time - track.seen)
    return blob.left + dx, blob.top + dy, blob.right + dx, blob.bottom + dy


@inlined
def smoothing(track: Track, gap: float, seconds: float) -> float:
    """The weight of a new value: that of a plain mean at first, and then of an exponential one."""
    return float(min(max(1 / track.steps, gap / seconds), 1.0))


@inlined
def advance(track: Track, time: float) -> None:
    """Take a step, from where it was at the last one to its latest blob."""
    gap = time - track.stepped
    if gap > 0:
        _follow_course(track, gap)
        _note_moves(track, time)
    track.steps += 1
    track.stepped_blob, track.stepped = track.blob, time


@inlined
def _follow_course(track: Track, gap: float) -> None:
    """A consistent step is one that the velocity predicted, with the area kept. Flicker and chance matches make few."""
    blob, before = track.blob, track.stepped_blob
    dx, dy = blob.x - before.x, blob.y - before.y
    step, residual = length(dx, dy), length(dx - track.vx * gap, dy - track.vy * gap)
    alike, size = area_ratio(before.area, blob.area), size_of(blob)
    if residual < 0.5 + 0.3 * step + STEP_ERROR * size and alike > STEP_AREA_RATIO:
        track.consistent_x += dx
        track.consistent_y += dy
    else:
        track.consistent_x *= 1 - INCONSISTENCY_COST
        track.consistent_y *= 1 - INCONSISTENCY_COST
    track.jump = max(track.jump * math.exp(-gap / JUMP_SECONDS), (blob.area - before.area) * min(0.2 / gap, 1.0))
    kept = math.exp(-gap / PATH_SECONDS)
    track.path, track.net_x, track.net_y = track.path * kept + step, track.net_x * kept + dx, track.net_y * kept + dy
    share = smoothing(track, gap, SHAPE_SECONDS)
    track.jitter += share * (min(residual / (0.5 + 0.5 * step + 0.1 * size), 3.0) - track.jitter)
    track.area_jitter += share * (1 - alike - track.area_jitter)
    if alike > MIN_AREA_RATIO:
        share = smoothing(track, gap, VELOCITY_SECONDS)
        track.vx += share * (dx / gap - track.vx)
        track.vy += share * (dy / gap - track.vy)


@inlined
def _common_shift(one: float, other: float) -> float:
    """How far two opposite edges have both gone the same way. A blob that only grows or shrinks has none."""
    return max(min(one, other), min(-one, -other), 0.0)


@inlined
def _range_with(low: float, high: float, place: float, reach: float) -> tuple[float, float]:
    """Widened to hold the place, and cut to within reach of it, so that someone who paces keeps finding new places."""
    return max(min(low, place), place - reach), min(max(high, place), place + reach)


@inlined
def note_change(track: Track, changed: float, gap: float) -> None:
    """Take the share of its pixels that have just changed. A clock or a lamp changes for one step, and rests."""
    moving = min(changed / MOVING, 1.0)
    track.moving_run = (track.moving_run + min(gap, 0.25) * moving) * (1.0 if moving > 0.2 else 0.3)
    track.moving_time = max(track.moving_time, track.moving_run)


@inlined
def _note_moves(track: Track, time: float) -> None:
    blob, first, before, size = track.blob, track.first, track.shifted_blob, size_of(track.blob)
    across = _common_shift(blob.left - first.left, blob.right - first.right)
    down = _common_shift(blob.top - first.top, blob.bottom - first.bottom)
    track.translation = max(track.translation, length(across, down))
    outwards = max(first.left - blob.left, first.top - blob.top, blob.right - first.right, blob.bottom - first.bottom)
    track.deformation = max(track.deformation, outwards / size)
    height, travel = blob.bottom - blob.top, length(track.consistent_x, track.consistent_y)
    looms = abs(height - (before.bottom - before.top)) > max(LOOM, LOOM_SHARE * height)
    if looms or length(blob.x - before.x, blob.y - before.y) > max(SMALL_MOVE, SMALL_MOVE_SIZES * size):
        track.recent_area = max(track.recent_area * math.exp((track.shifted - time) / RECENT_SECONDS), track.area)
        track.shifted, track.shifted_blob = time, blob
        if travel > max(ARRIVAL, ARRIVAL_SIZES * size) or (
            height > 1.5 * (first.bottom - first.top) and track.moving_time > 1
        ):
            track.arrived = 1
    sway = min(max(SWAY_SIZES * size, MIN_SWAY), MAX_SWAY)
    track.roamed |= travel > sway
    beyond = max(track.min_x - blob.x, blob.x - track.max_x, track.min_y - blob.y, blob.y - track.max_y)
    if beyond > max(NEW_PLACE, NEW_PLACE_SIZES * size):
        track.ranged = time
        track.min_x, track.max_x = _range_with(track.min_x, track.max_x, blob.x, sway)
        track.min_y, track.max_y = _range_with(track.min_y, track.max_y, blob.y, sway)


@inlined
def follow_shape(track: Track, gap: float) -> None:
    blob, share = track.blob, smoothing(track, gap, SHAPE_SECONDS)
    track.width += share * (blob.right - blob.left - track.width)
    track.height += share * (blob.bottom - blob.top - track.height)
    track.area += share * (blob.area - track.area)
