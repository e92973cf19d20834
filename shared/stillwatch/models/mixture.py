"""A background model with a mixture of Gaussians for every pixel."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from stillwatch.errors import ImageError, SettingsError
from stillwatch.models import checks, saved
from stillwatch.models.kernels import apply_kernel, learn_kernel
from stillwatch.models.kinds import KINDS, Rule, kind_of
from stillwatch.models.single_gaussian import SingleGaussian
from stillwatch.models.stauffer_grimson import BestMatch, PerChannel
from stillwatch.models.warm_start import fit_state
from stillwatch.models.zivkovic import Zivkovic
from stillwatch.simd.layout import MEAN, VARIANCE, WEIGHT, State, by_block, by_pixel, empty_state

Image = NDArray[np.uint8]
Floats = NDArray[np.float32]


class PixelGaussians(NamedTuple):
    """Every pixel's components, in rank order. A dead one has weight 0."""

    weights: Floats  # (height, width, components)
    means: Floats  # (height, width, components, channels)
    variances: Floats  # (height, width, components), summed over the channels


class Mixture:
    """Online background subtraction with a per-pixel Gaussian mixture model.

    Make one with `mog2`, `zivkovic`, `stauffer_grimson`, `single_gaussian` or `load`. The first image fixes the
    size. One model serves one thread at a time; separate models run in parallel.
    """

    def __init__(
        self, rule: Rule, components: int, learning_rate: float, *, eager: bool = False, shadows: bool = False
    ) -> None:
        self._rule = checks.checked_rule(rule)
        self._kind, self._numbers = kind_of(rule), tuple(self._rule)
        self._components = checks.checked_components(rule, components)
        self._learning_rate = checks.checked_number("learning_rate", learning_rate)
        self._eager = bool(eager)  # Learns faster at first, as OpenCV does.
        self._shadows = bool(shadows) and isinstance(rule, Zivkovic)
        self._frames = 0
        self._shape: checks.Shape = ()
        self._state = empty_state(0, self._components, 1, self._rule.initial_variance)

    @classmethod
    def mog2(cls, *, components: int = 5, history: int = 500, threshold: float = 16.0, shadows: bool = False) -> Self:
        """Zivkovic's model with the numbers of OpenCV's `BackgroundSubtractorMOG2`. Shadows are marked 127."""
        rule = Zivkovic(
            initial_variance=15.0,
            least_variance=4.0,
            most_variance=75.0,
            ownership_threshold=9.0,
            background_threshold=checks.checked_number("threshold", threshold),
            foreground_share=0.1,
            prune=0.05,
            least_weight=0.05,
            hasty=True,
        )
        return cls(rule, components, 1 / checks.checked_number("history", history), eager=True, shadows=shadows)

    @classmethod
    def zivkovic(
        cls,
        *,
        components: int = 4,
        learning_rate: float = 0.001,
        initial_variance: float = 15.0,
        least_variance: float = 4.0,
        most_variance: float = 75.0,
        prune: float = 0.01,
        foreground_share: float = 0.1,
        ownership_threshold: float = 9.0,
        background_threshold: float = 16.0,
    ) -> Self:
        """A mixture that prunes unsupported components. The thresholds are squared distances, in variances."""
        variances = initial_variance, least_variance, most_variance
        rule = Zivkovic(*variances, ownership_threshold, background_threshold, foreground_share, prune)
        return cls(rule, components, learning_rate)

    @classmethod
    def stauffer_grimson(
        cls,
        form: Literal["best-match", "per-channel"] = "best-match",
        *,
        components: int = 4,
        learning_rate: float = 0.01,
        initial_variance: float = 225.0,
        least_variance: float = 36.0,
        most_variance: float = 900.0,
        deviations: float = 2.5,
        background_share: float = 0.7,
        least_density: float = 0.05,
        strict: bool = False,
        first_weight: float = 0.9,
    ) -> Self:
        """A mixture with a fixed number of components. `strict` is for best-match, `first_weight` for per-channel."""
        shared = initial_variance, least_variance, most_variance, deviations, background_share, least_density
        rules: dict[str, Rule] = {
            "best-match": BestMatch(*shared, bool(strict)),
            "per-channel": PerChannel(*shared, first_weight),
        }
        if form not in rules:
            raise SettingsError(f"form is {form!r}: give 'best-match' or 'per-channel'.")
        return cls(rules[form], components, learning_rate)

    @classmethod
    def single_gaussian(
        cls,
        *,
        learning_rate: float = 0.01,
        initial_variance: float = 225.0,
        least_variance: float = 64.0,
        most_variance: float = 900.0,
        deviations: float = 2.5,
    ) -> Self:
        """One running mean and variance for each pixel."""
        return cls(SingleGaussian(initial_variance, least_variance, most_variance, deviations), 1, learning_rate)

    @property
    def components(self) -> int:
        return self._components

    @property
    def learning_rate(self) -> float:
        return self._learning_rate

    @property
    def state(self) -> State:
        """All that the model has learnt, to read or write in place: see `layout`. Starting makes a new array."""
        return self._state

    def apply(self, image: Image, learning_rate: float | None = None) -> Image:
        """Learn from a grey or colour image, and return its mask: 255 for foreground, 0 for background.

        A `learning_rate` holds for this call alone: 0 leaves the model as it is, 1 replaces it by the image.
        """
        shape = checks.image_shape(image)
        if learning_rate is not None:
            rate = checks.checked_number("learning_rate", learning_rate)
        else:
            rate = max(self._learning_rate, 0.5 / (self._frames + 1)) if self._eager else self._learning_rate
        if shape != self._shape:
            self._start(shape)
        mask = np.empty(shape[1:], np.uint8)
        apply = apply_kernel(self._kind, self._components, shape[0], self._shadows)
        apply(self._state, image.ravel(), rate, self._numbers, mask)
        self._frames += rate > 0
        return mask

    def learn(self, planes: Floats, rates: Floats) -> None:
        """Learn from planes `(channels, height, width)` at a rate from 0 to 1 for each pixel, and make no mask.

        This is the detector's inner loop: both arrays are C-contiguous float32, and their values go unchecked.
        """
        if planes.shape != self._shape:
            self._start(checks.planes_shape(planes))
        if rates.shape != self._shape[1:]:
            raise ImageError(f"The rates are {checks.describe(rates)}: give one for each pixel, {self._shape[1:]}.")
        learn = learn_kernel(self._kind, self._components, self._shape[0])
        try:
            learn(self._state, planes, rates, self._numbers)
        except TypeError:
            given = f"The planes are {planes.dtype} and the rates {rates.dtype}"
            raise ImageError(f"{given}: both must be float32 and C-contiguous.") from None

    def warm_start(self, stack: Iterable[Image]) -> None:
        """Reinitialise by EM over some images, so that objects moving through them leave no ghost."""
        images = list(stack)
        if not images:
            raise ImageError("The stack is empty: give at least one image.")
        shape = checks.image_shape(images[0])
        for image in images:
            checks.check_same_shape(checks.image_shape(image), shape)
        pixels = np.stack([image.reshape(-1, shape[0]) for image in images])
        self._state = fit_state(pixels.transpose(0, 2, 1), self._rule, self._components)
        self._shape, self._frames = shape, len(images)

    def background_image(self) -> Image:
        """The mean of each pixel's dominant component, shaped as the images are."""
        means = self._by_pixel(self._state[:, 0, MEAN:])
        return np.rint(means if self._shape[0] > 1 else means[..., 0]).clip(0, 255).astype(np.uint8)

    def live_components(self) -> Image:
        """How many components each pixel has in use, `(height, width)`."""
        return np.asarray(np.sum(self._by_pixel(self._state[:, :, WEIGHT]) > 0, axis=-1, dtype=np.uint8))

    def gaussians(self) -> PixelGaussians:
        """A copy of every pixel's components."""
        values = self._by_pixel(self._state)
        return PixelGaussians(values[..., WEIGHT], values[..., MEAN:], values[..., VARIANCE])

    def save(self, path: str | PathLike[str]) -> None:
        """Write the parameters and all that has been learnt to one file."""
        options = {"learning_rate": self._learning_rate, "eager": self._eager, "shadows": self._shadows}
        header = {"kind": self._kind, "rule": self._rule._asdict(), "options": options, "frames": self._frames}
        saved.write_model(Path(path), header, self._by_pixel(self._state))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a saved model, which carries on where it left off."""
        header, values = saved.read_model(Path(path))
        height, width, components, fields = values.shape
        try:
            mixture = cls(KINDS[header["kind"]].rule(**header["rule"]), components, **header["options"])
            mixture._frames = max(int(header["frames"]), 0)
        except (KeyError, TypeError, ValueError) as error:
            raise saved.damaged(Path(path)) from error
        mixture._shape, mixture._state = (fields - MEAN, height, width), by_block(values)
        return mixture

    def _start(self, shape: checks.Shape) -> None:
        checks.check_same_shape(shape, self._shape or shape)
        channels, height, width = shape
        self._state = empty_state(height * width, self._components, channels, self._rule.initial_variance)
        self._shape = shape

    def _by_pixel(self, part: State) -> Floats:
        if not self._shape:
            raise ImageError("The model has seen no image yet: call apply or warm_start first.")
        return by_pixel(part, *self._shape[1:])
