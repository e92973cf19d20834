"""The static background image: a house, a fence, a lawn, a paved drive and a tree. It is two frames wide."""

import math

import numpy as np
from PIL import Image, ImageDraw

from stillwatch.simulation.shot import Colour, mottle
from stillwatch.simulation.sprite import shade

CROWN = (0.8, 0.23, 0.15, 0.19)
"""The tree's leaves: centre and radii, in fractions of the frame."""
_WHITE = (228, 226, 218)


def paint_scenery(width: int, height: int, random: np.random.Generator) -> Image.Image:
    """An RGB picture of (2 * width, height) pixels."""
    painter = _Painter(width, height, random)
    for step in range(32):
        painter.box(0, step / 64, 2, 0.6, (150 + 2 * step, 185 + step, 228))
    painter.tiles((0.5, 0.42, 2, 0.6), (0.022, 0.18), (150, 122, 88), joint=(84, 66, 48))
    painter.box(0, 0.6, 2, 0.72, (88, 128, 62))
    painter.tiles((0, 0.72, 2, 1), (0.085, 0.04), (150, 146, 138), joint=(116, 112, 104))
    painter.house()
    painter.garage()
    painter.box(CROWN[0] - 0.012, 0.3, CROWN[0] + 0.012, 0.665, (78, 58, 42))
    painter.foliage(CROWN, leaves=1100)
    painter.foliage((0.43, 0.6, 0.09, 0.045), leaves=300)
    painter.foliage((1.14, 0.52, 0.12, 0.12), leaves=900)
    return painter.weathered()


class _Painter:
    """Draws in fractions of one frame."""

    def __init__(self, width: int, height: int, random: np.random.Generator) -> None:
        self._width, self._height, self._random = width, height, random
        self._image = Image.new("RGB", (2 * width, height))
        self._pen = ImageDraw.Draw(self._image)

    def box(self, left: float, top: float, right: float, bottom: float, colour: Colour) -> None:
        corners = (left * self._width, top * self._height, right * self._width, bottom * self._height)
        self._pen.rectangle(corners, colour)

    def tiles(
        self, area: tuple[float, float, float, float], tile: tuple[float, float], colour: Colour, joint: Colour
    ) -> None:
        """Bricks, slabs or boards in staggered rows, no two quite alike."""
        left, top, right, bottom = area
        self.box(*area, joint)
        for row in range(round((bottom - top) / tile[1])):
            y = top + row * tile[1]
            for x in np.arange(left - row % 2 * tile[0] / 2, right - 0.005, tile[0]):
                tone = shade(colour, self._random.uniform(0.88, 1.12))
                self.box(max(x, left), y, min(x + tile[0] - 0.005, right), y + tile[1] - 0.006, tone)

    def house(self) -> None:
        self.tiles((0, 0.04, 0.56, 0.64), (0.045, 0.025), (166, 104, 80), joint=(176, 164, 148))
        self.box(0, 0, 0.59, 0.04, (72, 70, 76))
        self.box(0.1, 0.25, 0.25, 0.64, _WHITE)
        self.tiles((0.113, 0.27, 0.24, 0.63), (0.2, 0.12), (44, 88, 76), joint=(26, 56, 48))
        self.box(0.22, 0.45, 0.228, 0.475, (215, 190, 110))
        self.box(0.085, 0.63, 0.265, 0.72, (172, 168, 160))
        self.box(0.278, 0.26, 0.298, 0.305, (240, 225, 170))
        self.box(0.34, 0.22, 0.51, 0.45, _WHITE)
        for left in (0.35, 0.429):
            self.box(left, 0.235, left + 0.071, 0.325, (98, 122, 146))
            self.box(left, 0.335, left + 0.071, 0.435, (66, 84, 104))

    def garage(self) -> None:
        self.tiles((1.3, 0.16, 1.9, 0.72), (0.07, 0.04), (196, 186, 160), joint=(150, 142, 124))
        self.box(1.27, 0.11, 1.93, 0.16, (92, 62, 54))
        self.tiles((1.38, 0.3, 1.82, 0.72), (1, 0.06), (74, 90, 116), joint=(40, 50, 66))

    def foliage(self, outline: tuple[float, float, float, float], leaves: int) -> None:
        x, y, x_radius, y_radius = outline
        for spread, angle, tone in self._random.random((leaves, 3)):
            reach = math.sqrt(spread) * (0.92 + 0.08 * math.sin(5 * math.tau * angle))
            across, down = reach * math.cos(math.tau * angle), reach * math.sin(math.tau * angle)
            left, top = (x + across * x_radius - 0.009) * self._width, (y + down * y_radius - 0.008) * self._height
            leaf = (left, top, left + 0.018 * self._width, top + 0.016 * self._height)
            self._pen.ellipse(leaf, shade((66, 112, 48), 0.55 + 0.8 * tone - 0.2 * down))

    def weathered(self) -> Image.Image:
        """Add stains and grain to all but the sky."""
        size, pixels = self._image.size, np.asarray(self._image)
        grain = 0.025 * mottle(self._random, size, self._height / 9)
        grain += 0.04 * mottle(self._random, size, self._height / 110)
        grain[pixels[..., 2] == 228] *= 0.15
        return Image.fromarray((pixels * (1 + grain[..., None])).clip(0, 255).astype(np.uint8))
