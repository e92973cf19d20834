"""Blob geometry: the area, bounding box and centroid of each connected component."""

import math
from typing import Any, TypeAlias

import numpy as np

from stillwatch.detection.segmentation.components import LABEL, ROW, START, STOP, Runs
from stillwatch.simd.jit import inlined, kernel

BLOB = np.dtype([(name, np.float64) for name in ("area", "left", "top", "right", "bottom", "x", "y")])
Blob: TypeAlias = Any
Blobs: TypeAlias = Any
Rectangle = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""


@kernel(allocates=False)
def measure_blobs(runs: Runs, blobs: Blobs) -> None:
    for n in range(len(blobs)):
        blobs[n].area = blobs[n].x = blobs[n].y = blobs[n].right = 0.0
    for n in range(len(runs)):
        y, start, stop, blob = runs[n, ROW], runs[n, START], runs[n, STOP], blobs[runs[n, LABEL]]
        if not blob.area:
            blob.left, blob.top = start, y
        blob.area += stop - start
        blob.left, blob.right, blob.bottom = min(blob.left, start), max(blob.right, stop), y + 1
        blob.x += (stop - start) * (start + stop) / 2
        blob.y += (stop - start) * (y + 0.5)
    for n in range(len(blobs)):
        blobs[n].x /= blobs[n].area
        blobs[n].y /= blobs[n].area


@inlined
def size_of(blob: Blob) -> float:
    """The square root of its area: the unit in which its movements are measured."""
    return math.sqrt(blob.area)


@inlined
def area_ratio(one: float, other: float) -> float:
    return min(one, other) / max(one, other)


@inlined
def box_of(blob: Blob) -> Rectangle:
    return blob.left, blob.top, blob.right, blob.bottom


@inlined
def box_area(box: Rectangle) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


@inlined
def overlap(one: Rectangle, other: Rectangle) -> tuple[float, float]:
    """The width and height of the intersection. A negative one is a gap."""
    return min(one[2], other[2]) - max(one[0], other[0]), min(one[3], other[3]) - max(one[1], other[1])


@inlined
def share_inside(inner: Rectangle, outer: Rectangle) -> float:
    across, down = overlap(inner, outer)
    return max(across, 0.0) * max(down, 0.0) / box_area(inner)


@inlined
def join(blob: Blob, part: Blob) -> None:
    area = blob.area + part.area
    blob.x, blob.y = (blob.x * blob.area + part.x * part.area) / area, (blob.y * blob.area + part.y * part.area) / area
    blob.left, blob.top = min(blob.left, part.left), min(blob.top, part.top)
    blob.right, blob.bottom = max(blob.right, part.right), max(blob.bottom, part.bottom)
    blob.area = area
