"""Finds how far the camera has moved, by following landmarks in the background, and moves the picture back."""

import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u64
from numpy.typing import NDArray

from stillwatch.detection.canvas import Floats, canvas, read, total
from stillwatch.jit import inlined, kernel
from stillwatch.models.vectors import WIDTH, filled, maximum, square_root

Corners = NDArray[np.int64]

ACROSS, DOWN = 8, 4
LANDMARKS = ACROSS * DOWN  # the last axis of every array here, so that one vector step serves many landmarks
SIDE = 8
REACH = 8  # the largest shift that is followed, in pixels
LEAST_SHIFT = 0.2
NOISE = f32(SIDE * SIDE * 1.0)  # keeps a blank patch from correlating with anything


class Steadier:
    def __init__(self, shape: tuple[int, int]) -> None:
        self.shift = 0.0, 0.0
        """Where the background now lies in the frame, as (down, right)."""
        self.likeness = 1.0
        """How well the landmarks were found, from 0 to 1. Correlation ignores light, so this is about structure."""
        self.detail = 0.0
        """The share of the landmarks that stand clear of the noise."""
        self._corners = np.zeros((2, LANDMARKS), np.int64)
        self._templates = np.zeros((SIDE, SIDE, LANDMARKS), f32)
        self._work = np.zeros(((SIDE + 2) ** 2 + 3, LANDMARKS), f32)
        self._steadied = canvas(3, *shape)
        self._usual = 0.0

    def choose_landmarks(self, backdrop: Floats) -> None:
        if min(backdrop.shape[1:]) >= 2 * (REACH + SIDE):
            self.detail = _choose(backdrop, self._corners, self._templates)

    def steady(self, planes: Floats) -> Floats:
        """The planes as they would be without the shake, valid until the next call."""
        if not self.detail:
            self.shift, self.likeness = (0.0, 0.0), 1.0
            return planes
        down, right, self.likeness = _locate(planes, self._corners, self._templates, self._work, self._usual)
        self._usual += (self.likeness - self._usual) * 0.05
        self.shift = down, right
        if not (down or right):
            return planes
        _move(planes, down, right, self._steadied)
        return self._steadied


@inlined
def _cornerness(backdrop: Floats, top: int, left: int) -> float:
    """Detail in the patch's weaker direction, over how much its pixels vary by themselves."""
    across = down = both = variance = f32(0)
    luma = backdrop[0]
    for y in range(top, top + SIDE - 1, 2):
        for x in range(left, left + SIDE - 1):
            here = luma[u64(y), u64(x)]
            dx, dy = luma[u64(y), u64(x + 1)] - here, luma[u64(y + 1), u64(x)] - here
            across, down, both = across + dx * dx, down + dy * dy, both + dx * dy
            variance += backdrop[3, u64(y), u64(x)]
    weaker = (across * down - both * both) / (across + down + f32(1))
    return float((weaker + f32(0.05) * (across + down)) / variance)


