"""Tamper detection: the landmarks are lost for some time, and the picture's detail and brightness say why."""

import numpy as np

from stillwatch.detection.buffers import Floats
from stillwatch.events.types import Tamper

TIMEOUT = 3.0  # seconds for which the view may be lost
OCCLUSION_TIMEOUT = 15.0  # seconds for which it may be lost if an object came up to the lens
APPROACH, NEAR = 0.5, 0.05  # an object that covers this share of the view for so many seconds has come up to the lens
TURNED_SECONDS = 10.0  # how long a turned camera says so, while it learns its new view
BLANK, BLANK_SHARE = 0.25, 0.004  # a picture with less detail than this, plus a share of its brightness, is blank
HYSTERESIS = 1.3  # a blank picture needs this many times that detail to count as a view again
BRIGHT = 160.0
BLOCK = 12  # pixels: the side of the blocks in which two views are compared
EDGE = 4.0  # grey levels over two pixels: a greater gradient counts for little more
PLAIN = 0.15  # a block whose gradients, so limited, have a smaller mean square is plain
SAME_LIGHT = 2.5  # plain blocks say nothing once the brightness has changed by this factor
AGREEMENT = 0.12  # by how much a block's gradients must correlate better than by chance, to show the same thing
SAME_VIEW = 0.2  # the share of such blocks that shows that the camera has not moved


class TamperDetector:
    def __init__(self) -> None:
        self.state: Tamper | None = None
        self._since = 0.0
        self._deadline: float | None = None
        self._near_since: float | None = None

    def observe(self, luma: Floats, time: float, lost: Floats | None, hidden: float) -> bool:
        """Bring `state` up to date. Returns whether the background must be learned afresh.

        `lost` is the background's luma while its landmarks cannot be found, and `hidden` the share that objects cover.
        """
        if self.state == "turned" and time - self._since >= TURNED_SECONDS:
            self.state = None
        if self.state in ("covered", "blinded") and _diagnose(luma, HYSTERESIS) == "turned":
            self.state = self._deadline = None
            return True
        if lost is None:
            self._deadline = None
            self._near_since = (self._near_since or time) if hidden > NEAR else None
        elif self._deadline is None:
            approached = self._near_since is not None and time - self._near_since >= APPROACH
            self._deadline = time + (OCCLUSION_TIMEOUT if approached else TIMEOUT)
        elif time >= self._deadline:
            self._deadline = self._near_since = None
            state = _diagnose(luma, 1.0)
            if not is_same_view(luma, lost) or (state != "turned" and not _as_bright(luma, lost)):
                self.state, self._since = state, time
            return True
        return False


def is_same_view(one: Floats, other: Floats) -> bool:
    """Whether enough blocks have edges that lie alike in two pictures, counting as half those that are plain in both.

    Other light adds edges but moves none, and a car that drives off a plain yard leaves the rest of it as it was.
    """
    a, b = _block_gradients(one), _block_gradients(other)
    aa, bb = _mean_products(a, a), _mean_products(b, b)
    # Long lines also agree after a turn along them, so a block must agree better in place than just beside it.
    shifted = (np.roll(other, step, axis) for axis in (0, 1) for step in (-3, 3))
    by_chance = np.max([_mean_products(a, _block_gradients(each)) for each in shifted], axis=0)
    seen = (aa > 0) | (bb > 0)  # not a privacy zone or a letterbox bar
    agree = _mean_products(a, b) - by_chance.clip(0) > AGREEMENT * np.sqrt(aa * bb)
    plain = seen & (np.maximum(aa, bb) < PLAIN) & _as_bright(one, other)
    return bool((agree.sum() + plain[~agree].sum() / 2) > SAME_VIEW * seen.sum())


def _as_bright(one: Floats, other: Floats) -> bool:
    return bool(1 / SAME_LIGHT < (np.median(one) + 1) / (np.median(other) + 1) < SAME_LIGHT)


def _mean_products(a: Floats, b: Floats) -> Floats:
    means: Floats = (a * b).mean(axis=(0, 2, 4))
    return means


def _block_gradients(luma: Floats) -> Floats:
    """Shaped (2, rows, BLOCK, columns, BLOCK). Strong ones are cut to a length of one, so that no one edge decides."""
    rows, columns = ((side - 2) // BLOCK for side in luma.shape)
    both = np.stack([luma[1:-1, 2:] - luma[1:-1, :-2], luma[2:, 1:-1] - luma[:-2, 1:-1]])
    both /= np.sqrt((both * both).sum(axis=0) + EDGE**2)
    return both[:, : rows * BLOCK, : columns * BLOCK].reshape(2, rows, BLOCK, columns, BLOCK)


def _diagnose(luma: Floats, margin: float) -> Tamper:
    brightness = luma.sum() / ((luma > 0).sum() + 1)
    # Noise bends the picture as much over one pixel as over four, and a smooth glow hardly at all: neither is detail.
    if _curvature(luma, 4) - _curvature(luma, 1) > margin * (BLANK + BLANK_SHARE * brightness):
        return "turned"
    return "blinded" if brightness > BRIGHT else "covered"


def _curvature(luma: Floats, step: int) -> float:
    """The mean second difference along the rows. Pure black is left out: it is a privacy zone or a letterbox bar."""
    left, middle, right = luma[:, : -2 * step], luma[:, step:-step], luma[:, 2 * step :]
    seen = left * middle * right > 0
    return float(abs(left - 2 * middle + right).sum(where=seen) / (seen.sum() + 1))
