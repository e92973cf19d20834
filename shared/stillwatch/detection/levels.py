"""The picture's black level, contrast and noise. Thresholds are set in these terms, and not in fixed grey levels."""

import numpy as np

from stillwatch.detection.buffers import Floats, distance
from stillwatch.simd.jit import kernel
from stillwatch.simd.planes import read_colour, total
from stillwatch.simd.vectors import WIDTH, filled

MIN_CONTRAST = 8.0  # grey levels
MAX_BLACK = 50.0  # a picture with nothing darker than this shows bright things, and not haze
MIN_NOISE = 0.1  # squared grey levels: about what rounding to 8 bits leaves
NOISE_LAG = 3  # pixels between the two that are compared, since compression spreads noise over its neighbours
_MEAN_SHARE = 0.5  # the noise is the value for which x / (x + noise) has this mean: about the median of x


class Levels:
    def __init__(self, image: Floats) -> None:
        self.black = 0.0
        """The luma of the darkest things in view. Haze and infrared glare raise it, and no shadow goes below it."""
        self.contrast = MIN_CONTRAST
        """The standard deviation of the background's luma."""
        self.noise = max(float(np.median(image[3, ::4, ::4])), MIN_NOISE)
        """The variance of a typical pixel's noise, summed over the channels."""
        self.measure_contrast(image)

    @property
    def pedestal(self) -> float:
        """Added to a luma, this gives the brightness against which a difference is judged (Weber's law)."""
        return self.contrast / 2 - self.black

    def measure_contrast(self, image: Floats) -> None:
        luma = np.sort(image[0, ::4, ::4], axis=None)
        luma = luma[min(luma.searchsorted(np.float32(1)), len(luma) - 1) :]  # pure black is a bar or a privacy zone
        self.black, self.contrast = min(float(luma[len(luma) // 50]), MAX_BLACK), max(float(luma.std()), MIN_CONTRAST)

    def measure_noise(self, compensated: Floats, image: Floats) -> None:
        self.noise = _noise(compensated, image, self.noise)


@kernel(allocates=False)
def _noise(compensated: Floats, image: Floats, noise: float) -> float:
    """One step of an M-estimator of scale, on a sample of the high-pass filtered difference from the background."""
    size, shares, count = image.size // 4, filled(0.0), 0
    for at in range(0, size - WIDTH, 13 * WIDTH):
        now, then = read_colour(compensated, at, size), read_colour(image, at, size)
        next_now, next_then = read_colour(compensated, at + NOISE_LAG, size), read_colour(image, at + NOISE_LAG, size)
        here = now[0] - then[0], now[1] - then[1], now[2] - then[2]
        there = next_now[0] - next_then[0], next_now[1] - next_then[1], next_now[2] - next_then[2]
        squared = 0.5 * distance(here, there)
        shares += squared / (squared + noise)
        count += WIDTH
    return float(max(noise * total(shares) / (count * _MEAN_SHARE), MIN_NOISE))
