"""Renders a script of actors and conditions into frames and ground-truth masks."""

import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np

from stillwatch.errors import SettingsError
from stillwatch.imaging.frame import Frame
from stillwatch.imaging.pixels import Pixels
from stillwatch.simulation.background import Background
from stillwatch.simulation.car import Car
from stillwatch.simulation.props import Parcel
from stillwatch.simulation.routes import crossing, standing
from stillwatch.simulation.script import Element
from stillwatch.simulation.shot import Floats, Shot
from stillwatch.simulation.walker import Walker

_ROUND = 54.0  # seconds
_NOISE_STARTS = 1 << 18  # each frame reads one long run of noise from a different place


def _default_script() -> tuple[list[Element], float]:
    """Two rounds of visits, and their length in seconds. One caller leaves a parcel, and the next takes it."""
    parcel = Parcel(standing(41, 41 + _ROUND, x=0.24, y=0.72), size=0.08)
    return [*_visits(0), *_visits(_ROUND), parcel], 2 * _ROUND


def _visits(start: float) -> list[Element]:
    """A passer-by, a car and a caller at the door, about ten quiet seconds apart."""
    to_the_door = [(34, 1.1, 0.95), (38, 0.35, 0.8, 0.9), (39.5, 0.18, 0.7, 0.8), (42, 0.18, 0.7, 0.8)]
    route = [(start + time, *place) for time, *place in [*to_the_door, (43.5, 0.3, 0.84), (46.5, -0.12, 0.97)]]
    return [
        Walker(crossing(start + 3.7, 6), shadow=0.25),
        Car(crossing(start + 20, 4, y=0.95, leftward=True, margin=0.35)),
        Walker(route, size=0.44, coat=(215, 170, 40), shadow=0.25),
    ]


class Scene:
    """The same arguments and time always give the same picture, in whatever order times are asked for.

    With no `script`, three visits repeat for ever; an empty one gives an empty drive. A script repeats every `period`
    seconds, if given. `wind` scales the tree's sway, and `noise` is the sensor's, in grey levels.
    """

    def __init__(
        self,
        script: Iterable[Element] | None = None,
        *,
        width: int = 320,
        height: int = 240,
        seed: int = 0,
        colour: bool = True,
        wind: float = 1.0,
        noise: float = 2.0,
        period: float | None = None,
    ) -> None:
        if not (16 <= width <= 4096 and 16 <= height <= 4096):
            raise SettingsError(f"a scene's sides must be from 16 to 4096 pixels, not {width}x{height}")
        self.script, self.period = _default_script() if script is None else (list(script), period)
        self.width, self.height, self.seed, self.colour, self.noise = width, height, seed, colour, noise
        self._background = Background(width + width % 2, height + height % 2, seed, wind)
        self._grain = np.random.default_rng(seed).standard_normal(
            (width + 1) * (height + 1) + _NOISE_STARTS, np.float32
        )

    def frame(self, time: float) -> Frame:
        shot = self._shoot(time)
        luma = self._sense(shot.luma, 0, shot.noise, shot.random)[: self.height, : self.width]
        if not self.colour:
            return Frame.from_grey(luma, time)
        u, v = self._sense(shot.chroma, 128, shot.noise / 2, shot.random)
        return Frame(time, luma, (u, v), full_range=True)

    def mask(self, time: float) -> Pixels:
        """The ground truth: 255 on walkers and cars, moving or not, and 0 elsewhere, shadows included."""
        return self._shoot(time).truth[: self.height, : self.width]

    def frames(self, seconds: float = math.inf, rate: float = 15.0) -> Iterator[Frame]:
        times = (index / rate for index in itertools.count())
        return map(self.frame, itertools.takewhile(lambda time: time < seconds, times))

    def _shoot(self, time: float) -> Shot:
        moment = time % self.period if self.period else time
        luma, chroma = self._background.view(time, sum(element.pan(moment) for element in self.script))
        random = np.random.default_rng([self.seed, abs(round(time * 1e6))])
        shot = Shot(moment, luma, chroma, np.zeros(luma.shape, np.uint8), self.noise, self.seed, random)
        for element in sorted(self.script, key=lambda element: (element.stage, element.depth(moment))):
            element.apply(shot)
        return shot

    def _sense(self, light: Floats, zero: int, noise: float, random: np.random.Generator) -> Pixels:
        start = random.integers(_NOISE_STARTS)
        light += self._grain[start : start + light.size].reshape(light.shape) * np.float32(noise)
        light += zero + 0.5
        return light.clip(0, 255, out=light).astype(np.uint8)
