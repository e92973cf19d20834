"""Camera shake and tampering."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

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


@dataclass(frozen=True, kw_only=True)
class Haze(Condition):
    """Mist, or infrared glare on the glass, leaves this share of the `contrast` on a grey of this `brightness`."""

    stage = Stage.CAMERA
    contrast: float = 0.3
    brightness: float = 60.0

    def affect(self, shot: Shot, strength: float) -> None:
        shot.veil(self.brightness, strength * (1 - self.contrast))


@dataclass(frozen=True, kw_only=True)
class FocusHunting(Condition):
    """The picture blurs, by up to `blur` of its height, and sharpens again, once every `seconds`."""

    stage = Stage.CAMERA
    blur: float = 0.01
    seconds: float = 3.0

    def affect(self, shot: Shot, strength: float) -> None:
        radius = self.blur * shot.unit * strength * math.sin(math.pi * (shot.time - self.start) / self.seconds) ** 2
        for axis in (-1, -2):
            for reach in (radius, radius / 2):
                shot.luma = (_shifted(shot.luma, reach, axis) + _shifted(shot.luma, -reach, axis)) / 2


@dataclass(frozen=True, kw_only=True)
class KeyframePulse(Condition):
    """A starved encoder's errors, of `size` grey levels in blocks, which jump at each keyframe."""

    stage = Stage.CAMERA
    size: float = 3.0
    seconds: float = 2.0

    def affect(self, shot: Shot, strength: float) -> None:
        keyframe = np.random.default_rng([shot.seed, int((shot.time - self.start) / self.seconds)])
        errors = keyframe.normal(0, self.size * strength, (shot.height // 8 + 1, shot.width // 8 + 1))
        shot.luma += errors.repeat(8, axis=0).repeat(8, axis=1)[: shot.height, : shot.width]


@dataclass(frozen=True, kw_only=True)
class PacketLoss(Condition):
    """The decoder repeats the last good row, at `y`, down the rest of the picture."""

    stage = Stage.CAMERA
    y: float = 0.5

    def affect(self, shot: Shot, strength: float) -> None:
        row = int(self.y * shot.height / 2)
        shot.luma[2 * row :], shot.chroma[:, row:] = shot.luma[2 * row], shot.chroma[:, row, None]
        shot.truth[2 * row :] = 0


@dataclass(frozen=True, kw_only=True)
class Clock(Condition):
    """The time, burnt into the top left corner in digits `size` of the frame's height."""

    stage = Stage.CAMERA
    size: float = 0.06

    def affect(self, shot: Shot, strength: float) -> None:
        text, minutes_and_seconds = Image.new("L", (60, 12)), divmod(50 + int(shot.time), 60)
        ImageDraw.Draw(text).text((2, 0), "23:{:02}:{:02}".format(*minutes_and_seconds), 255)
        height = round(1.5 * self.size * shot.height)
        ink = np.asarray(text.resize((5 * height, height), Image.Resampling.BILINEAR))[:, : shot.width] / 255
        corner = shot.luma[:height, : ink.shape[1]]
        corner += (250 - corner) * ink


def _shifted(planes: Floats, distance: float, axis: int) -> Floats:
    """Moved along one axis by any fraction of a pixel, with the edge repeated."""
    whole = math.floor(distance)
    places = np.arange(planes.shape[axis]) - whole
    near, far = (planes.take(places - step, axis, mode="clip") for step in (0, 1))
    return near + (far - near) * np.float32(distance - whole)
