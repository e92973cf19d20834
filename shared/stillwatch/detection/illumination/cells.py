"""Estimates a gain and a tint for each 8x8 cell, as the ratio of the picture to the background image.

Light multiplies what is there and varies smoothly, whereas an object replaces it. So a cell whose structure has
changed gets a low confidence, and takes its values from its neighbours.
"""

import math

import numpy as np

from stillwatch.detection.buffers import Bytes, Floats, absolute, aligned_zeros
from stillwatch.detection.downscale import CLIPPED, UNSEEN
from stillwatch.detection.levels import Levels
from stillwatch.detection.update_mask import Update
from stillwatch.simd.jit import inlined, kernel
from stillwatch.simd.planes import pair_sums, read, total, write
from stillwatch.simd.vectors import WIDTH, Vector, filled, maximum, minimum, where

CELL = 8
GAIN, TINT_U, TINT_V, CONFIDENCE = range(4)
DARK = 3.0  # added to both sides of a ratio, so that black has a gain of one
MISFIT = 0.04  # the share of its brightness by which a cell may differ from the scaled background, at half confidence
# The share by which a cell's gain may differ from the whole view's, at half confidence, is the sum of three terms.
MIN_TOLERANCE = 0.03
UNEVENNESS_TOLERANCE = 4.0  # times the unevenness of the light
TEXTURE_TOLERANCE = 0.5  # for a cell with clear texture, which shows that it is still the same surface
MAX_TOLERANCE = 0.8
PLAIN_WEIGHT = 0.4  # how much a plain cell, which may be an object, counts towards the unevenness
UNEVENNESS_DECAY = 3.0  # seconds
WEIGHT_DECAY = 0.4  # the factor by which a cell's weight falls with each cell of distance
NEIGHBOUR_WEIGHT = 0.1  # the confidence given to the neighbours' mean
GREYISH, COLOURFUL = 2.0, 12.0  # strengths of colour

_COUNT, _NOW, _THEN, _NOW_NOW, _NOW_THEN, _THEN_THEN, _U, _V, _VARIANCE = range(_SUMS := 9)


