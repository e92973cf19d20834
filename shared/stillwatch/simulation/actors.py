"""What walkers and cars share: a route, a shadow, and being drawn into the shot and its true mask."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from stillwatch.simulation.routes import Route
from stillwatch.simulation.script import Element, Stage
from stillwatch.simulation.shot import Shot, mottle
from stillwatch.simulation.sprite import Extent, Sprite

_SHADOW_LEAN, _SHADOW_DROP = 0.9, -0.22  # where the top of the head falls, in heights from the feet


class Actor(Element):
    stage = Stage.ACTORS
    extent: ClassVar[Extent]
    weave: ClassVar[float]
    """The contrast of the texture that moves with it."""

    def __init__(self, route: Sequence[Sequence[float]], size: float, shadow: float) -> None:
        self.route = Route(route)
        self.size = size
        self.shadow = shadow
        self._texture = 1 + self.weave * mottle(np.random.default_rng(0), (96, 96), cell=2.5)

    @abstractmethod
    def draw(self, sprite: Sprite, time: float) -> None:
        """Draw it facing right, one unit tall, with its feet at the origin and y upwards."""

    def depth(self, time: float) -> float:
        return self.route.at(time).y

    def apply(self, shot: Shot) -> None:
        if not self.route.start <= shot.time <= self.route.end:
            return
        place = self.route.at(shot.time)
        feet = (place.x * shot.width, place.y * shot.height)
        height = self.size * place.scale * shot.unit
        across = (self.route.facing(shot.time) * height, 0.0)
        if self.shadow:
            shadow = Sprite(shot, self.extent, feet, across, up=(_SHADOW_LEAN * height, _SHADOW_DROP * height))
            if shadow.in_view:
                self.draw(shadow, shot.time)
                shadow.darken(self.shadow)
        body = Sprite(shot, self.extent, feet, across, up=(0.0, -height))
        if body.in_view:
            self.draw(body, shot.time)
            body.paste(self._texture)
