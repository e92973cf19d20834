"""Small things in the air, close to the lens."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from stillwatch.simulation.script import Condition, Stage
from stillwatch.simulation.shot import Shot


@dataclass(frozen=True, kw_only=True)
class Rain(Condition):
    """Bright streaks, `drops` in each frame, too quick to be in the next."""

    stage = Stage.AIR
    drops: int = 90

    def affect(self, shot: Shot, strength: float) -> None:
        streaks = Image.new("F", (shot.width, shot.height))
        pen = ImageDraw.Draw(streaks)
        for x, y, nearness in shot.random.random((round(self.drops * strength), 3)):
            length = shot.unit * (0.03 + 0.08 * nearness)
            left, top = x * shot.width, y * (shot.height + length) - length
            thickness = max(1, round(shot.unit * 0.007 * nearness))
            pen.line((left, top, left + 0.2 * length, top + length), 0.2 + 0.35 * nearness, thickness)
        shot.veil(225, np.asarray(streaks))


@dataclass(frozen=True, kw_only=True)
class Insects(Condition):
    """Bright specks that dart in and out of view, smeared by their speed. `size` is a share of a 4:3 frame's height."""

    stage = Stage.AIR
    count: int = 3
    size: float = 0.02

    def affect(self, shot: Shot, strength: float) -> None:
        specks = Image.new("F", (shot.width, shot.height))
        pen = ImageDraw.Draw(specks)
        for habits in np.random.default_rng(shot.seed).random((self.count, 2, 3, 2)):
            # Along each axis, a flight is the sum of a slow sweep, a swerve and a flutter.
            pace = (0.7 + 0.6 * habits[..., 0]) * (0.25, 1.1, 3.7)
            radius = self.size * shot.unit / 2
            for moment in np.linspace(shot.time - 0.015, shot.time, 5):
                swings = np.sin(math.tau * (pace * moment + habits[..., 1])) @ (0.6, 0.16, 0.035)
                x, y = (0.5 + swings) * (shot.width, shot.height)
                pen.ellipse((x - radius, y - radius, x + radius, y + radius), 0.85 * strength)
        shot.veil(250, np.asarray(specks))
