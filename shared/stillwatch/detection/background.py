"""Feeds the mixture: how it starts, and how fast each pixel learns."""

import numpy as np

from stillwatch.detection.canvas import Bytes, Floats, canvas, read, write
from stillwatch.detection.light import DARK, GAIN, TINT_U, field_at
from stillwatch.jit import inlined, kernel
from stillwatch.models import Mixture
from stillwatch.models.layout import LANES, MEAN, VARIANCE, WEIGHT, State
from stillwatch.models.vectors import WIDTH, maximum, minimum, where
from stillwatch.settings.model import ModelSettings

FREE, SUSPECT, HELD, ABSORB = range(4)
"""What the tracker says of a pixel: background; perhaps an object; an object; background from now on."""

START = 0
INITIAL_VARIANCE = 60.0
LEAST_VARIANCE = 6.0
MOST_VARIANCE = 300.0
SUSPECT_RATE = 0.2
UNREST_RISE = 10.0
UNREST_FALL = 30.0


def make_mixture(settings: ModelSettings) -> Mixture:
    return Mixture.zivkovic(
        components=settings.components,
        initial_variance=INITIAL_VARIANCE,
        least_variance=LEAST_VARIANCE,
        most_variance=MOST_VARIANCE,
    )


class Background:
    def __init__(self, settings: ModelSettings, shape: tuple[int, int]) -> None:
        self.backdrop = canvas(4, *shape)
        """Y, U, V and variance of each pixel's dominant component."""
        self.unrest = canvas(*shape)
        """How often each pixel stands out although no object is there: foliage, water, a screen."""
        self._memory = settings.memory
        self._mixture = make_mixture(settings)
        self._rates = canvas(*shape)
        self._age = 0.0
        self._unrest_age = 0.0

    @property
    def state(self) -> State:
        return self._mixture.state

    def start(self, stack: Floats, seconds: float) -> None:
        if START == 1:
            self._mixture.warm_start_planes(stack)
        else:
            self._rates[:] = 1
            self._mixture.learn(np.median(stack, 0) if START == 0 else stack[0], self._rates)
            for n, planes in enumerate(stack):
                self._rates[:] = 1 / (n + len(stack))
                self._mixture.learn(planes, self._rates)
        self._age = seconds
        _read_backdrop(self.state, self.backdrop)

    def learn(self, relit: Floats, evidence: Floats, claims: Bytes, seconds: float) -> None:
        self._age += seconds
        self._unrest_age += seconds
        rate = min(seconds / min(self._age, self._memory), 0.5)
        rise, fall = (min(seconds / min(self._unrest_age + 1, span), 0.5) for span in (UNREST_RISE, UNREST_FALL))
        _plan(evidence, claims, rate, rise, fall, self.unrest, self._rates)
        self._mixture.learn(relit[:3], self._rates)
        _read_backdrop(self.state, self.backdrop)

    def restart(self, planes: Floats, claims: Bytes) -> None:
        self._rates[:] = 1
        self._mixture.learn(planes, self._rates)
        self._age = 0.5
        _read_backdrop(self.state, self.backdrop)

    def adopt_light(self, field: Floats, share: float) -> None:
        _adopt_light(self.state, field, share, self.backdrop.shape[1])
        _read_backdrop(self.state, self.backdrop)


@inlined
def field_index(state: State, pixel: int, slot: int, field: int) -> int:
    """The flat index of one field of one component, for the vector that starts at this pixel."""
    return (((pixel // LANES) * state.shape[1] + slot) * (MEAN + 3) + field) * LANES + pixel % LANES


@kernel
def _read_backdrop(state: State, backdrop: Floats) -> None:
    size = backdrop[0].size
    for at in range(0, size, WIDTH):
        for plane, field in enumerate((MEAN, MEAN + 1, MEAN + 2, VARIANCE)):
            write(backdrop, plane * size + at, read(state, field_index(state, at, 0, field)))


@kernel
def _plan(
    evidence: Floats, claims: Bytes, rate: float, rise: float, fall: float, unrest: Floats, rates: Floats
) -> None:
    for at in range(0, rates.size, WIDTH):
        claim, before = read(claims, at), read(unrest, at)
        write(
            rates,
            at,
            where(claim < SUSPECT, rate, where(claim < HELD, rate * SUSPECT_RATE, where(claim < ABSORB, 0, 1))),
        )
        change = minimum(maximum(read(evidence, at) * 2 - 0.3, 0), 1) - before
        write(unrest, at, before + where(claim < HELD, change * where(change > 0, rise, fall), 0))


@kernel
def _adopt_light(state: State, field: Floats, share: float, height: int) -> None:
    width = field.shape[2]
    for y in range(height):
        for x in range(0, width, WIDTH):
            gain = 1 + share * (field_at(field, GAIN, y, x) - 1)
            for slot in range(state.shape[1]):
                at = field_index(state, y * width + x, slot, MEAN)
                luma = (read(state, at) + DARK) * gain - DARK
                write(state, at, luma)
                for c in range(2):
                    at += LANES
                    write(state, at, read(state, at) * gain + share * field_at(field, TINT_U + c, y, x) * luma)
