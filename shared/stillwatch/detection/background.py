"""Feeds the mixture: how it starts, how fast each pixel learns, and how it follows the light."""

import numpy as np
from numpy.typing import NDArray

from stillwatch.detection.canvas import Bytes, Floats, canvas, clamp, read, write
from stillwatch.detection.claims import ABSORB, HELD, NEAR, SUSPECT
from stillwatch.detection.light import between_rows, field_at
from stillwatch.detection.light_cells import DARK, GAIN, TINT_U, TINT_V
from stillwatch.detection.planes import CLIPPED
from stillwatch.models import Mixture
from stillwatch.settings.model import ModelSettings
from stillwatch.simd.jit import inlined, kernel
from stillwatch.simd.layout import LANES, MEAN, VARIANCE, State
from stillwatch.simd.vectors import WIDTH, where

NEAR_RATE = 0.5  # of the usual learning rate
SUSPECT_RATE = 0.2
RETAKE_RATE = 0.55  # just enough to outweigh all that was learned
HIGHLIGHT = 225.0  # from this luma on, one of the sensor's colours may be blown out
UNREST_RISE, UNREST_FALL = 10.0, 30.0  # seconds
CALM = 0.3  # noise gives evidence up to this, which is no sign of unrest
_NOT_SUBNORMAL = 1e-9  # a number that decays for ever becomes slow to compute with


def make_mixture(settings: ModelSettings) -> Mixture:
    variances = settings.model_dump(include={"initial_variance", "least_variance", "most_variance"})
    if settings.kind == "zivkovic":
        return Mixture.zivkovic(components=settings.components, prune=settings.prune, **variances)
    if settings.kind == "single-gaussian":
        return Mixture.single_gaussian(**variances)
    per_channel = settings.kind == "stauffer-grimson-per-channel"
    return Mixture.stauffer_grimson(
        "per-channel" if per_channel else "best-match", components=settings.components, **variances
    )


class Background:
    def __init__(self, settings: ModelSettings, shape: tuple[int, int], stack: Floats, seconds: float) -> None:
        """Start from the median of a stack of planes, which shows the view without those who pass through it."""
        self.backdrop = canvas(4, *shape)
        """Y, U, V and variance of each pixel's dominant component."""
        self.unrest = canvas(*shape)
        """How much each pixel stands out although no object is there: foliage, water, a screen."""
        self._memory = settings.memory
        self._mixture = make_mixture(settings)
        self._rates = canvas(*shape)
        self._age = seconds
        self._rates[:] = 1
        self._learn(np.sort(stack, axis=0)[len(stack) // 2])

    @property
    def state(self) -> State:
        return self._mixture.state

    def learn(self, relit: Floats, evidence: Floats, claims: Bytes, seconds: float) -> None:
        """A young model learns faster, so that it is always the mean of what it has seen."""
        self._age += seconds
        rate = min(seconds / min(self._age, self._memory), 0.5)
        rise, fall = (min(seconds / min(self._age, span), 0.5) for span in (UNREST_RISE, UNREST_FALL))
        _plan(evidence, claims, rate, rise, fall, self.unrest, self._rates)
        self._learn(relit)

    def follow_light(self, field: Floats, share: float) -> None:
        """Put a share of the present light on every component, so that the correction stays small."""
        _follow_light(self.state, field, share, self.backdrop.shape[1])
        _read_backdrop(self.state, self.backdrop)

    def retake(self, planes: Floats, pixels: NDArray[np.bool_]) -> None:
        """Make the picture these pixels' dominant component. The old ones stay, in case that was a mistake."""
        np.multiply(pixels, RETAKE_RATE, out=self._rates)
        self._learn(planes)

    def retake_highlights(self, relit: Floats, claims: Bytes) -> None:
        """Less light shows what was blown out, of which the model knew only that it was bright."""
        usual = self.backdrop[0]
        pixels = (usual > HIGHLIGHT) & (relit[0] > usual + CLIPPED - HIGHLIGHT) & (claims < NEAR)
        if pixels.any():
            self.retake(relit, pixels)

    def _learn(self, planes: Floats) -> None:
        self._mixture.learn(planes[:3], self._rates)
        _read_backdrop(self.state, self.backdrop)


@inlined
def slot_index(state: State, pixel: int, slot: int) -> int:
    """The flat index of a component's first field, for the vector that starts at this pixel."""
    return int(pixel // LANES * state.shape[1] + slot) * (MEAN + 3) * LANES + pixel % LANES


@kernel(allocates=False)
def _read_backdrop(state: State, backdrop: Floats) -> None:
    size = backdrop.size // 4
    for at in range(0, size, WIDTH):
        dominant = slot_index(state, at, 0)
        for channel in range(3):
            write(backdrop, channel * size + at, read(state, dominant + (MEAN + channel) * LANES))
        write(backdrop, 3 * size + at, read(state, dominant + VARIANCE * LANES))


@kernel(allocates=False)
def _plan(
    evidence: Floats, claims: Bytes, rate: float, rise: float, fall: float, unrest: Floats, rates: Floats
) -> None:
    """Set each pixel's learning rate by its claim, and update its unrest."""
    for at in range(0, rates.size, WIDTH):
        claim, before = read(claims, at), read(unrest, at)
        share = where(claim < NEAR, 1.0, where(claim < SUSPECT, NEAR_RATE, where(claim < HELD, SUSPECT_RATE, 0.0)))
        write(rates, at, where(claim < ABSORB, share * rate, 1.0))
        change = clamp(2.0 * (read(evidence, at) - CALM), 0.0, 1.0) - before
        unclaimed = (claim < NEAR) | (claim == SUSPECT)
        write(unrest, at, before + where(unclaimed, change * where(change > 0.0, rise, fall), 0.0) + _NOT_SUBNORMAL)


@kernel(allocates=False)
def _follow_light(state: State, field: Floats, share: float, height: int) -> None:
    _, rows, stride = field.shape
    for y in range(height):
        row, lower = between_rows(field, y)
        for x in range(0, stride, WIDTH):
            gain = 1.0 + share * (field_at(field, GAIN * rows * stride + row + x, lower) - 1.0)
            for slot in range(state.shape[1]):
                mean = slot_index(state, y * stride + x, slot) + MEAN * LANES
                luma = (read(state, mean) + DARK) * gain - DARK
                write(state, mean, luma)
                for kind in range(TINT_U, TINT_V + 1):
                    tint = field_at(field, kind * rows * stride + row + x, lower)
                    write(state, mean + kind * LANES, read(state, mean + kind * LANES) * gain + share * tint * luma)
