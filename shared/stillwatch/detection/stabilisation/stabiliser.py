"""Translation-only stabilisation: hill climbing on the landmarks' correlation, then bilinear resampling."""

import math

from stillwatch.detection.buffers import Floats, aligned_zeros
from stillwatch.detection.downscale import UNSEEN
from stillwatch.detection.stabilisation.landmarks import SEARCH_RADIUS, Landmarks
from stillwatch.simd.jit import kernel
from stillwatch.simd.planes import columns, read, write
from stillwatch.simd.vectors import WIDTH, filled, where

MIN_SHIFT = 0.15  # pixels; resampling blurs, so less than this is best left alone
MIN_SPREAD = 0.55  # detail in less of the view may all belong to one object, which could drive away
MIN_DETAIL = 0.03  # a view with less has nothing to hold on to
WIDE_SEARCH_MATCH = 0.7  # below this share of the usual correlation, the nearest peak may be the wrong one
LOST_MATCH = 0.5  # below this share of the usual correlation, the view is not the one that was learned
USUAL_SECONDS = 3.0
CHECK_SECONDS = 0.09  # a steady camera is checked no more often than this
STEADY_SECONDS = 2.0  # after so long without a shift, the camera is steady again
_OTHER_STARTS = [(down, right) for down in (-5, 0, 5) for right in (-5, 0, 5) if down or right]


class Stabiliser:
    def __init__(self, shape: tuple[int, int]) -> None:
        self.landmarks = Landmarks(shape)
        self.shift = 0.0, 0.0
        """Where the background now lies in the frame, as (down, right)."""
        self.match = 1.0
        """How well the landmarks were found, against how well they usually are."""
        self._usual, self._steady_seconds = 0.0, STEADY_SECONDS
        self._unchecked_seconds = CHECK_SECONDS
        self._width = shape[1]
        self._stabilised = aligned_zeros(3, *shape)

    @property
    def lost(self) -> bool:
        return self.match < LOST_MATCH

    @property
    def shaking(self) -> bool:
        """The picture has lately been moved, so its edges may be a little out of place."""
        return self._steady_seconds < STEADY_SECONDS

    def stabilise(self, planes: Floats, seconds: float) -> Floats:
        """The planes as they would be without the shake, valid until the next call."""
        self._steady_seconds += seconds
        self._unchecked_seconds += seconds
        if self._unchecked_seconds < CHECK_SECONDS and not (self.shaking or self.lost):
            return planes
        seconds, self._unchecked_seconds = self._unchecked_seconds, 0.0
        if self.landmarks.detail < MIN_DETAIL or self.landmarks.spread < MIN_SPREAD:
            self.shift, self.match = (0.0, 0.0), 1.0
            return planes
        correlation, down, right = self._hill_climb(planes, round(self.shift[0]), round(self.shift[1]))
        if correlation < WIDE_SEARCH_MATCH * self._usual:
            elsewhere = max(self._hill_climb(planes, *start) for start in [(0, 0), *_OTHER_STARTS])
            if elsewhere[0] > WIDE_SEARCH_MATCH * self._usual:
                correlation, down, right = elsewhere
        self._usual = self._usual or max(correlation, 0.01)
        self.match = correlation / self._usual
        if not self.lost:
            self._usual += (correlation - self._usual) * min(seconds / USUAL_SECONDS, 0.2)
        if self.lost or max(abs(down), abs(right)) < MIN_SHIFT:
            self.shift = 0.0, 0.0
            return planes
        self.shift, self._steady_seconds = (down, right), 0.0
        rows, across = math.floor(down), math.floor(right)
        _move(planes, self._width, rows, across, down - rows, right - across, self._stabilised)
        return self._stabilised

    def _hill_climb(self, planes: Floats, down: int, right: int) -> tuple[float, float, float]:
        """The correlation at the nearest peak, and its place to a fraction of a pixel."""
        while True:
            scores = self.landmarks.correlation_around(planes, down, right)
            best = max(scores)
            row, column = divmod(scores.index(best), 3)
            if best <= scores[4] + 1e-4 or max(abs(down + row - 1), abs(right + column - 1)) >= SEARCH_RADIUS:
                return scores[4], down + _subpixel_peak(*scores[1::3]), right + _subpixel_peak(*scores[3:6])
            down, right = down + row - 1, right + column - 1


def _subpixel_peak(before: float, middle: float, after: float) -> float:
    """Where the parabola through three scores peaks."""
    return min(max((after - before) / max(4 * middle - 2 * (before + after), 1e-4), -0.5), 0.5)


@kernel(allocates=False)
def _move(planes: Floats, width: int, rows: int, across: int, lower: float, further: float, moved: Floats) -> None:
    """Bilinear resampling, by whole `rows` and `across` and by fractions `lower` and `further`."""
    _, height, stride = planes.shape
    for plane in range(3):
        outside = filled(0.0 if plane else UNSEEN)
        for y in range(height):
            for x in range(0, stride, WIDTH):
                at, value = (plane * height + y) * stride + x, outside
                if 0 <= y + rows < height - 1:
                    above, place = at + rows * stride + across, columns(x + across)
                    near, far = read(planes, above), read(planes, above + 1)
                    near += (read(planes, above + stride) - near) * lower
                    far += (read(planes, above + stride + 1) - far) * lower
                    value = where((place >= 0.0) & (place < width - 1), near + (far - near) * further, outside)
                write(moved, at, value)
