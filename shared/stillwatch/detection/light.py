"""Takes changes of light out of the picture.

Light multiplies what is there and varies smoothly; an object replaces what is there. So each cell of the view
measures a gain and a tint against the background, cells whose structure has changed are distrusted and filled
in from their neighbours, and the picture is divided by the resulting field.
"""

import numpy as np
from numpy import float32 as f32

from stillwatch.detection.canvas import Bytes, Floats, canvas, pair_sums, read, write
from stillwatch.detection.planes import CLIPPED
from stillwatch.jit import inlined, kernel
from stillwatch.models.vectors import WIDTH, Vector, filled, maximum, minimum, where

CELL = 8
GAIN, TINT_U, TINT_V, TRUST = range(4)
DOUBT = TRUST
DARK = 3.0  # added to both sides of a ratio, so that black has a gain of one
MISFIT = 0.05
SPREAD = 0.4
FILL = 0.1
STEADY_DOUBT = 0.02
CHANGE_DOUBT = 0.1
SLOPE_DOUBT = 0.3
SUMS = 9


class Light:
    def __init__(self, shape: tuple[int, int]) -> None:
        self.gain = 1.0
        """The light on the whole view, relative to the background model's."""
        self._relit = canvas(4, *shape)
        _, height, width = self._relit.shape
        self._cells = canvas(4, height // CELL + 2, width // CELL + 2)
        self._work = canvas(*self._cells.shape)
        self._sums = canvas(SUMS, CELL * self._cells.shape[2])
        self.field = canvas(4, height // CELL, width)
        self.reset()

    def measure(self, planes: Floats, backdrop: Floats, occupied: Bytes) -> None:
        self.gain = _measure(
            planes, backdrop, occupied, max(self.gain, 1.0), self._sums, self._cells, self._work, self.field
        )

    def reset(self) -> None:
        self.gain = 1.0
        self.field[:] = 0
        self.field[GAIN] = 1
        self.field[DOUBT] = STEADY_DOUBT

    def remove(self, planes: Floats, backdrop: Floats, noise: float) -> Floats:
        """Y, U and V under the background's light, and the variance that this correction may have left."""
        _relight(planes, backdrop, self.field, noise, self._relit)
        return self._relit


@inlined
def _sum_columns(planes: Floats, backdrop: Floats, occupied: Bytes, glare: float, top: int, sums: Floats) -> None:
    width, size, stride = planes.shape[2], occupied.size, sums.shape[1]
    for x in range(0, width, WIDTH):
        count = nows = thens = now_now = now_then = then_then = us = vs = variance = filled(0)
        for y in range(top + 1, top + CELL, 2):
            at = y * width + x
            now, then = read(planes, at), read(backdrop, at)
            use = where((read(occupied, at) < 1) & ((now < CLIPPED) | (then > CLIPPED)), 1, 0)
            now, then = (where(now < CLIPPED, now, then * glare) + DARK) * use, (then + DARK) * use
            count, nows, thens = count + use, nows + now, thens + then
            now_now, now_then, then_then = now_now + now * now, now_then + now * then, then_then + then * then
            us += read(planes, size + at) * then - read(backdrop, size + at) * now
            vs += read(planes, 2 * size + at) * then - read(backdrop, 2 * size + at) * now
            variance += read(backdrop, 3 * size + at) * use
        for n, column_sums in enumerate((count, nows, thens, now_now, now_then, then_then, us, vs, variance)):
            write(sums, n * stride + x, column_sums)


@inlined
def _cell_sums(sums: Floats, n: int, first_cell: int) -> Vector:
    at = n * sums.shape[1] + first_cell * CELL
    a, b = (
        pair_sums(read(sums, at), read(sums, at + WIDTH)),
        pair_sums(read(sums, at + 2 * WIDTH), read(sums, at + 3 * WIDTH)),
    )
    at += 4 * WIDTH
    c, d = (
        pair_sums(read(sums, at), read(sums, at + WIDTH)),
        pair_sums(read(sums, at + 2 * WIDTH), read(sums, at + 3 * WIDTH)),
    )
    return pair_sums(pair_sums(a, b), pair_sums(c, d))


@kernel
def _measure_cells(
    planes: Floats, backdrop: Floats, occupied: Bytes, glare: float, sums: Floats, cells: Floats
) -> None:
    """Cell (0, 0) goes to cells[:, 1, 1], leaving a border for the filters."""
    size, stride = cells[0].size, cells.shape[2]
    for row in range(cells.shape[1] - 2):
        _sum_columns(planes, backdrop, occupied, glare, row * CELL, sums)
        for column in range(0, planes.shape[2] // CELL, WIDTH):
            count, now, then = _cell_sums(sums, 0, column), _cell_sums(sums, 1, column), _cell_sums(sums, 2, column)
            now_now, now_then = _cell_sums(sums, 3, column), _cell_sums(sums, 4, column)
            gain = maximum((now + 1) / (then + 1), 0.02)
            residue = now_now - 2 * gain * now_then + gain * gain * _cell_sums(sums, 5, column)
            misfit = residue / (MISFIT**2 * now_now + gain * gain * _cell_sums(sums, 8, column) + 2 * count + 1)
            share, brightness = count / (CELL * CELL / 2), then / (then + 20 * count + 1)
            at = (row + 1) * stride + column + 1
            write(cells, GAIN * size + at, gain)
            write(cells, TINT_U * size + at, _cell_sums(sums, 6, column) / (now_then + 100 * count + 1))
            write(cells, TINT_V * size + at, _cell_sums(sums, 7, column) / (now_then + 100 * count + 1))
            write(cells, TRUST * size + at, share * share * brightness / (1 + misfit * misfit) + 1e-9)


@kernel
def _fill_in(cells: Floats, columns: int, work: Floats) -> float:
    """Blend each cell with a long-tailed, trust-weighted blur, so that even a large hole hears from its rim."""
    _, rows, stride = cells.shape
    size = rows * stride
    for at in range(0, size, WIDTH):
        trust = read(cells, TRUST * size + at)
        for c in range(4):
            write(work, c * size + at, trust if c == TRUST else trust * read(cells, c * size + at))
    gains = trusts = f32(0)
    for y in range(1, rows - 1):
        for x in range(1, columns + 1):
            gains, trusts = gains + work[GAIN, y, x], trusts + work[TRUST, y, x]
    lines = work.reshape(-1, stride)
    for x in range(2, columns + 1):
        for y in range(len(lines)):
            lines[y, np.uint64(x)] += f32(SPREAD) * lines[y, np.uint64(x - 1)]
    for x in range(columns - 1, 0, -1):
        for y in range(len(lines)):
            lines[y, np.uint64(x)] += f32(SPREAD) * lines[y, np.uint64(x + 1)]
    for c in range(4):
        for at in range(c * size + 2 * stride, (c + 1) * size - stride, WIDTH):
            write(work, at, read(work, at) + SPREAD * read(work, at - stride))
        for at in range((c + 1) * size - 2 * stride - WIDTH, c * size + stride - 1, -WIDTH):
            write(work, at, read(work, at) + SPREAD * read(work, at + stride))
    for at in range(stride, size - stride, WIDTH):
        trust, heard = read(cells, TRUST * size + at), read(work, TRUST * size + at) + 1e-12
        for c in range(3):
            own = trust * read(cells, c * size + at)
            write(cells, c * size + at, (own + FILL * read(work, c * size + at) / heard) / (trust + FILL))
    return float(gains / trusts)


@kernel
def _repeat_border(cells: Floats, columns: int) -> None:
    for c in range(3):
        for y in range(1, cells.shape[1] - 1):
            cells[c, y, 0], cells[c, y, columns + 1] = cells[c, y, 1], cells[c, y, columns]
        for x in range(columns + 2):
            cells[c, 0, x], cells[c, -1, x] = cells[c, 1, x], cells[c, -2, x]


@inlined
def _median(cells: Floats, at: int, step: int) -> Vector:
    a, b, c = read(cells, at - step), read(cells, at), read(cells, at + step)
    return maximum(minimum(a, b), minimum(maximum(a, b), c))


@kernel
def _measure(
    planes: Floats,
    backdrop: Floats,
    occupied: Bytes,
    glare: float,
    sums: Floats,
    cells: Floats,
    work: Floats,
    field: Floats,
) -> float:
    _, rows, stride = cells.shape
    size, columns = rows * stride, planes.shape[2] // CELL
    _measure_cells(planes, backdrop, occupied, glare, sums, cells)
    overall = _fill_in(cells, columns, work)
    _repeat_border(cells, columns)
    for at in range(0, 3 * size, WIDTH):
        write(work, at, _median(cells, at, stride))
    for at in range(0, 3 * size, WIDTH):
        write(cells, at, _median(work, at, 1))
    _repeat_border(cells, columns)
    for at in range(stride, size - stride, WIDTH):
        gain, slope = read(cells, at), filled(0)
        for step in (-stride, -1, 1, stride):
            difference = read(cells, at + step) - gain
            slope = maximum(slope, maximum(difference, 0 - difference))
        change = maximum(1 - gain, 1 - 1 / maximum(gain, 0.01))
        write(
            cells, DOUBT * size + at, STEADY_DOUBT + CHANGE_DOUBT * change + SLOPE_DOUBT * slope / maximum(gain, 0.01)
        )
    for y in range(1, rows - 1):
        cells[DOUBT, y, 0], cells[DOUBT, y, columns + 1] = cells[DOUBT, y, 1], cells[DOUBT, y, columns]
    own = np.empty(WIDTH, f32)
    for c in range(4):
        for y in range(rows - 2):
            line = cells[c, y + 1]
            for x in range(0, columns, 2):
                ramp = (
                    read(_RAMPS, 0) * line[x]
                    + read(_RAMPS, WIDTH) * line[x + 1]
                    + read(_RAMPS, 2 * WIDTH) * line[x + 2]
                    + read(_RAMPS, 3 * WIDTH) * line[x + 3]
                )
                write(field, (c * (rows - 2) + y) * field.shape[2] + x * CELL, ramp)
    return overall


_RAMPS = np.maximum(1 - abs((np.arange(WIDTH) + 0.5) / CELL + 0.5 - np.arange(4)[:, None]), 0).astype(f32)


@inlined
def field_at(field: Floats, kind: int, y: int, x: int) -> Vector:
    """The field has a row for each row of cells; this interpolates between them."""
    _, rows, width = field.shape
    place = min(max(2 * y + 1 - CELL, 0), 2 * CELL * (rows - 1) - 1)
    at = (kind * rows + place // (2 * CELL)) * width + x
    above = read(field, at)
    return above + (read(field, at + width) - above) * (f32(place % (2 * CELL)) * f32(0.5 / CELL))


@kernel
def _relight(planes: Floats, backdrop: Floats, field: Floats, noise: float, relit: Floats) -> None:
    _, height, width = planes.shape
    size = height * width
    for y in range(height):
        for x in range(0, width, WIDTH):
            at = y * width + x
            now, then, undo = read(planes, at), read(backdrop, at), 1 / field_at(field, GAIN, y, x)
            luma, doubt = (now + DARK) * undo - DARK, field_at(field, DOUBT, y, x) * then
            write(relit, at, where(now < CLIPPED, luma, maximum(luma, then)))
            write(relit, size + at, (read(planes, size + at) - field_at(field, TINT_U, y, x) * now) * undo)
            write(relit, 2 * size + at, (read(planes, 2 * size + at) - field_at(field, TINT_V, y, x) * now) * undo)
            write(relit, 3 * size + at, doubt * doubt + noise * undo * undo)
