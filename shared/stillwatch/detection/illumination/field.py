"""Flat-field correction: divides the picture by a gain field, interpolated bilinearly from the measured cells."""

import numpy as np

from stillwatch.detection.buffers import Bytes, Floats, absolute, aligned_zeros
from stillwatch.detection.downscale import CLIPPED, UNSEEN
from stillwatch.detection.illumination.cells import CELL, CONFIDENCE, DARK, GAIN, TINT_U, TINT_V, IlluminationCells
from stillwatch.detection.levels import Levels
from stillwatch.simd.jit import inlined, kernel
from stillwatch.simd.planes import columns, read, total, write
from stillwatch.simd.vectors import WIDTH, Vector, filled, maximum, minimum, where

UNCERTAINTY = CONFIDENCE  # the field's last plane: the likely error of the correction, as a share of brightness
BASE_UNCERTAINTY = 0.02
CHANGE_UNCERTAINTY = 0.1  # of the change of light: surfaces do not all answer it alike
SLOPE_UNCERTAINTY = 0.2  # of the step to the next cell: the field is too coarse for the edge of a shadow
STEADY_STEP, STEADY_SECONDS = 0.015, 0.09  # light that changes by less is steady, and is measured this often
RECENT_SECONDS = 0.4  # a step in gain is measured against the light of this long ago
MAX_GAIN_STEP = 0.2  # in one cell, so that only a change over much of the view makes a large one

# The interpolation weights of four neighbouring cells for a vector of pixels, which spans the middle two.
_RAMPS = np.maximum(1 - abs((np.arange(WIDTH) + 0.5) / CELL + 0.5 - np.arange(4)[:, None]), 0).astype(np.float32)


class Illumination:
    def __init__(self, shape: tuple[int, int]) -> None:
        self.measured = IlluminationCells(shape)
        self.gain_step = 0.0
        """By what share the light has changed in the last moment, on average over the view."""
        self._brightness = self._unmeasured_seconds = 0.0
        self._compensated = aligned_zeros(4, *shape)
        _, rows, stride = self.measured.cells.shape
        self._smooth = aligned_zeros(4, rows, stride)
        self._recent = aligned_zeros(rows, stride)
        self._recent[:] = 1
        self.field = aligned_zeros(4, rows, shape[1])
        """A row for each row of cells, a column for each pixel: see `field_at`."""
        self.field[GAIN] = 1

    def measure(self, planes: Floats, image: Floats, update_mask: Bytes, levels: Levels, seconds: float) -> None:
        """While the light is steady this is done only about ten times a second."""
        measured, brightness = self.measured, _brightness(planes)
        self._unmeasured_seconds += seconds
        steady = self.gain_step < STEADY_STEP and abs(brightness - self._brightness) < STEADY_STEP * brightness
        if steady and seconds > 0 and self._unmeasured_seconds < STEADY_SECONDS:
            return
        seconds, self._unmeasured_seconds, self._brightness = self._unmeasured_seconds, 0.0, brightness
        measured.measure(planes, image, update_mask, levels, seconds)
        pace = min(seconds / RECENT_SECONDS, 0.5)
        self.gain_step = _smooth(measured.cells, measured.across, pace, self._recent, self._smooth)
        _widen(self._smooth, measured.across, self.field)

    def remove(self, planes: Floats, image: Floats, levels: Levels) -> Floats:
        """Y, U and V under the background's light, and the variance that this correction may have left."""
        noise = levels.noise * self.measured.gain**2  # as the sensor gave it
        _compensate(planes, image, self.field, levels.pedestal, noise, self._compensated)
        return self._compensated

    def adopted(self, share: float) -> None:
        """The background has taken on this share of the light, so later gains are measured from there."""
        self._unmeasured_seconds = max(self._unmeasured_seconds, STEADY_SECONDS)
        self._recent /= 1 + share * (np.maximum(self._smooth[GAIN], 0.02) - 1)


