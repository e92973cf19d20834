"""Box-filter downscaling to the analysis size: planes Y, U and V, offset so that illumination is a plain factor."""

import math
from collections.abc import Sequence

import numpy as np

from stillwatch.detection.blur import blur
from stillwatch.detection.buffers import Floats, aligned_zeros
from stillwatch.errors import ImageError
from stillwatch.imaging.frame import Frame
from stillwatch.imaging.pixels import Pixels
from stillwatch.privacy import Blackout, Corners
from stillwatch.simd.jit import inlined, kernel
from stillwatch.simd.memory import read_image
from stillwatch.simd.planes import pair_sums, read, write
from stillwatch.simd.vectors import WIDTH, filled, maximum

ANALYSIS_PIXELS = 160 * 120
MIN_SIDE = 48
LINES = 3  # of a block's lines, no more are read: that averages the noise well enough, and memory is slow
CHROMA_WEIGHT = 2.0  # colour differences are small in YUV, but they are little disturbed by light and noise
GREY = 128.0  # in U and V
CLIPPED = 248.0  # luma above this says only "at least this bright"
UNSEEN = -1000.0  # the luma of a place that the shake has taken out of view


class Downscaler:
    """Averages square blocks of a frame into planes Y (0 is black, 255 white), U and V (0 is grey)."""

    def __init__(self, height: int, width: int, privacy: Sequence[Corners] = ()) -> None:
        if min(height, width) < MIN_SIDE:
            raise ImageError(f"a frame of {width}x{height} is too small; each side needs {MIN_SIDE} pixels")
        nearest = round(math.sqrt(height * width / ANALYSIS_PIXELS))
        self._factor = max(1, min(nearest, min(height, width) // MIN_SIDE))
        self.frame_shape = height, width
        self.shape = height // self._factor, width // self._factor
        self._planes = aligned_zeros(3, *self.shape)
        self._luma, *self._chroma = self._planes
        self._sharp, self._sums = aligned_zeros(*self.shape), aligned_zeros(width)
        self._public: Floats | None = None
        if privacy:
            white = Frame.from_grey(np.full((height, width), 255, np.uint8), 0.0)
            self._public = (self.downscale(Blackout(privacy).apply(white))[0] > 254.9).astype(np.float32)

    def downscale(self, frame: Frame) -> Floats:
        """The frame's planes, valid until the next call."""
        black, luma_gain, chroma_gain = (0.0, 1.0, 1.0) if frame.full_range else (16.0, 255 / 219, 255 / 224)
        self._average(frame.luma, 2 * self._factor, black, luma_gain, self._luma)
        if frame.chroma is None:
            self._planes[1:] = 0
        else:
            for source, plane in zip(frame.chroma, self._chroma, strict=True):
                self._average(source, self._factor, GREY, chroma_gain * CHROMA_WEIGHT, self._sharp)
                blur(self._sharp, plane)  # in poor light most noise is in the colour, and it would drown the luma
        if self._public is not None:
            self._planes *= self._public
        return self._planes

    def _average(self, source: Pixels, halves: int, zero: float, gain: float, plane: Floats) -> None:
        height, width = self.shape
        if source.dtype != np.uint8 or len(source) < height * halves // 2 or source.shape[1] < width * halves // 2:
            given = f"{source.dtype} of shape {source.shape}"
            raise ImageError(f"a frame's planes are uint8, and U and V half the size of Y; one is {given}")
        source = np.ascontiguousarray(source).view()
        source.setflags(write=False)  # or Numba would compile one kernel for each kind of array
        _average(source, halves, zero, gain, self._sums, plane, width)


@inlined
def _sum_across(sums: Floats, halves: int, side: int, row: int, plane: Floats, width: int) -> None:
    """Summing from every column and keeping a few is quicker than summing those few, for it is done by vectors."""
    for x in range(0, width * halves // 2, WIDTH):
        blocks = filled(0.0)
        for step in range(side):
            blocks += read(sums, x + step)
        write(sums, x, blocks)
    for x in range(width):
        plane[row, np.uint64(x)] = sums[np.uint64(x * halves >> 1)]


@kernel(allocates=False)
def _average(source: Pixels, halves: int, zero: float, gain: float, sums: Floats, plane: Floats, width: int) -> None:
    """Each output pixel steps `halves / 2` source pixels, so that chroma can follow luma at any factor."""
    side, source_width = max(halves // 2, 1), source.shape[1]
    spacing = (side + LINES - 1) // LINES
    lines = (side + spacing - 1) // spacing
    height, stride = plane.shape
    scale, offset = gain / (side * lines), zero * gain
    least = -offset if zero == GREY else 0.0  # luma below black would turn gains negative
    for y in range(height):
        first = y * halves // 2 * source_width
        for x in range(0, (width * halves + 1) // 2, WIDTH):
            column = filled(0.0)
            for line in range(lines):
                column += read_image(source, first + line * spacing * source_width + x, 1)[0]
            write(sums, x, column)
        if halves != 2 and halves != 4:
            _sum_across(sums, halves, side, y, plane, width)
        for x in range(0, stride, WIDTH):
            if halves == 4:  # this and the next are the camera's usual cases
                blocks = pair_sums(read(sums, 2 * x), read(sums, 2 * x + WIDTH))
            else:
                blocks = read(sums, x) if halves == 2 else read(plane, y * stride + x)
            write(plane, y * stride + x, maximum(blocks * scale - offset, least))
        for x in range(width, stride):
            plane[y, x] = plane[y, width - 1]
