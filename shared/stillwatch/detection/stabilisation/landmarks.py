"""Landmarks: corner-like background patches, matched by normalised cross-correlation, which ignores gain."""

import numpy as np
from numpy.typing import NDArray

from stillwatch.detection.buffers import Floats
from stillwatch.simd.jit import kernel
from stillwatch.simd.planes import read, total
from stillwatch.simd.vectors import WIDTH, filled, maximum, square_root

COUNT = 32  # the last axis of every array here, so that one vector step serves many landmarks
SIDE = 8
SEARCH_RADIUS = 12  # how far from its place a landmark may be sought, in pixels
FAINT = 0.03  # detail of this share of the picture's contrast counts for no more than noise
_SPAN = SIDE + 2
_NOISE = SIDE * SIDE * 1.0  # keeps a blank patch from correlating with anything


class Landmarks:
    def __init__(self, shape: tuple[int, int]) -> None:
        self.detail = 0.0
        """The share of the landmarks that stand clear of the noise."""
        self.spread = 0.0
        """About what share of the view that detail is spread over."""
        self._rows, self._columns = ((side - 2 * (SEARCH_RADIUS + 1) - 1) // SIDE for side in shape)
        patches = self._rows * self._columns
        choices = COUNT * -(-patches // COUNT)
        # Each landmark is picked from its own stretch of the view, so that no one object can hide them all.
        self._candidates = (np.arange(choices) * patches // choices).reshape(COUNT, -1)
        self._corners = np.zeros((2, COUNT), np.int64)
        self._templates = np.zeros((SIDE, SIDE, COUNT), np.float32)
        self._windows = np.zeros((_SPAN * _SPAN, COUNT), np.float32)
        self._scores = np.zeros(9)

    def choose(self, image: Floats, planes: Floats, contrast: float) -> None:
        luma = self._patches(image[0])
        across, down = self._patches(image[0, :, 1:]) - luma, self._patches(image[0, 1:]) - luma
        xx, yy, xy = (np.einsum("ij,ij->i", *pair) for pair in ((across, across), (down, down), (across, down)))
        noise = self._patches(image[3]).sum(1) + SIDE * SIDE * (1 + (FAINT * contrast) ** 2)
        # Detail in the weaker direction counts most. Foliage has plenty, but its pixels vary by themselves.
        quality = ((xx * yy - xy * xy) / (xx + yy + 1) + 0.05 * (xx + yy)) / noise
        # The edge of a privacy zone or a letterbox bar, which are pure black, stays put whatever the camera does.
        quality *= self._patches(np.minimum(planes[0, :-1, :-1], planes[0, 1:, 1:])).min(1) > 0
        best = self._candidates[np.arange(COUNT), quality[self._candidates].argmax(1)]
        self._corners[:] = SEARCH_RADIUS + 1 + SIDE * np.array(np.divmod(best, self._columns))
        weights = quality[best] ** 2 / (quality[best] ** 2 + 1)
        templates = luma[best] - luma[best].mean(1, keepdims=True)
        lengths = np.sqrt((templates**2).sum(1) + _NOISE)
        self._templates.reshape(-1, COUNT)[:] = templates.T * (weights / lengths / (weights.sum() + 1e-6))
        self.detail = float(weights.mean())
        # Blank patches correlate with nothing, so each landmark counts by the correlation that it can reach.
        shares = weights * (1 - _NOISE / lengths**2) + 1e-9
        variances = [
            np.cov(places / count, aweights=shares, ddof=0)
            for places, count in zip(np.divmod(best, self._columns), (self._rows, self._columns), strict=True)
        ]
        self.spread = float(12 * np.sqrt(variances[0] * variances[1]))

    def correlation_around(self, planes: Floats, down: int, right: int) -> list[float]:
        """The landmarks' mean correlation with the picture, at the 3x3 shifts around this one, row by row."""
        _correlate(planes, self._corners, self._templates, down, right, self._windows, self._scores)
        scores: list[float] = self._scores.tolist()
        return scores

    def _patches(self, plane: Floats) -> Floats:
        inner = plane[SEARCH_RADIUS + 1 :, SEARCH_RADIUS + 1 :][: self._rows * SIDE, : self._columns * SIDE]
        return inner.reshape(self._rows, SIDE, self._columns, SIDE).swapaxes(1, 2).reshape(-1, SIDE * SIDE)


@kernel(allocates=False)
def _correlate(
    planes: Floats,
    corners: NDArray[np.int64],
    templates: Floats,
    down: int,
    right: int,
    windows: Floats,
    scores: NDArray[np.float64],
) -> None:
    for n in range(COUNT):
        top, left = corners[0, n] + down - 1, corners[1, n] + right - 1
        for y in range(_SPAN):
            for x in range(_SPAN):
                windows[y * _SPAN + x, n] = planes[0, np.uint64(top + y), np.uint64(left + x)]
    for shift in range(9):
        score = filled(0.0)
        for n in range(0, COUNT, WIDTH):
            plain = square = product = filled(0.0)
            for y in range(templates.shape[0]):
                for x in range(SIDE):
                    value = read(windows, ((y + shift // 3) * _SPAN + x + shift % 3) * COUNT + n)
                    plain, square = plain + value, square + value * value
                    product += value * read(templates, (y * SIDE + x) * COUNT + n)
            score += product / square_root(maximum(square - plain * plain / (SIDE * SIDE), 0.0) + _NOISE)
        scores[shift] = total(score)
