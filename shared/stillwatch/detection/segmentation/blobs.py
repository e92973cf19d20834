"""Blob features: position, and the measures that tell an object from a ghost, a shadow or a branch."""

from typing import Any, TypeAlias

import numpy as np

from stillwatch.detection.buffers import Colour, Floats, clamp, distance, scaled
from stillwatch.detection.illumination.cells import DARK
from stillwatch.detection.segmentation.background import Background
from stillwatch.detection.segmentation.components import FOREGROUND, LABEL, ROW, START, STOP, Runs
from stillwatch.simd.jit import inlined, kernel
from stillwatch.simd.planes import columns, read, read_colour, total
from stillwatch.simd.vectors import WIDTH, Flags, Vector, any_of, filled, minimum, square_root, where

FEATURES = (
    "edge_contrast",  # from -1 to 1: its outline is in the background (a ghost) or in the picture (an object)
    "opacity",  # the share of it that cannot be the background under other light
    "neighbour_match",  # the share of it that looks like the background a little way off
    "dynamics",  # the mean of its pixels' dynamics
    "strength",  # the mean of its pixels' foreground scores
)
BLOB = np.dtype(
    [(name, np.float64) for name in ("area", "left", "top", "right", "bottom", "x", "y", "outline", *FEATURES)]
)
Blob: TypeAlias = Any
Blobs: TypeAlias = Any

DEEPEST_SHADOW, BRIGHTEST_POOL = 0.4, 4.0  # gains
MATCH_RESIDUAL = 0.1  # a colour nearby is a match if it leaves no more than this share of the distance unexplained
FAINT_OUTLINE = 30.0  # contrast, times the blob's size, that says nothing either way
_COMPASS = np.array([(-3, 0), (3, 0), (0, -3), (0, 3), (-2, -2), (-2, 2), (2, -2), (2, 2)])
_SWAYS = np.concatenate([_COMPASS, 2 * _COMPASS])  # where a leaf may have come from, as (down, right)


@inlined
def _step(planes: Floats, inner: int, outer: int, size: int) -> Vector:
    return square_root(distance(read_colour(planes, inner, size), read_colour(planes, outer, size)))


@inlined
def _outline(scores: Floats, compensated: Floats, image: Floats, at: int, inside: Flags) -> tuple[Vector, Vector]:
    """The contrast across the blob's rim, in the picture and in the background."""
    size, stride = scores.size, scores.shape[1]
    now = then = filled(0.0)
    for step in (-stride, stride, -1, 1):
        rim = inside & (read(scores, at + step) <= FOREGROUND)
        if any_of(rim):
            now += where(rim, _step(compensated, at - step, at + 2 * step, size), 0.0)
            then += where(rim, _step(image, at - step, at + 2 * step, size), 0.0)
    return now, then


@inlined
def _around(plane: Floats, at: int, stride: int) -> Vector:
    return read(plane, at - 1) + read(plane, at + 1) + read(plane, at - stride) + read(plane, at + stride) + 4 * DARK


@inlined
def _compensated_distance(sample: Colour, compensated: Floats, image: Floats, at: int) -> Vector:
    """How far a pixel is from its background under the light that its neighbours have."""
    _, height, stride = compensated.shape
    gain = clamp(_around(compensated, at, stride) / _around(image, at, stride), DEEPEST_SHADOW, BRIGHTEST_POOL)
    return distance(sample, scaled(read_colour(image, at, height * stride), gain))


@inlined
def _swayed_distance(sample: Colour, image: Floats, at: int) -> Vector:
    _, height, stride = image.shape
    nearest = filled(1e9)
    for n in range(len(_SWAYS)):
        place = at + _SWAYS[n, 0] * stride + _SWAYS[n, 1]
        nearest = minimum(nearest, distance(sample, read_colour(image, place, height * stride)))
    return nearest


@inlined
def _add_features(
    blob: Blob, scores: Floats, compensated: Floats, image: Floats, dynamics: Floats, run: tuple[int, ...]
) -> None:
    y, start, stop = run
    height, stride = scores.shape
    size = scores.size
    now = then = opaque = matched = dynamic = strength = filled(0.0)
    for x in range(start, stop, WIDTH):
        at, place = y * stride + x, columns(x)
        inside, sample = place < stop, read_colour(compensated, at, size)
        variance = read(image, 3 * size + at) + read(compensated, 3 * size + at)
        if 2 <= y < height - 2:
            edges = _outline(scores, compensated, image, at, inside & (place >= 2.0) & (place < stride - 2))
            now, then = now + edges[0], then + edges[1]
        opaque += where(inside & (_compensated_distance(sample, compensated, image, at) > variance), 1.0, 0.0)
        match = variance + MATCH_RESIDUAL * distance(sample, read_colour(image, at, size))
        matched += where(inside & (_swayed_distance(sample, image, at) < match), 1.0, 0.0)
        dynamic += where(inside, read(dynamics, at), 0.0)
        strength += where(inside, read(scores, at), 0.0)
    blob.edge_contrast += total(now - then)
    blob.outline += total(now + then)
    blob.opacity += total(opaque)
    blob.neighbour_match += total(matched)
    blob.dynamics += total(dynamic)
    blob.strength += total(strength)


def measure(runs: Runs, count: int, scores: Floats, compensated: Floats, background: Background) -> Blobs:
    blobs = np.zeros(count, BLOB)
    _measure(runs, scores, compensated, background.image, background.dynamics, blobs)
    return blobs


@kernel(allocates=False)
def _measure(runs: Runs, scores: Floats, compensated: Floats, image: Floats, dynamics: Floats, blobs: Blobs) -> None:
    for n in range(len(runs)):
        y, start, stop, blob = runs[n, ROW], runs[n, START], runs[n, STOP], blobs[runs[n, LABEL]]
        if not blob.area:
            blob.left, blob.top = start, y
        blob.area += stop - start
        blob.left, blob.right, blob.bottom = min(blob.left, start), max(blob.right, stop), y + 1
        blob.x += (stop - start) * (start + stop) / 2
        blob.y += (stop - start) * (y + 0.5)
        _add_features(blob, scores, compensated, image, dynamics, (y, start, stop))
    for n in range(len(blobs)):
        blob = blobs[n]
        blob.x /= blob.area
        blob.y /= blob.area
        blob.opacity /= blob.area
        blob.neighbour_match /= blob.area
        blob.dynamics /= blob.area
        blob.strength /= blob.area
        blob.edge_contrast /= blob.outline + FAINT_OUTLINE * np.sqrt(blob.area)
