"""A car, seen from the side."""

import math
from collections.abc import Sequence

from stillwatch.simulation.actors import Actor
from stillwatch.simulation.shot import Colour
from stillwatch.simulation.sprite import Sprite, shade

_GLASS, _TYRE, _CHROME = (45, 62, 75), (22, 22, 24), (190, 192, 198)
_BODY = [(-1.25, 0.16), (-1.27, 0.55), (-1.0, 0.96), (-0.6, 1.0), (0.2, 0.99), (0.65, 0.64), (1.2, 0.53), (1.28, 0.16)]
_WINDOWS = [
    [(-1.05, 0.66), (-0.9, 0.9), (-0.32, 0.92), (-0.32, 0.65)],
    [(-0.24, 0.65), (-0.24, 0.92), (0.17, 0.91), (0.52, 0.64)],
]


class Car(Actor):
    """Perfectly still wherever its route pauses. `size` and `shadow` are as for a Walker."""

    extent = (1.3, 1.02)
    weave = 0.02

    def __init__(
        self,
        route: Sequence[Sequence[float]],
        *,
        size: float = 0.23,
        paint: Colour = (170, 35, 35),
        shadow: float = 0.0,
    ) -> None:
        super().__init__(route, size, shadow)
        self.paint = paint

    def draw(self, sprite: Sprite, time: float) -> None:
        sprite.polygon(_BODY, self.paint)
        sprite.box(-1.25, 0.16, 1.27, 0.27, shade(self.paint, 0.55))
        sprite.box(-1.24, 0.5, 1.1, 0.53, shade(self.paint, 1.35))
        for window in _WINDOWS:
            sprite.polygon(window, _GLASS)
        for seam in (-0.29, 0.52):
            sprite.box(seam, 0.27, seam + 0.015, 0.63, shade(self.paint, 0.5))
            sprite.box(seam - 0.7, 0.55, seam - 0.58, 0.575, _CHROME)
        sprite.box(1.08, 0.4, 1.23, 0.5, (250, 245, 215))
        sprite.box(-1.26, 0.42, -1.17, 0.56, (230, 110, 30))
        turn = -7 * self.route.travelled(time) / self.size
        for axle in (-0.75, 0.78):
            sprite.disc((axle, 0.21), 0.22, _TYRE)
            sprite.disc((axle, 0.21), 0.125, _CHROME)
            x, y = 0.1 * math.cos(turn), 0.1 * math.sin(turn)
            sprite.limb([(axle - x, 0.21 - y), (axle + x, 0.21 + y)], 0.02, shade(_CHROME, 0.5))
