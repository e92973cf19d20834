"""Camera shake and tampering."""

import math
from dataclasses import dataclass

import numpy as np

from stillwatch.simulation.script import Condition, Stage
from stillwatch.simulation.shot import Floats, Shot, smoothstep


@dataclass(frozen=True, kw_only=True)
class Shake(Condition):
    """The mount trembles by up to `reach`, a share of a 4:3 frame's height."""

    stage = Stage.CAMERA
    reach: float = 0.015

    def affect(self, shot: Shot, strength: float) -> None:
        turns, reach = math.tau * shot.time, self.reach * strength * shot.unit
        right = reach * (0.6 * math.sin(2.3 * turns) + 0.4 * math.sin(6.1 * turns + 1))
        down = reach * (0.6 * math.sin(3.1 * turns + 2) + 0.4 * math.sin(7.3 * turns))
        shot.luma = _shifted(_shifted(shot.luma, right, -1), down, -2)
        shot.chroma = _shifted(_shifted(shot.chroma, right / 2, -1), down / 2, -2)
        truth = _shifted(_shifted(shot.truth.astype(np.float32), right, -1), down, -2)
        shot.truth = (truth > 127) * np.uint8(255)


@dataclass(frozen=True, kw_only=True)
class Covered(Condition):
    """Something dark is pulled down over the lens."""

    stage = Stage.CAMERA
    fade: float = 0.3
    brightness: float = 14.0

    def affect(self, shot: Shot, strength: float) -> None:
        x, y = shot.grid()
        opacity = smoothstep((1.25 * strength - y) * 4)
        shot.veil(self.brightness * (0.8 + 0.4 * x), 0.985 * opacity)
        shot.truth *= opacity < 0.5


@dataclass(frozen=True, kw_only=True)
class Blinded(Condition):
    """A torch shines into the lens."""

    stage = Stage.CAMERA
    fade: float = 0.3

    def affect(self, shot: Shot, strength: float) -> None:
        x, y = shot.grid()
        glare = strength * (1.1 - 0.3 * np.hypot(x - 0.55, y - 0.45)).clip(0, 1)
        shot.veil(270, glare)
        shot.truth *= glare < 0.8


@dataclass(frozen=True, kw_only=True)
class Turned(Condition):
    """The camera is swung to the right `by` up to one frame width. Routes stay in fractions of the frame."""

    stage = Stage.CAMERA
    fade: float = 0.5
    by: float = 0.7

    def pan(self, time: float) -> float:
        return self.by * self.strength(time)

    def affect(self, shot: Shot, strength: float) -> None:
        """The scene has already taken its background from `pan`."""


def _shifted(planes: Floats, distance: float, axis: int) -> Floats:
    """Moved along one axis by any fraction of a pixel, with the edge repeated."""
    whole = math.floor(distance)
    places = np.arange(planes.shape[axis]) - whole
    near, far = (planes.take(places - step, axis, mode="clip") for step in (0, 1))
    return near + (far - near) * np.float32(distance - whole)
