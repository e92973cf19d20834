"""Appearance features: what tells an object's pixels from those of a ghost, a shadow, a branch or an insect.

All are ratios, so that they are the same in a picture of any brightness or contrast.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from stillwatch.detection.buffers import Colour, Floats, absolute, clamp, distance
from stillwatch.detection.segmentation.activity import has_changed
from stillwatch.detection.segmentation.components import FOREGROUND
from stillwatch.simd.jit import inlined
from stillwatch.simd.planes import columns, read, read_colour, total
from stillwatch.simd.vectors import WIDTH, Flags, Vector, any_of, filled, maximum, minimum, square_root, where

APPEARANCE = np.dtype(
    [
        (name, np.float64)
        for name in (
            "edge_contrast",  # from -1 to 1: its outline is in the background (a ghost) or in the picture (an object)
            "sharpness",  # how much of its difference from the background is reached right at its outline
            "opacity",  # the share of it that cannot be the background under other light
            "texture_match",  # the correlation of its gradients with the background's
            "texture_kept",  # the share of the background's gradients that is left in it, once its gain is allowed for
            "residual",  # what other light cannot explain, over its difference from the background
            "texture_gain",  # the log of how much stronger its gradients are than the background's
            "neighbour_match",  # the share of it that looks like the background a little way off
            "contrast",  # the log of its difference from the background, over the picture's contrast
            "polarity",  # from -1, all darker than the background, to 1, all brighter
            "strength",  # the mean of its foreground scores
            "dynamics",  # the mean of the background's dynamics under it
            "activity",  # the mean of the activity map under it
            "past_activity",  # the same, some seconds ago
            "change",  # its difference from a moment ago, over its difference from the background
            "changed",  # the share of it that differs from a moment ago by more than noise
        )
    ]
)
SUMS = np.dtype(
    [(name, np.float64) for name in ("pixels", "outline", "edge_now", "edge_then", "edge_difference")]
    + [
        (name, np.float64)
        for name in (
            "now_now",
            "now_then",
            "then_then",
            "kept",
            "keepable",
            "residual",
            "opaque",
            "matched",
            "difference",
        )
    ]
    + [
        (name, np.float64)
        for name in ("brighter", "scores", "dynamics", "activity", "past_activity", "change", "changed")
    ]
)
Appearance: TypeAlias = Any
Sums: TypeAlias = Any

DEEPEST_SHADOW, BRIGHTEST_POOL = 0.4, 4.0  # gains
MATCH_RESIDUAL = 0.1  # a colour nearby is a match if it leaves no more than this share of the distance unexplained
_COMPASS = np.array([(-3, 0), (3, 0), (0, -3), (0, 3), (-2, -2), (-2, 2), (2, -2), (2, 2)])
_SWAYS = np.concatenate([_COMPASS, 2 * _COMPASS])  # where a leaf may have come from, as (down, right)


class Images(NamedTuple):
    """What the features are measured on."""

    picture: Floats
    """Stabilised, and compensated for illumination."""
    background: Floats
    scores: Floats
    dynamics: Floats
    activity: Floats
    past_activity: Floats
    earlier: Floats
    """The picture's luma a moment ago."""
    black: float
    contrast: float


@inlined
def _apart(one: Floats, at: int, other: Floats, other_at: int, size: int) -> Vector:
    return square_root(distance(read_colour(one, at, size), read_colour(other, other_at, size)))


@inlined
def _add_outline(sums: Sums, images: Images, at: int, inside: Flags) -> None:
    picture, background, size, stride = images.picture, images.background, images.scores.size, images.scores.shape[1]
    length = now = then = difference = filled(0.0)
    for step in (-stride, stride, -1, 1):
        rim = inside & (read(images.scores, at + step) <= FOREGROUND)
        if any_of(rim):
            inner, outer = at - step, at + 2 * step
            length += where(rim, 1.0, 0.0)
            now += where(rim, _apart(picture, inner, picture, outer, size), 0.0)
            then += where(rim, _apart(background, inner, background, outer, size), 0.0)
            difference += where(rim, _apart(picture, inner, background, inner, size), 0.0)
            difference -= where(rim, _apart(picture, outer, background, outer, size), 0.0)
    sums.outline += total(length)
    sums.edge_now += total(now)
    sums.edge_then += total(then)
    sums.edge_difference += total(difference)


@inlined
def _surroundings(plane: Floats, at: int, stride: int) -> tuple[Vector, Vector, Vector]:
    """The mean of the four neighbours, and the gradients across and down."""
    left, right = read(plane, at - 1), read(plane, at + 1)
    above, below = read(plane, at - stride), read(plane, at + stride)
    return 0.25 * (left + right + above + below), right - left, below - above


