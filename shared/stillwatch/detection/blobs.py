"""Measures each blob: where it is, and the signs that tell an object from a ghost, a shadow or a branch."""

from typing import Any, TypeAlias

import numpy as np

from stillwatch.detection.background import Background
from stillwatch.detection.canvas import Colour, Floats, clamp, columns, distance, read, read_colour, scaled, total
from stillwatch.detection.light_cells import DARK
from stillwatch.detection.runs import FOREGROUND, OWNER, ROW, START, STOP, Runs
from stillwatch.simd.jit import inlined, kernel
from stillwatch.simd.vectors import WIDTH, Flags, Vector, any_of, filled, minimum, square_root, where

SIGNS = (
    "novelty",  # from -1 to 1: its outline is in the background (a ghost) or in the picture (an object)
    "opacity",  # the share of it that cannot be the background under other light
    "familiarity",  # the share of it that looks like the background a little way off
    "unrest",  # the mean of its pixels'
    "strength",  # and of their evidence
)
BLOB = np.dtype(
    [(name, np.float64) for name in ("area", "left", "top", "right", "bottom", "x", "y", "outline", *SIGNS)]
)
Blob: TypeAlias = Any
Blobs: TypeAlias = Any

DEEPEST_SHADOW, BRIGHTEST_POOL = 0.4, 4.0  # gains
FAMILIAR = 0.1  # a colour nearby is a match if it leaves no more than this share of the distance unexplained
FAINT_OUTLINE = 30.0  # contrast, times the blob's size, that says nothing either way
_COMPASS = np.array([(-3, 0), (3, 0), (0, -3), (0, 3), (-2, -2), (-2, 2), (2, -2), (2, 2)])
_SWAYS = np.concatenate([_COMPASS, 2 * _COMPASS])  # where a leaf may have come from, as (down, right)


@inlined
def _step(planes: Floats, inner: int, outer: int, size: int) -> Vector:
    return square_root(distance(read_colour(planes, inner, size), read_colour(planes, outer, size)))


@inlined
def _outline(evidence: Floats, relit: Floats, backdrop: Floats, at: int, inside: Flags) -> tuple[Vector, Vector]:
    """The contrast across the blob's rim, in the picture and in the background."""
    size, stride = evidence.size, evidence.shape[1]
    now = then = filled(0.0)
    for step in (-stride, stride, -1, 1):
        rim = inside & (read(evidence, at + step) <= FOREGROUND)
        if any_of(rim):
            now += where(rim, _step(relit, at - step, at + 2 * step, size), 0.0)
            then += where(rim, _step(backdrop, at - step, at + 2 * step, size), 0.0)
    return now, then


@inlined
def _around(plane: Floats, at: int, stride: int) -> Vector:
    return read(plane, at - 1) + read(plane, at + 1) + read(plane, at - stride) + read(plane, at + stride) + 4 * DARK


@inlined
def _relit_distance(sample: Colour, relit: Floats, backdrop: Floats, at: int) -> Vector:
    """How far a pixel is from its background under the light that its neighbours have."""
    _, height, stride = relit.shape
    gain = clamp(_around(relit, at, stride) / _around(backdrop, at, stride), DEEPEST_SHADOW, BRIGHTEST_POOL)
    return distance(sample, scaled(read_colour(backdrop, at, height * stride), gain))


@inlined
def _swayed_distance(sample: Colour, backdrop: Floats, at: int) -> Vector:
    _, height, stride = backdrop.shape
    nearest = filled(1e9)
    for n in range(len(_SWAYS)):
        place = at + _SWAYS[n, 0] * stride + _SWAYS[n, 1]
        nearest = minimum(nearest, distance(sample, read_colour(backdrop, place, height * stride)))
    return nearest


@inlined
def _add_signs(
    blob: Blob, evidence: Floats, relit: Floats, backdrop: Floats, unrest: Floats, run: tuple[int, ...]
) -> None:
    y, start, stop = run
    height, stride = evidence.shape
    size = evidence.size
    now = then = opaque = familiar = restless = strength = filled(0.0)
    for x in range(start, stop, WIDTH):
        at, place = y * stride + x, columns(x)
        inside, sample = place < stop, read_colour(relit, at, size)
        variance = read(backdrop, 3 * size + at) + read(relit, 3 * size + at)
        if 2 <= y < height - 2:
            edges = _outline(evidence, relit, backdrop, at, inside & (place >= 2.0) & (place < stride - 2))
            now, then = now + edges[0], then + edges[1]
        opaque += where(inside & (_relit_distance(sample, relit, backdrop, at) > variance), 1.0, 0.0)
        match = variance + FAMILIAR * distance(sample, read_colour(backdrop, at, size))
        familiar += where(inside & (_swayed_distance(sample, backdrop, at) < match), 1.0, 0.0)
        restless += where(inside, read(unrest, at), 0.0)
        strength += where(inside, read(evidence, at), 0.0)
    blob.novelty += total(now - then)
    blob.outline += total(now + then)
    blob.opacity += total(opaque)
    blob.familiarity += total(familiar)
    blob.unrest += total(restless)
    blob.strength += total(strength)


def measure(runs: Runs, count: int, evidence: Floats, relit: Floats, background: Background) -> Blobs:
    blobs = np.zeros(count, BLOB)
    _measure(runs, evidence, relit, background.backdrop, background.unrest, blobs)
    return blobs


@kernel(allocates=False)
def _measure(runs: Runs, evidence: Floats, relit: Floats, backdrop: Floats, unrest: Floats, blobs: Blobs) -> None:
    for n in range(len(runs)):
        y, start, stop, blob = runs[n, ROW], runs[n, START], runs[n, STOP], blobs[runs[n, OWNER]]
        if not blob.area:
            blob.left, blob.top = start, y
        blob.area += stop - start
        blob.left, blob.right, blob.bottom = min(blob.left, start), max(blob.right, stop), y + 1
        blob.x += (stop - start) * (start + stop) / 2
        blob.y += (stop - start) * (y + 0.5)
        _add_signs(blob, evidence, relit, backdrop, unrest, (y, start, stop))
    for n in range(len(blobs)):
        blob = blobs[n]
        blob.x /= blob.area
        blob.y /= blob.area
        blob.opacity /= blob.area
        blob.familiarity /= blob.area
        blob.unrest /= blob.area
        blob.strength /= blob.area
        blob.novelty /= blob.outline + FAINT_OUTLINE * np.sqrt(blob.area)
