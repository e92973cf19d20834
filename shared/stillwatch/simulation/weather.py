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


@dataclass(frozen=True, kw_only=True)
class Moth(Condition):
    """A blurred, bright insect that flutters near the lens for `seconds`, once in every `period`.

    `size` is its radius and `speed` its pace in a second, both as shares of a 4:3 frame's height.
    """

    stage = Stage.AIR
    size: float = 0.035
    speed: float = 1.0
    seconds: float = 0.9
    period: float = 4.0

    def affect(self, shot: Shot, strength: float) -> None:
        flight, age = divmod(shot.time - self.start, self.period)
        if age >= self.seconds:
            return
        habits = np.random.default_rng([shot.seed, int(flight)])
        place = habits.uniform(0.15, 0.85, 2) * (shot.width, shot.height)
        drift = habits.normal(0, 0.7, 2) * age
        flutter = (np.sin(math.tau * (habits.uniform(1, 4, (2, 2)) * age + habits.random((2, 2)))) * 0.025).sum(axis=1)
        x, y = place + (drift + flutter) * self.speed * shot.unit
        radius = self.size * shot.unit * shot.random.uniform(0.8, 1.2)  # its wings beat
        across, down = (np.arange(shot.width) - x) / radius, (np.arange(shot.height)[:, None] - y) / radius
        shot.veil(250, habits.uniform(0.5, 1) * strength * np.exp(-(across**2) / 2) * np.exp(-(down**2) / 2))


@dataclass(frozen=True, kw_only=True)
class Snow(Condition):
    """Flakes that drift down slowly enough to be followed. `size` is the nearest's, as a share of the height."""

    stage = Stage.AIR
    flakes: int = 20
    size: float = 0.03
    speed: float = 0.3
    wind: float = 0.0

    def affect(self, shot: Shot, strength: float) -> None:
        flakes = Image.new("F", (shot.width, shot.height))
        pen = ImageDraw.Draw(flakes)
        for x, y, nearness in np.random.default_rng(shot.seed).random((self.flakes, 3)):
            fallen = shot.time * self.speed * (1 + 2 * nearness) / 3
            x, y = (x + self.wind * fallen) % 1 * shot.width, (y + fallen) % 1 * shot.height
            radius = 0.5 + self.size * shot.unit * nearness / 2
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), 0.9 * strength)
        shot.veil(235, np.asarray(flakes))


@dataclass(frozen=True, kw_only=True)
class Web(Condition):
    """A lit strand, out of focus, that sways by `reach` about the line through `x`. All are shares of the frame."""

    stage = Stage.AIR
    fade: float = 1.0
    x: float = 0.4
    lean: float = 0.2
    reach: float = 0.04
    thickness: float = 0.01
    opacity: float = 0.55
    pace: float = 0.35
    """Swings a second."""
    level: bool = False
    """It runs across the view, and not down it."""

    def affect(self, shot: Shot, strength: float) -> None:
        across, along = shot.grid()[:: -1 if self.level else 1]
        turns = math.tau * self.pace * shot.time
        swing = self.reach * (math.sin(turns) + 0.4 * math.sin(2.7 * turns + 1))
        distance = (across - self.x - self.lean * (along - 0.5) - swing * 4 * along * (1 - along)) / self.thickness
        shot.veil(245, self.opacity * strength * np.exp(-np.minimum(distance * distance, 30)))
