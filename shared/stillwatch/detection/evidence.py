"""Weighs, for each pixel, the evidence that it is not background: a soft score from 0 to 1."""

from stillwatch.detection.background import field_index
from stillwatch.detection.canvas import Floats, canvas, read, total, write
from stillwatch.jit import inlined, kernel
from stillwatch.models.layout import LANES, MEAN, VARIANCE, WEIGHT, State
from stillwatch.models.vectors import WIDTH, Vector, any_of, filled, maximum, minimum, where

THRESHOLD = 8.0
UNREST = 20.0
LEAST_WEIGHT = 0.1
NEIGHBOUR = 2.0
SHADE = 0.7
SHADE_COST = 0.2


class Evidence:
    def __init__(self, shape: tuple[int, int]) -> None:
        self.scores = canvas(*shape)
        self.smooth = canvas(*shape)

    def weigh(self, relit: Floats, backdrop: Floats, state: State, unrest: Floats, threshold: float) -> float:
        typical = _score(relit, backdrop, state, unrest, threshold, self.scores)
        _blur(self.scores, self.smooth)
        return typical


@inlined
def _distance(sample: tuple[Vector, Vector, Vector], means: Floats, at: int, step: int) -> Vector:
    y, u, v = sample[0] - read(means, at), sample[1] - read(means, at + step), sample[2] - read(means, at + 2 * step)
    return y * y + u * u + v * v


@kernel
def _score(relit: Floats, backdrop: Floats, state: State, unrest: Floats, threshold: float, scores: Floats) -> float:
    size, width = scores.size, scores.shape[1]
    typical = filled(0)
    for at in range(0, size, WIDTH):
        sample, slack = (
            (read(relit, at), read(relit, size + at), read(relit, 2 * size + at)),
            read(relit, 3 * size + at),
        )
        variance = read(backdrop, 3 * size + at) + slack
        score = _distance(sample, backdrop, at, size) / variance
        restless = read(unrest, at)
        limit = threshold * (1 + UNREST * restless)
        if any_of(score * 3 > limit):
            by, bu, bv = read(backdrop, at), read(backdrop, size + at), read(backdrop, 2 * size + at)
            shade = minimum(maximum(sample[0] / (by + 1), SHADE), 1)
            y, u, v, lost = sample[0] - by * shade, sample[1] - bu * shade, sample[2] - bv * shade, by * (1 - shade)
            score = minimum(score, (y * y + u * u + v * v + SHADE_COST * lost * lost) / variance)
            for slot in range(1, state.shape[1]):
                counts = read(state, field_index(state, at, slot, WEIGHT)) > LEAST_WEIGHT
                if not any_of(counts):
                    break
                other = _distance(sample, state, field_index(state, at, slot, MEAN), LANES)
                other /= read(state, field_index(state, at, slot, VARIANCE)) + slack
                score = where(counts, minimum(score, other), score)
            nearest = filled(1e9)
            for step in (-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1):
                nearest = minimum(nearest, _distance(sample, backdrop, at + step, size))
            score = minimum(score, NEIGHBOUR * nearest / variance + 1)
        typical += minimum(score, 2)
        write(scores, at, score / (score + limit))
    return float(total(typical)) / size


@kernel
def _blur(scores: Floats, smooth: Floats) -> None:
    height, width = scores.shape
    for y in range(height):
        up, down = width if y else 0, width if y < height - 1 else 0
        for at in range(y * width, (y + 1) * width, WIDTH):
            blurred = filled(0)
            for step, weight in ((-up, 1), (0, 2), (down, 1)):
                blurred += (read(scores, at + step - 1) + 2 * read(scores, at + step) + read(scores, at + step + 1)) * (
                    weight / 16
                )
            write(smooth, at, blurred)