@kernel(allocates=False)
def _brightness(planes: Floats) -> float:
    """The sum of a sample of the luma."""
    sums = filled(0.0)
    for at in range(0, planes.size // 3, 7 * WIDTH):
        sums += read(planes, at)
    return float(total(sums))


@inlined
def _median(a: Vector, b: Vector, c: Vector) -> Vector:
    return maximum(minimum(a, b), minimum(maximum(a, b), c))


@inlined
def _neighbours(cells: Floats, kind: int, y: int, x: int, across: int) -> tuple[Vector, ...]:
    """The cells here, above, below, to the left and to the right. At an edge a cell is its own neighbour."""
    _, rows, stride = cells.shape
    at, place = (kind * rows + y) * stride + x, columns(x)
    here = read(cells, at)
    above, below = read(cells, at - stride if y else at), read(cells, at + stride if y < rows - 1 else at)
    left, right = where(place > 0.0, read(cells, at - 1), here), where(place < across - 1, read(cells, at + 1), here)
    return here, above, below, left, right


@kernel(allocates=False)
def _smooth(cells: Floats, across: int, pace: float, recent: Floats, smooth: Floats) -> float:
    """A median removes lone cells, which are objects rather than light. Returns the mean step in gain."""
    _, rows, stride = cells.shape
    gain_step = filled(0.0)
    for kind in range(cells.shape[0] - 1):
        for y in range(rows):
            for x in range(0, stride, WIDTH):
                here, above, below, left, right = _neighbours(cells, kind, y, x, across)
                write(smooth, (kind * rows + y) * stride + x, _median(left, _median(above, here, below), right))
    for y in range(rows):
        for x in range(0, stride, WIDTH):
            gain, above, below, left, right = _neighbours(smooth, GAIN, y, x, across)
            highest = maximum(maximum(above, below), maximum(left, right))
            lowest = minimum(minimum(above, below), minimum(left, right))
            slope, change = maximum(highest - gain, gain - lowest) / gain, absolute(gain - 1.0) / maximum(gain, 1.0)
            at = y * stride + x
            write(
                smooth,
                UNCERTAINTY * rows * stride + at,
                BASE_UNCERTAINTY + CHANGE_UNCERTAINTY * change + SLOPE_UNCERTAINTY * slope,
            )
            before = read(recent, at)
            jump = minimum(absolute(gain - before) / maximum(gain, before), MAX_GAIN_STEP)
            gain_step += where(columns(x) < across, jump, 0.0)
            write(recent, at, before + (gain - before) * pace)
    return float(total(gain_step) / (rows * across))


@kernel(allocates=False)
def _widen(smooth: Floats, across: int, field: Floats) -> None:
    kinds, rows, stride = field.shape
    for kind in range(kinds):
        for y in range(rows):
            for x in range(0, stride, WIDTH):
                ramp = filled(0.0)
                for n in range(4):
                    cell = min(max(x // CELL + n - 1, 0), across - 1)
                    ramp += read(_RAMPS, n * WIDTH) * smooth[kind, y, np.uint64(cell)]
                write(field, (kind * rows + y) * stride + x, ramp)


@inlined
def between_rows(field: Floats, y: int) -> tuple[int, float]:
    """Where a line of pixels lies in the field: the start of the row above it, and how far it is to the next."""
    _, rows, stride = field.shape
    place = min(max(2 * y + 1 - CELL, 0), 2 * CELL * (rows - 1) - 1)
    return int(place // (2 * CELL) * stride), int(place % (2 * CELL)) * (0.5 / CELL)


@inlined
def field_at(field: Floats, at: int, lower: float) -> Vector:
    above = read(field, at)
    return above + (read(field, at + field.shape[2]) - above) * lower


@kernel(allocates=False)
def _compensate(
    planes: Floats, image: Floats, field: Floats, pedestal: float, noise: float, compensated: Floats
) -> None:
    _, height, stride = planes.shape
    size, step = height * stride, field.shape[1] * stride
    for y in range(height):
        row, lower = between_rows(field, y)
        for x in range(0, stride, WIDTH):
            at = y * stride + x
            now, then = read(planes, at), read(image, at)
            undo = 1.0 / field_at(field, GAIN * step + row + x, lower)
            luma, seen = (now + DARK) * undo - DARK, now > UNSEEN
            write(compensated, at, where(seen, where(now < CLIPPED, luma, maximum(luma, then)), then))
            for kind in range(TINT_U, TINT_V + 1):
                chroma = (read(planes, kind * size + at) - field_at(field, kind * step + row + x, lower) * now) * undo
                write(compensated, kind * size + at, where(seen, chroma, read(image, kind * size + at)))
            uncertainty = field_at(field, UNCERTAINTY * step + row + x, lower) * maximum(then + pedestal, 0.0)
            write(compensated, 3 * size + at, uncertainty * uncertainty + noise * undo * undo)
