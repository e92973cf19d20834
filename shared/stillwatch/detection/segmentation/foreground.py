"""The foreground score, from 0 to 1: each pixel's Mahalanobis distance to its best background explanation."""

from stillwatch.detection.blur import blur
from stillwatch.detection.buffers import Colour, Floats, aligned_zeros, clamp, distance
from stillwatch.detection.segmentation.background import Background, slot_index
from stillwatch.simd.jit import inlined, kernel
from stillwatch.simd.layout import LANES, MEAN, VARIANCE, WEIGHT, State
from stillwatch.simd.planes import read, read_colour, write
from stillwatch.simd.vectors import WIDTH, Vector, any_of, filled, maximum, minimum, where

THRESHOLD = 8.0  # the squared distance, in variances, at which the score is one half
DYNAMICS_GAIN = 25.0  # how many times higher the threshold is for a pixel that always stands out
MIN_WEIGHT = 0.1  # a lighter component is not background
NEIGHBOUR_COST = 2.0  # the distance to a neighbour's background counts this many times
STEADY_SHARE = 0.3  # while the camera is steady, a neighbour explains all but this share of the distance
SWAY_GAIN = 200.0  # how quickly that share falls with the pixel's dynamics
SHADE = 0.7  # a soft shadow leaves at least this share of the light
SHADE_COST = 0.2  # and the light that it takes counts this little


class ForegroundScorer:
    def __init__(self, shape: tuple[int, int]) -> None:
        self._raw, self._smooth = aligned_zeros(*shape), aligned_zeros(*shape)

    def score(self, compensated: Floats, background: Background, shaking: bool) -> Floats:
        """The smoothed scores, valid until the next call."""
        _measure(
            compensated,
            background.image,
            background.state,
            background.dynamics,
            background.levels.black,
            0.0 if shaking else STEADY_SHARE,
            self._raw,
        )
        blur(self._raw, self._smooth)
        return self._smooth


@inlined
def _as_shade(sample: Colour, usual: Colour, black: float) -> Vector:
    lit = maximum(usual[0] - black, 0.0)
    shade = clamp((sample[0] - black) / (lit + 1.0), SHADE, 1.0)
    lost = lit * (1.0 - shade)
    return distance(sample, (usual[0] - lost, usual[1] * shade, usual[2] * shade)) + SHADE_COST * lost * lost


@inlined
def _as_other_component(sample: Colour, slack: Vector, state: State, at: int) -> Vector:
    nearest = filled(1e9)
    for slot in range(1, state.shape[1]):
        first = slot_index(state, at, slot)
        counts = read(state, first + WEIGHT * LANES) > MIN_WEIGHT
        if not any_of(counts):
            break
        apart = distance(sample, read_colour(state, first + MEAN * LANES, LANES))
        nearest = where(counts, minimum(nearest, apart / (read(state, first + VARIANCE * LANES) + slack)), nearest)
    return nearest


@inlined
def _as_neighbour(sample: Colour, image: Floats, at: int) -> Vector:
    _, height, stride = image.shape
    nearest = filled(1e9)
    for row in range(at - stride, at + stride + 1, stride):
        for place in range(row - 1, row + 2):
            nearest = minimum(nearest, distance(sample, read_colour(image, place, height * stride)))
    return nearest


@kernel(allocates=False)
def _measure(
    compensated: Floats, image: Floats, state: State, dynamics: Floats, black: float, steady: float, out: Floats
) -> None:
    """Score each pixel by its best explanation. Most pixels need none but the dominant component."""
    size = out.size
    for at in range(0, size, WIDTH):
        sample, usual = read_colour(compensated, at, size), read_colour(image, at, size)
        slack = read(compensated, 3 * size + at)
        variance, limit = read(image, 3 * size + at) + slack, THRESHOLD * (1.0 + DYNAMICS_GAIN * read(dynamics, at))
        apart = distance(sample, usual)
        if any_of(3.0 * apart > limit * variance):
            apart = minimum(apart, _as_shade(sample, usual, black))
            kept = steady * apart / (1.0 + SWAY_GAIN * read(dynamics, at))
            apart = minimum(apart, NEIGHBOUR_COST * _as_neighbour(sample, image, at) + variance + kept)
            apart = minimum(apart, _as_other_component(sample, slack, state, at) * variance)
        write(out, at, apart / (apart + limit * variance))