@kernel
def _choose(backdrop: Floats, corners: Corners, templates: Floats) -> float:
    """Take the best patch of each tile. Templates have zero mean, and lengths that sum to one."""
    margin = REACH + 1
    height, width = backdrop.shape[1] - 2 * margin - SIDE, backdrop.shape[2] - 2 * margin - SIDE
    weights = 0.0
    for n in range(LANDMARKS):
        row, column = divmod(n, ACROSS)
        best, top, left = -1.0, margin, margin
        for y in range(margin + row * height // DOWN, margin + (row + 1) * height // DOWN + 1, 5):
            for x in range(margin + column * width // ACROSS, margin + (column + 1) * width // ACROSS + 1, 5):
                quality = _cornerness(backdrop, y, x)
                if quality > best:
                    best, top, left = quality, y, x
        corners[0, n], corners[1, n] = top, left
        mean = square = 0.0
        for y in range(SIDE):
            for x in range(SIDE):
                mean += backdrop[0, top + y, left + x] / SIDE**2
                square += backdrop[0, top + y, left + x] ** 2
        weight = best**2 / (best**2 + 1)
        weights += weight
        scale = weight / np.sqrt(max(square - mean * mean * SIDE**2, 0.0) + NOISE)
        for y in range(SIDE):
            for x in range(SIDE):
                templates[y, x, n] = (backdrop[0, top + y, left + x] - mean) * scale
    flat = templates.reshape(-1)
    for i in range(len(flat)):
        flat[i] /= weights + 1e-6
    return weights / LANDMARKS if weights > 1 else 0.0


@kernel
def _correlate(
    planes: Floats, corners: Corners, templates: Floats, work: Floats, down: int, right: int, scores: Floats
) -> None:
    """Fill the 3x3 `scores` with the landmarks' mean correlation at this shift and the eight around it."""
    span = SIDE + 2
    for n in range(LANDMARKS):
        top, left = corners[0, n] + down - 1, corners[1, n] + right - 1
        for y in range(span):
            for x in range(span):
                work[y * span + x, n] = planes[0, u64(top + y), u64(left + x)]
    for dy in range(3):
        for dx in range(3):
            score = filled(0)
            for n in range(0, LANDMARKS, WIDTH):
                sum_ = square = product = filled(0)
                for y in range(SIDE):
                    for x in range(SIDE):
                        value = read(work, ((y + dy) * span + x + dx) * LANDMARKS + n)
                        sum_, square = sum_ + value, square + value * value
                        product += value * read(templates, (y * SIDE + x) * LANDMARKS + n)
                score += product / square_root(maximum(square - sum_ * sum_ / SIDE**2, 0) + NOISE)
            scores[dy, dx] = total(score)


@inlined
def _summit(before: float, middle: float, after: float) -> float:
    """Where the parabola through three scores peaks."""
    return min(max((after - before) / max(4 * middle - 2 * (before + after), 1e-4), -0.5), 0.5)


@kernel
def _climb(
    planes: Floats, corners: Corners, templates: Floats, work: Floats, down: int, right: int
) -> tuple[float, float, float]:
    scores = np.empty((3, 3), f32)
    for _ in range(REACH):
        _correlate(planes, corners, templates, work, down, right, scores)
        dy, dx = divmod(np.argmax(scores), 3)
        if scores[dy, dx] <= scores[1, 1] or max(abs(down + dy - 1), abs(right + dx - 1)) > REACH:
            break
        down, right = down + dy - 1, right + dx - 1
    return (
        down + _summit(scores[0, 1], scores[1, 1], scores[2, 1]),
        right + _summit(scores[1, 0], scores[1, 1], scores[1, 2]),
        float(scores[1, 1]),
    )


@kernel
def _locate(
    planes: Floats, corners: Corners, templates: Floats, work: Floats, usual: float
) -> tuple[float, float, float]:
    down, right, likeness = _climb(planes, corners, templates, work, 0, 0)
    if likeness < 0.7 * usual:  # a jolt, perhaps, past the nearest summit
        for start_down, start_right in ((-4, 0), (4, 0), (0, -4), (0, 4), (-4, -4), (-4, 4), (4, -4), (4, 4)):
            found = _climb(planes, corners, templates, work, start_down, start_right)
            if found[2] > likeness:
                down, right, likeness = found
    if likeness < 0.4 or max(abs(down), abs(right)) < LEAST_SHIFT:
        return 0.0, 0.0, likeness
    return down, right, likeness


@kernel
def _move(planes: Floats, down: float, right: float, moved: Floats) -> None:
    """Bilinear resampling. What has left the frame repeats the frame's edge."""
    _, height, width = planes.shape
    rows, columns = int(np.floor(down)), int(np.floor(right))
    lower, further = f32(down - rows), f32(right - columns)
    first, last = max(0, -columns), min(width, width - 1 - columns)
    for c in range(3):
        for y in range(height):
            above, below = (
                planes[c, min(max(y + rows, 0), height - 1)],
                planes[c, min(max(y + rows + 1, 0), height - 1)],
            )
            row = moved[c, y]
            for i in range(last - first):
                x, beside = u64(i + first + columns), u64(i + first + columns + 1)
                near = above[x] + (below[x] - above[x]) * lower
                far = above[beside] + (below[beside] - above[beside]) * lower
                row[u64(i + first)] = near + (far - near) * further
            row[:first] = row[first]
            row[last:] = row[last - 1]