class IlluminationCells:
    def __init__(self, shape: tuple[int, int]) -> None:
        rows, self.across = shape[0] // CELL, shape[1] // CELL
        self.cells = aligned_zeros(4, rows, self.across)
        self.gain = 1.0
        """The light on the whole view."""
        self.unevenness = 0.0
        """The mean share by which the cells' gains have lately differed from the whole view's."""
        self.recolouring = 1.0
        """How many times more, or less, colourful the picture is than the background."""
        self._sums = aligned_zeros(_SUMS, max(CELL * self.cells.shape[2], shape[1]))
        self._cell_sums = aligned_zeros(_SUMS, WIDTH)
        self._texture = aligned_zeros(rows, self.across)
        self._along, self._blurred = aligned_zeros(*self.cells.shape), aligned_zeros(*self.cells.shape)
        self._weights = aligned_zeros(2 * max(rows, self.cells.shape[2]) + 1)
        self._weights[:] = np.maximum(
            WEIGHT_DECAY ** abs(np.arange(len(self._weights)) - len(self._weights) // 2), 1e-9
        )

    def measure(self, planes: Floats, image: Floats, update_mask: Bytes, levels: Levels, seconds: float) -> None:
        cells, texture = self.cells, self._texture
        _measure(planes, image, update_mask, self.gain, levels.pedestal, self._sums, self._cell_sums, cells, texture)
        self.unevenness = _distrust_outliers(cells, texture, self.unevenness * math.exp(-seconds / UNEVENNESS_DECAY))
        self.gain = _fill_in(self.cells, self.across, self._weights, self._along, self._blurred)
        self.recolouring = _recolouring(planes, image, self.gain)


@inlined
def _sum_columns(planes: Floats, image: Floats, update_mask: Bytes, glare: float, top: int, sums: Floats) -> None:
    """Sum down every other line of a row of cells."""
    stride, size, step = update_mask.shape[1], update_mask.size, sums.shape[1]
    for x in range(0, stride, WIDTH):
        count = nows = thens = now_now = now_then = then_then = us = vs = variance = filled(0.0)
        for at in range((top + 1) * stride + x, (top + CELL) * stride, 2 * stride):
            now, u, v, then = read(planes, at), read(planes, size + at), read(planes, 2 * size + at), read(image, at)
            use = where(
                (read(update_mask, at) < Update.SLOW.value) & (now > UNSEEN) & ((now < CLIPPED) | (then > CLIPPED)),
                1.0,
                0.0,
            )
            now, then = (where(now < CLIPPED, now, then * glare) + DARK) * use, (then + DARK) * use
            count, nows, thens = count + use, nows + now, thens + then
            now_now, now_then, then_then = now_now + now * now, now_then + now * then, then_then + then * then
            us += u * then - read(image, size + at) * now
            vs += v * then - read(image, 2 * size + at) * now
            variance += read(image, 3 * size + at) * use
        write(sums, _COUNT * step + x, count)
        write(sums, _NOW * step + x, nows)
        write(sums, _THEN * step + x, thens)
        write(sums, _NOW_NOW * step + x, now_now)
        write(sums, _NOW_THEN * step + x, now_then)
        write(sums, _THEN_THEN * step + x, then_then)
        write(sums, _U * step + x, us)
        write(sums, _V * step + x, vs)
        write(sums, _VARIANCE * step + x, variance)


@inlined
def _sum_fours(sums: Floats, at: int) -> Vector:
    first = pair_sums(read(sums, at), read(sums, at + WIDTH))
    return pair_sums(first, pair_sums(read(sums, at + 2 * WIDTH), read(sums, at + 3 * WIDTH)))


@inlined
def _fit(sums: Floats, cells: Floats, texture: Floats, at: int, pedestal: float) -> None:
    count, now, then = read(sums, _COUNT * WIDTH), read(sums, _NOW * WIDTH), read(sums, _THEN * WIDTH)
    now_now, now_then = read(sums, _NOW_NOW * WIDTH), read(sums, _NOW_THEN * WIDTH)
    gain = maximum((now + 1.0) / (then + 1.0), 0.02)
    residue = now_now - 2.0 * gain * now_then + gain * gain * read(sums, _THEN_THEN * WIDTH)
    size, mean = texture.size, then / (count + 1e-3)
    allowed = MISFIT * maximum(mean + pedestal, 0.0)
    expected = allowed * allowed * count + read(sums, _VARIANCE * WIDTH) + 1.0
    misfit = residue / (gain * gain * expected + 0.5 * count + 0.1)
    detail = maximum(read(sums, _THEN_THEN * WIDTH) - mean * then, 0.0)
    write(texture, at, detail / (detail + 8.0 * expected + 30.0 * maximum(residue, 0.0) / (gain * gain)))
    # Dark cells, and those of which little is in view, say little.
    share, brightness = count / (CELL * CELL / 2), then / (then + 20.0 * count + 1.0)
    tint_scale = 1.0 / (now_then + 100.0 * count + 1.0)
    write(cells, GAIN * size + at, gain)
    write(cells, TINT_U * size + at, read(sums, _U * WIDTH) * tint_scale)
    write(cells, TINT_V * size + at, read(sums, _V * WIDTH) * tint_scale)
    write(cells, CONFIDENCE * size + at, share * share * brightness / (1.0 + misfit * misfit) + 1e-9)


@kernel(allocates=False)
def _measure(
    planes: Floats,
    image: Floats,
    update_mask: Bytes,
    overall: float,
    pedestal: float,
    sums: Floats,
    cell_sums: Floats,
    cells: Floats,
    texture: Floats,
) -> None:
    _, rows, stride = cells.shape
    for row in range(rows):
        _sum_columns(planes, image, update_mask, max(overall, 1.0), row * CELL, sums)
        for column in range(0, stride, WIDTH):
            for n in range(sums.shape[0]):
                at = n * sums.shape[1] + column * CELL
                write(cell_sums, n * WIDTH, pair_sums(_sum_fours(sums, at), _sum_fours(sums, at + 4 * WIDTH)))
            _fit(cell_sums, cells, texture, row * stride + column, pedestal)


@inlined
def _deviation(gain: Vector, overall: float) -> Vector:
    return absolute(gain - overall) / minimum(gain, overall)


@kernel(allocates=False)
def _distrust_outliers(cells: Floats, texture: Floats, unevenness: float) -> float:
    """A plain coat before a plain wall fits as well as light does, so a cell may differ only as much as others do.

    Returns the unevenness of the light: as given, or as now measured if that is more.
    """
    size = texture.size
    gains = confidences = deviations = filled(0.0)
    for at in range(0, size, WIDTH):
        confidence = read(cells, CONFIDENCE * size + at)
        gains, confidences = gains + confidence * read(cells, at), confidences + confidence
    overall = total(gains) / total(confidences)
    for at in range(0, size, WIDTH):
        weight = read(cells, CONFIDENCE * size + at) * (PLAIN_WEIGHT + read(texture, at))
        deviations += weight * minimum(_deviation(read(cells, at), overall), 0.5)
    unevenness = max(unevenness, total(deviations) / total(confidences))
    for at in range(0, size, WIDTH):
        tolerance = MIN_TOLERANCE + UNEVENNESS_TOLERANCE * unevenness + TEXTURE_TOLERANCE * read(texture, at)
        excess = _deviation(read(cells, at), overall) / minimum(tolerance, MAX_TOLERANCE)
        confidence = read(cells, CONFIDENCE * size + at) / (1.0 + excess * excess * excess * excess)
        write(cells, CONFIDENCE * size + at, confidence + 1e-9)
    return unevenness


@kernel(allocates=False)
def _recolouring(planes: Floats, image: Floats, gain: float) -> float:
    """From a sample of the view. No pixel counts for much, so that a red van is not taken for daybreak."""
    size, now, then = planes.size // 3, filled(0.0), filled(0.0)
    for at in range(size, 2 * size, 7 * WIDTH):
        now += GREYISH + minimum(absolute(read(planes, at)) + absolute(read(planes, size + at)), COLOURFUL)
        then += GREYISH + minimum((absolute(read(image, at)) + absolute(read(image, size + at))) * gain, COLOURFUL)
    return float(max(total(now) / total(then), total(then) / total(now)))


@kernel(allocates=False)
def _fill_in(cells: Floats, across: int, weights: Floats, along: Floats, blurred: Floats) -> float:
    """Normalised convolution: fill unreliable cells from their neighbours, weighted by confidence."""
    _, rows, stride = cells.shape
    size, middle = rows * stride, weights.size // 2
    for kind in range(4):
        for y in range(rows):
            for x in range(0, stride, WIDTH):
                weighted = filled(0.0)
                for other in range(across):
                    own = cells[CONFIDENCE, y, other] * (np.float32(1) if kind == CONFIDENCE else cells[kind, y, other])
                    weighted += read(weights, middle + x - other) * own
                write(along, kind * size + y * stride + x, weighted)
        for y in range(rows):
            for x in range(0, stride, WIDTH):
                weighted = filled(0.0)
                for other in range(rows):
                    weighted += read(along, kind * size + other * stride + x) * weights[np.uint64(middle + y - other)]
                write(blurred, kind * size + y * stride + x, weighted)
    gains = confidences = filled(0.0)
    for at in range(0, size, WIDTH):
        confidence, blurred_confidence = read(cells, CONFIDENCE * size + at), read(blurred, CONFIDENCE * size + at)
        for place in range(at, CONFIDENCE * size, size):
            blend = confidence * read(cells, place) + NEIGHBOUR_WEIGHT * read(blurred, place) / blurred_confidence
            write(cells, place, blend / (confidence + NEIGHBOUR_WEIGHT))
        gains, confidences = gains + confidence * read(cells, at), confidences + confidence
    return float(total(gains) / total(confidences))
