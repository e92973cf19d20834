"""A person, seen from the side."""

import math
from collections.abc import Sequence

from stillwatch.simulation.actors import Actor
from stillwatch.simulation.shot import Colour
from stillwatch.simulation.sprite import Point, Sprite, shade

_SKIN, _HAIR, _SHOES = (205, 160, 130), (55, 40, 30), (30, 28, 28)
_STRIDE = 0.62  # frame widths that two steps cover, for a walker as tall as the frame


class Walker(Actor):
    """Swings arms and legs in step with the ground covered, and sways a little when standing.

    `size` is the height, as a share of a 4:3 frame's. `shadow` is the share of light that the cast shadow takes away.
    `waves` is the span of seconds in which one arm waves. `sway` of 0 makes a statue.
    """

    extent = (0.42, 1.2)
    weave = 0.1

    def __init__(
        self,
        route: Sequence[Sequence[float]],
        *,
        size: float = 0.4,
        coat: Colour = (40, 75, 150),
        trousers: Colour = (48, 48, 58),
        shadow: float = 0.0,
        waves: tuple[float, float] | None = None,
        sway: float = 0.006,
    ) -> None:
        super().__init__(route, size, shadow)
        self.coat, self.trousers, self.waves, self.sway = coat, trousers, waves, sway

    def draw(self, sprite: Sprite, time: float) -> None:
        phase = math.tau * self.route.travelled(time) / (_STRIDE * self.size)
        pace = (self.route.travelled(time + 0.2) - self.route.travelled(time - 0.2)) / 0.4
        vigour = min(1.0, pace / (0.05 * self.size))
        lean = self.sway * math.sin(1.3 * time) + 0.015 * vigour
        self._arm(sprite, lean, 0.5 * vigour * math.sin(phase), 0.4, shade(self.coat, 0.7))
        self._leg(sprite, phase + math.pi, vigour, shade(self.trousers, 0.75))
        self._leg(sprite, phase, vigour, self.trousers)
        self._body(sprite, lean)
        if self.waves and self.waves[0] <= time <= self.waves[1]:
            swing = math.sin(math.tau * 1.4 * time)
            self._arm(sprite, lean, 2.1 + 0.35 * swing, 0.6 + 0.5 * swing, shade(self.coat, 0.85))
        else:
            self._arm(sprite, lean, -0.5 * vigour * math.sin(phase), 0.4, shade(self.coat, 0.85))

    def _body(self, sprite: Sprite, lean: float) -> None:
        outline = [(-0.09, 0.46), (-0.1, 0.78), (-0.05, 0.85), (0.05, 0.85), (0.1, 0.76), (0.09, 0.46)]
        sprite.polygon([(x + lean * y, y) for x, y in outline], self.coat)
        for y in (0.52, 0.61, 0.7):
            sprite.box(lean * y - 0.09, y, lean * y + 0.09, y + 0.025, shade(self.coat, 1.45))
        sprite.box(lean - 0.025, 0.84, lean + 0.025, 0.9, shade(_SKIN, 0.85))
        sprite.disc((lean - 0.004, 0.938), 0.062, _HAIR)
        sprite.disc((lean + 0.016, 0.918), 0.05, _SKIN)

    def _arm(self, sprite: Sprite, lean: float, angle: float, bend: float, colour: Colour) -> None:
        shoulder = (lean, 0.79)
        elbow = _hanging(shoulder, angle, 0.17)
        hand = _hanging(elbow, angle + bend, 0.16)
        sprite.limb([shoulder, elbow, hand], 0.033, colour)
        sprite.disc(hand, 0.03, _SKIN)

    def _leg(self, sprite: Sprite, phase: float, vigour: float, colour: Colour) -> None:
        hip, angle = (0.0, 0.5), 0.42 * vigour * math.sin(phase)
        knee = _hanging(hip, angle, 0.24)
        ankle = _hanging(knee, angle - 0.7 * vigour * max(0.0, math.cos(phase)), 0.23)
        sprite.limb([hip, knee], 0.058, colour)
        sprite.limb([knee, ankle], 0.043, colour)
        sprite.limb([(ankle[0] - 0.01, ankle[1] - 0.01), (ankle[0] + 0.06, ankle[1] - 0.01)], 0.022, _SHOES)


def _hanging(joint: Point, angle: float, length: float) -> Point:
    """The far end of a bone, swung forwards from straight down."""
    return joint[0] + length * math.sin(angle), joint[1] - length * math.cos(angle)
