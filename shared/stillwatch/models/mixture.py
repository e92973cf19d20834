"""A background model with a mixture of Gaussians for every pixel."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from stillwatch.errors import ImageError
from stillwatch.models.kernels import Rule, apply_kernel, learn_kernel
from stillwatch.models.layout import empty_state
from stillwatch.models.zivkovic import Zivkovic


class Mixture:
    def __init__(self, rule: Rule, components: int, learning_rate: float, eager: bool = False) -> None:
        self._rule = type(rule)(*map(float, rule))
        self._eager = eager
        self._shape: tuple[int, ...] = ()
        self.components = components
        self.learning_rate = learning_rate
        self.frames = 0
        self.state = empty_state(0, components, 1, rule.initial_variance)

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
        variances = initial_variance, least_variance, most_variance
        rule = Zivkovic(*variances, ownership_threshold, background_threshold, 1 - foreground_share, prune, 0.0)
        return cls(rule, components, learning_rate)

    @classmethod
    def mog2(cls, *, components: int = 5, history: int = 500, threshold: float = 16.0) -> Self:
        return cls(Zivkovic(15.0, 4.0, 75.0, 9.0, threshold, 0.9, 0.05, 0.05), components, 1 / history, eager=True)

    def apply(self, image: NDArray[np.uint8]) -> NDArray[np.uint8]:
        channels = image.shape[2] if image.ndim == 3 else 1
        self._fit_to((channels, *image.shape[:2]))
        self.frames += 1
        rate = max(self.learning_rate, 0.5 / self.frames) if self._eager else self.learning_rate
        mask = np.empty(image.shape[:2], np.uint8)
        apply_kernel(type(self._rule), self.components, channels)(self.state, image.ravel(), rate, self._rule, mask)
        return mask

    def learn(self, planes: NDArray[np.float32], rates: NDArray[np.float32]) -> None:
        self._fit_to(planes.shape)
        if rates.shape != planes.shape[1:]:
            raise ImageError("The rates must have the size of one plane.")
        learn_kernel(type(self._rule), self.components, len(planes))(self.state, planes, rates, self._rule)

    def _fit_to(self, shape: tuple[int, ...]) -> None:
        if not self._shape:
            self._shape = shape
            self.state = empty_state(shape[1] * shape[2], self.components, shape[0], self._rule.initial_variance)
        elif shape != self._shape:
            raise ImageError("The picture changed size: make a new model for it.")
