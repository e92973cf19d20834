"""Things that are no visitors: a parcel, a post that hides those behind it, a cloth in the wind, and a screen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stillwatch.simulation.actors import Actor
from stillwatch.simulation.script import Condition, Stage
from stillwatch.simulation.shot import Colour, Shot, smoothstep
from stillwatch.simulation.sprite import Sprite, shade


class Parcel(Actor):
    """A taped box, which is there for as long as its route lasts. `size` is as for a Walker."""

    extent = (0.7, 1.05)
    weave = 0.03

    def __init__(self, route: Sequence[Sequence[float]], *, size: float = 0.09, paper: Colour = (120, 70, 25)) -> None:
        super().__init__(route, size, shadow=0.0)
        self.paper = paper

    def draw(self, sprite: Sprite, time: float) -> None:
        sprite.box(-0.65, 0, 0.65, 1, self.paper)
        sprite.box(-0.08, 0, 0.08, 1, shade(self.paper, 0.6))


@dataclass(frozen=True, kw_only=True)
class Post(Condition):
    """An upright in front of everyone. `x` and `width` are fractions of the frame."""

    stage = Stage.AIR
    x: float = 0.5
    width: float = 0.04

    def affect(self, shot: Shot, strength: float) -> None:
        behind = abs(shot.grid()[0] - self.x) < self.width / 2
        shot.veil(70, behind.astype(np.float32))
        shot.truth *= ~behind


@dataclass(frozen=True, kw_only=True)
class Tarpaulin(Condition):
    """A creased sheet along the left of the view, `width` of it wide, that billows by `reach` in gusts."""

    stage = Stage.AIR
    width: float = 0.25
    reach: float = 0.04
    brightness: float = 110.0
    pace: float = 0.5
    """Flaps a second."""

    def affect(self, shot: Shot, strength: float) -> None:
        x, y = shot.grid()
        turns = math.tau * self.pace * shot.time
        gust = 0.6 + 0.4 * math.sin(0.23 * turns + shot.seed)
        billow = self.reach * gust * (np.sin(turns + 4 * y) + 0.5 * np.sin(2.3 * turns - 9 * y))
        along = x / (self.width * (0.6 + 0.6 * y) + billow).clip(0.02, None)
        creases = 1 + 0.25 * np.sin(11 * along + 5 * y) * np.sin(4 * along - 7 * y + 20 * billow)
        cover = smoothstep((1 - along) * 30)
        shot.veil(self.brightness * creases, cover)
        shot.truth *= cover < 0.5


@dataclass(frozen=True, kw_only=True)
class Screen(Condition):
    """A panel that shows new random `cells` (across and down) `rate` times a second. Its `box` is in fractions."""

    stage = Stage.GROUND
    box: tuple[float, float, float, float] = (0.35, 0.25, 0.5, 0.42)
    cells: int = 8
    rate: float = 30.0

    def affect(self, shot: Shot, strength: float) -> None:
        left, top, right, bottom = (np.array(self.box) * ((shot.width, shot.height) * 2)).astype(int)
        panel = shot.luma[top:bottom, left:right]
        shown = np.random.default_rng([shot.seed, int(shot.time * self.rate)]).uniform(10, 245, (self.cells,) * 2)
        rows, columns = (np.arange(side) * self.cells // side for side in panel.shape)
        panel += strength * (shown[rows[:, None], columns] - panel)
