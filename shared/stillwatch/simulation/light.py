"""Changes of light."""

import math
from dataclasses import dataclass

import numpy as np

from stillwatch.simulation.script import Condition, Stage
from stillwatch.simulation.shot import Floats, Shot, mottle, smoothstep


@dataclass(frozen=True, kw_only=True)
class Exposure(Condition):
    """The camera steps its exposure, and the whole picture with it."""

    stage = Stage.CAMERA
    gain: float = 1.5

    def affect(self, shot: Shot, strength: float) -> None:
        shot.light(self.gain**strength)


@dataclass(frozen=True, kw_only=True)
class Cloud(Condition):
    """Soft patches of shade drift across, taking away up to `shade` of the light."""

    stage = Stage.LIGHT
    fade: float = 2.0
    shade: float = 0.45

    def affect(self, shot: Shot, strength: float) -> None:
        x, y = shot.grid()
        drift = 0.15 * (shot.time - self.start)
        cover = smoothstep(0.6 + 0.6 * np.sin(4 * (x - drift) + 1.5 * np.sin(3 * y + drift)))
        shot.light(1 - self.shade * strength * cover)


@dataclass(frozen=True, kw_only=True)
class Lamp(Condition):
    """A warm pool of light, `gain` times as bright at its centre. `at` and `radius` are fractions of the frame."""

    stage = Stage.LIGHT
    fade: float = 0.1
    gain: float = 1.9
    at: tuple[float, float] = (0.29, 0.45)
    radius: float = 0.4

    def affect(self, shot: Shot, strength: float) -> None:
        pool = strength * _pool(shot, self.at, self.radius)
        shot.light(1 + (self.gain - 1) * pool)
        warmth = 0.05 * pool[::2, ::2] * shot.luma[::2, ::2]
        shot.chroma[0] -= warmth
        shot.chroma[1] += warmth


@dataclass(frozen=True, kw_only=True)
class Infrared(Condition):
    """Night mode: colour goes, leaves turn pale, and the camera's own lamp lights the middle most."""

    stage = Stage.CAMERA

    def affect(self, shot: Shot, strength: float) -> None:
        greenness = (-shot.chroma[0] - shot.chroma[1]).clip(0, None)
        shot.luma += 2 * strength * greenness.repeat(2, axis=0).repeat(2, axis=1)
        shot.chroma *= 1 - strength
        shot.light(1 + strength * (0.7 * _pool(shot, (0.5, 0.6), 0.5) - 0.55))
        shot.noise *= 1 + strength


@dataclass(frozen=True, kw_only=True)
class Dusk(Condition):
    """The light falls to `gain`, and the sensor's noise rises to `noise` grey levels."""

    stage = Stage.LIGHT
    fade: float = 10.0
    gain: float = 0.4
    noise: float = 7.0

    def affect(self, shot: Shot, strength: float) -> None:
        shot.light(self.gain**strength)
        shot.noise += strength * (self.noise - shot.noise)


@dataclass(frozen=True, kw_only=True)
class PassingShadow(Condition):
    """The shadow of something out of view slides over the ground, once every `seconds`."""

    stage = Stage.GROUND
    shade: float = 0.4
    seconds: float = 5.0
    y: float = 0.84

    def affect(self, shot: Shot, strength: float) -> None:
        x, y = shot.grid()
        centre = -0.35 + 1.7 * ((shot.time - self.start) / self.seconds % 1)
        distance = np.hypot((x - centre + 0.8 * (y - self.y)) / 0.16, (y - self.y) / 0.11)
        shot.light(1 - self.shade * strength * smoothstep((1 - distance) * 6))


@dataclass(frozen=True, kw_only=True)
class Beam(Condition):
    """A headlight's or a torch's pool of light sweeps across, once every `seconds`. A greater `edge` is harder."""

    stage = Stage.LIGHT
    gain: float = 2.5
    seconds: float = 5.0
    y: float = 0.7
    radius: float = 0.2
    edge: float = 10.0

    def affect(self, shot: Shot, strength: float) -> None:
        x = -2 * self.radius + (1 + 4 * self.radius) * ((shot.time - self.start) / self.seconds % 1)
        pool = ((_pool(shot, (x, self.y), self.radius) - 0.4) * self.edge + 0.4).clip(0, 1)
        shot.light(1 + (self.gain - 1) * strength * pool)


@dataclass(frozen=True, kw_only=True)
class Floodlight(Condition):
    """A lamp to one side, which casts hard shadows about `patch` of the frame's height across, and so adds edges."""

    stage = Stage.LIGHT
    fade: float = 0.1
    gain: float = 3.0
    at: tuple[float, float] = (0.4, 0.5)
    radius: float = 0.7
    patch: float = 0.05

    def affect(self, shot: Shot, strength: float) -> None:
        shadows = mottle(np.random.default_rng(shot.seed), (shot.width, shot.height), self.patch * shot.unit)
        shot.light(1 + (self.gain - 1) * strength * _pool(shot, self.at, self.radius) * smoothstep(0.8 + 2 * shadows))


@dataclass(frozen=True, kw_only=True)
class MainsFlicker(Condition):
    """Bands that roll down the picture, where a lamp beats with a rolling shutter."""

    stage = Stage.LIGHT
    depth_of_bands: float = 0.1

    def affect(self, shot: Shot, strength: float) -> None:
        _, y = shot.grid()
        shot.light(1 + self.depth_of_bands * strength * np.sin(math.tau * (3 * y - 0.7 * shot.time)))


def _pool(shot: Shot, centre: tuple[float, float], radius: float) -> Floats:
    x, y = shot.grid()
    across, down = (x - centre[0]) / radius, (y - centre[1]) / radius
    pool: Floats = np.exp(-across * across) * np.exp(-down * down)
    return pool
