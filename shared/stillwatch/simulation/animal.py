"""A four-legged animal, seen from the side."""

import math
from collections.abc import Sequence

from stillwatch.simulation.actors import Actor
from stillwatch.simulation.shot import Colour
from stillwatch.simulation.sprite import Sprite, shade


class Animal(Actor):
    """Trots in step with the ground covered, and raises and lowers its head. `size` is as for a Walker."""

    extent = (1.2, 1.15)
    weave = 0.06

    def __init__(
        self, route: Sequence[Sequence[float]], *, size: float = 0.1, fur: Colour = (90, 70, 50), shadow: float = 0.0
    ) -> None:
        super().__init__(route, size, shadow)
        self.fur = fur

    def draw(self, sprite: Sprite, time: float) -> None:
        stride = 0.2 * math.sin(math.tau * self.route.travelled(time) / self.size)
        for hip, swing in (-0.5, stride), (-0.4, -stride), (0.35, -stride), (0.45, stride):
            sprite.limb([(hip, 0.5), (hip + swing, 0.05)], 0.07, shade(self.fur, 0.8))
        sprite.limb([(-0.6, 0.7), (-1.05, 0.6 + 0.15 * math.sin(2 * time))], 0.05, self.fur)
        sprite.limb([(0.0, 0.6), (-0.45, 0.6)], 0.28, self.fur)
        sprite.limb([(0.0, 0.6), (0.4, 0.62)], 0.28, self.fur)
        head = 0.85, 0.65 + 0.22 * math.sin(0.9 * time)
        sprite.limb([(0.45, 0.65), head], 0.13, self.fur)
        sprite.disc(head, 0.2, shade(self.fur, 1.15))
