"""The background model: a Gaussian mixture with selective update, at a learning rate for each pixel."""

import numpy as np
from numpy.typing import NDArray

from stillwatch.detection.buffers import NOT_SUBNORMAL, Bytes, Floats, aligned_zeros, clamp
from stillwatch.detection.downscale import CLIPPED
from stillwatch.detection.illumination.cells import DARK, GAIN, TINT_U, TINT_V
from stillwatch.detection.illumination.field import between_rows, field_at
from stillwatch.detection.levels import Levels
from stillwatch.detection.update_mask import Update
from stillwatch.models import Mixture
from stillwatch.settings.model import ModelSettings
from stillwatch.simd.jit import inlined, kernel
from stillwatch.simd.layout import LANES, MEAN, VARIANCE, State
from stillwatch.simd.planes import read, write
from stillwatch.simd.vectors import WIDTH, maximum, minimum, where

MARGIN_RATE = 0.5  # of the usual learning rate
SLOW_RATE = 0.2
REINITIALISE_RATE = 0.55  # just over a half, so that the new component dominates
HIGHLIGHT = 225.0  # from this luma on, one of the sensor's colours may be blown out
MAX_ADOPTED_LUMA = 384.0  # more light raises no mean beyond this: half as bright again as white
DYNAMICS_RISE, DYNAMICS_FALL = 10.0, 30.0  # seconds
MEDIAN_TO_VARIANCE = 2.0  # for squared Gaussian noise
STARTING_AGE = 6.0  # seconds of learning credited to the median, so that a new model does not learn a visitor
CALM = 0.3  # noise gives foreground scores up to this, which do not count as dynamics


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
    def __init__(self, settings: ModelSettings, shape: tuple[int, int], stack: Floats) -> None:
        """Start from the median of a stack of planes, which shows the view without those who pass through it."""
        self.image = aligned_zeros(4, *shape)
        """Y, U, V and variance of each pixel's dominant component."""
        self.dynamics = aligned_zeros(*shape)
        """How much each pixel stands out although no object is there: foliage, water, a screen."""
        self._memory = settings.memory
        self._mixture = make_mixture(settings)
        self._rates = aligned_zeros(*shape)
        self._age = STARTING_AGE
        self._rates[:] = 1
        median = np.sort(stack, axis=0)[len(stack) // 2]
        self._mixture.learn(median, self._rates)
        self._start_variances(((stack - median) ** 2).sum(axis=1), settings)
        _read_image(self.state, self.image)
        self.levels = Levels(self.image)

    @property
    def state(self) -> State:
        return self._mixture.state

    def learn(self, compensated: Floats, scores: Floats, changed: Bytes, update_mask: Bytes, seconds: float) -> None:
        """A young model learns faster. Dynamics rise only where the picture has `changed`."""
        self._age += seconds
        rate = min(seconds / min(self._age, self._memory), 0.5)
        rise, fall = (min(seconds / min(self._age, span), 0.5) for span in (DYNAMICS_RISE, DYNAMICS_FALL))
        _plan(scores, changed, update_mask, rate, rise, fall, self.dynamics, self._rates)
        self._learn(compensated)

    def adopt_illumination(self, field: Floats, share: float) -> None:
        """Put a share of the present light on every component, so that the correction stays small."""
        _adopt_illumination(self.state, field, share, self.image.shape[1])
        _read_image(self.state, self.image)
        self.levels.measure_contrast(self.image)

    def reinitialise(self, planes: Floats, pixels: NDArray[np.bool_]) -> None:
        """Make the picture these pixels' dominant component. The old ones stay, in case that was a mistake."""
        np.multiply(pixels, REINITIALISE_RATE, out=self._rates)
        self._learn(planes)

    def reinitialise_highlights(self, compensated: Floats, update_mask: Bytes) -> None:
        """Less light shows what was blown out, of which the model knew only that it was bright."""
        usual = self.image[0]
        pixels = (
            (usual > HIGHLIGHT) & (compensated[0] > usual + CLIPPED - HIGHLIGHT) & (update_mask < Update.MARGIN.value)
        )
        if pixels.any():
            self.reinitialise(compensated, pixels)

    def _start_variances(self, distances: Floats, settings: ModelSettings) -> None:
        """From each pixel's median squared distance, which ignores passers-by, clipped to near the typical value."""
        variances = MEDIAN_TO_VARIANCE * np.sort(distances, axis=0)[len(distances) // 2].ravel()
        usual = max(float(np.median(variances)), settings.least_variance)
        variances = variances.clip(usual, max(usual, settings.initial_variance) * 4).clip(max=settings.most_variance)
        self.state[:, 0, VARIANCE] = np.resize(variances, (len(self.state), LANES))

    def _learn(self, planes: Floats) -> None:
        self._mixture.learn(planes[:3], self._rates)
        _read_image(self.state, self.image)


@inlined
def slot_index(state: State, pixel: int, slot: int) -> int:
    """The flat index of a component's first field, for the vector that starts at this pixel."""
    return int(pixel // LANES * state.shape[1] + slot) * (MEAN + 3) * LANES + pixel % LANES


@kernel(allocates=False)
def _read_image(state: State, image: Floats) -> None:
    size = image.size // 4
    for at in range(0, size, WIDTH):
        dominant = slot_index(state, at, 0)
        for channel in range(3):
            write(image, channel * size + at, read(state, dominant + (MEAN + channel) * LANES))
        write(image, 3 * size + at, read(state, dominant + VARIANCE * LANES))


@kernel(allocates=False)
def _plan(
    scores: Floats,
    changed: Bytes,
    update_mask: Bytes,
    rate: float,
    rise: float,
    fall: float,
    dynamics: Floats,
    rates: Floats,
) -> None:
    """Set each pixel's learning rate from the update mask, and update its dynamics."""
    for at in range(0, rates.size, WIDTH):
        update, before = read(update_mask, at), read(dynamics, at)
        share = where(
            update < Update.MARGIN.value,
            1.0,
            where(update < Update.SLOW.value, MARGIN_RATE, where(update < Update.FREEZE.value, SLOW_RATE, 0.0)),
        )
        write(rates, at, where(update < Update.ABSORB.value, share * rate, 1.0))
        change = clamp(2.0 * (read(scores, at) - CALM), 0.0, 1.0) - before
        no_object = (update < Update.MARGIN.value) | (update == Update.SLOW.value)
        write(
            dynamics,
            at,
            before
            + where(no_object, change * where(change > 0.0, rise * read(changed, at), fall), 0.0)
            + NOT_SUBNORMAL,
        )


@kernel(allocates=False)
def _adopt_illumination(state: State, field: Floats, share: float, height: int) -> None:
    """A blown-out pixel seems to follow each rise of the light but no fall, so its mean needs a ceiling."""
    _, rows, stride = field.shape
    for y in range(height):
        row, lower = between_rows(field, y)
        for x in range(0, stride, WIDTH):
            wanted = 1.0 + share * (field_at(field, GAIN * rows * stride + row + x, lower) - 1.0)
            for slot in range(state.shape[1]):
                mean = slot_index(state, y * stride + x, slot) + MEAN * LANES
                before = read(state, mean) + DARK
                gain = minimum(wanted, maximum((MAX_ADOPTED_LUMA + DARK) / maximum(before, 1.0), 1.0))
                luma = before * gain - DARK
                write(state, mean, luma)
                for kind in range(TINT_U, TINT_V + 1):
                    tint = field_at(field, kind * rows * stride + row + x, lower)
                    write(state, mean + kind * LANES, read(state, mean + kind * LANES) * gain + share * tint * luma)