@inlined
def _nearest_nearby(sample: Colour, background: Floats, at: int) -> Vector:
    _, height, stride = background.shape
    nearest = filled(1e9)
    for n in range(len(_SWAYS)):
        place = at + _SWAYS[n, 0] * stride + _SWAYS[n, 1]
        nearest = minimum(nearest, distance(sample, read_colour(background, place, height * stride)))
    return nearest


@inlined
def _add_interior(sums: Sums, images: Images, at: int, inside: Flags) -> None:
    picture, background, size, stride = images.picture, images.background, images.scores.size, images.scores.shape[1]
    sample, usual, use = read_colour(picture, at, size), read_colour(background, at, size), where(inside, 1.0, 0.0)
    slack, apart = read(picture, 3 * size + at), distance(sample, usual)
    variance = read(background, 3 * size + at) + slack
    now, now_x, now_y = _surroundings(picture, at, stride)
    then, then_x, then_y = _surroundings(background, at, stride)
    gain = clamp((now - images.black) / maximum(then - images.black, 1.0), DEEPEST_SHADOW, BRIGHTEST_POOL)
    relit = images.black + (usual[0] - images.black) * gain, usual[1] * gain, usual[2] * gain
    matched = _nearest_nearby(sample, background, at) < variance + MATCH_RESIDUAL * apart
    change = sample[0] - read(images.earlier, at)
    sums.pixels += total(use)
    sums.now_now += total(use * (now_x * now_x + now_y * now_y))
    sums.now_then += total(use * (now_x * then_x + now_y * then_y))
    sums.then_then += total(use * (then_x * then_x + then_y * then_y))
    sums.kept += total(use * gain * (now_x * then_x + now_y * then_y))
    sums.keepable += total(use * gain * gain * (then_x * then_x + then_y * then_y))
    sums.residual += total(use * square_root(distance(sample, relit)))
    sums.opaque += total(where(distance(sample, relit) > variance, use, 0.0))
    sums.matched += total(where(matched, use, 0.0))
    sums.difference += total(use * square_root(apart))
    sums.brighter += total(use * (sample[0] - usual[0]))
    sums.scores += total(use * read(images.scores, at))
    sums.dynamics += total(use * read(images.dynamics, at))
    sums.activity += total(use * read(images.activity, at))
    sums.past_activity += total(use * read(images.past_activity, at))
    sums.change += total(use * absolute(change))
    sums.changed += total(where(has_changed(change, slack), use, 0.0))


@inlined
def add_run(sums: Sums, images: Images, y: int, start: int, stop: int) -> None:
    height, stride = images.scores.shape
    for x in range(start, stop, WIDTH):
        place = columns(x)
        _add_interior(sums, images, y * stride + x, place < stop)
        if 2 <= y < height - 2:
            _add_outline(sums, images, y * stride + x, (place < stop) & (place >= 2.0) & (place < stride - 2))


@inlined
def blend_appearance(look: Appearance, sums: Sums, contrast: float, share: float) -> None:
    """Move the running features this share of the way to those of the pixels summed."""
    pixels, outline, difference = sums.pixels, sums.outline + 1.0, sums.difference + 1e-3
    faint_edge, faint_texture = 0.1 * contrast * outline, (0.05 * contrast) ** 2 * pixels
    now_now, then_then = sums.now_now + faint_texture, sums.then_then + faint_texture
    edge_contrast = (sums.edge_now - sums.edge_then) / (sums.edge_now + sums.edge_then + faint_edge)
    look.edge_contrast += share * (edge_contrast - look.edge_contrast)
    look.sharpness += share * (sums.edge_difference / outline * pixels / difference - look.sharpness)
    look.opacity += share * (sums.opaque / pixels - look.opacity)
    look.texture_match += share * (sums.now_then / math.sqrt(now_now * then_then) - look.texture_match)
    kept = min(max(sums.kept / (sums.keepable + 0.2 * faint_texture), -0.3), 1.0)
    look.texture_kept += share * (kept - look.texture_kept)
    look.residual += share * (min(sums.residual / difference, 1.0) - look.residual)
    look.texture_gain += share * (0.5 * math.log(now_now / then_then) - look.texture_gain)
    look.neighbour_match += share * (sums.matched / pixels - look.neighbour_match)
    look.contrast += share * (math.log(difference / pixels / contrast) - look.contrast)
    look.polarity += share * (sums.brighter / difference - look.polarity)
    look.strength += share * (sums.scores / pixels - look.strength)
    look.dynamics += share * (sums.dynamics / pixels - look.dynamics)
    look.activity += share * (sums.activity / pixels - look.activity)
    look.past_activity += share * (sums.past_activity / pixels - look.past_activity)
    look.change += share * (min(sums.change / difference, 1.5) - look.change)
    look.changed += share * (sums.changed / pixels - look.changed)
