"""Validation of the models' parameters and images. The kernels do no checks of their own."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from stillwatch.errors import ImageError, SettingsError
from stillwatch.models.kinds import KINDS, Rule, kind_of

MAX_PIXELS = 8192 * 8192

Shape = tuple[int, ...]  # Channels, height, width.

_FRACTION, _POSITIVE = (0, 1), (1e-9, 1e9)
_RANGES: dict[str, tuple[float, float]] = {
    "learning_rate": _FRACTION,
    "history": (1, math.inf),
    "initial_variance": _POSITIVE,
    "least_variance": _POSITIVE,
    "most_variance": _POSITIVE,
    "threshold": _POSITIVE,
    "ownership_threshold": _POSITIVE,
    "background_threshold": _POSITIVE,
    "deviations": _POSITIVE,
    "foreground_share": _FRACTION,
    "background_share": _FRACTION,
    "least_density": _FRACTION,
    "strict": _FRACTION,
    "hasty": _FRACTION,
    "first_weight": (0.01, 0.99),
    "prune": (0, 0.5),
    "least_weight": (0, 0.5),
}


def checked_number(name: str, value: object) -> float:
    low, high = _RANGES[name]
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise SettingsError(f"{name} is {value!r}: give a number from {low:g} to {high:g}.")
    return float(value)


def checked_rule(rule: Rule) -> Rule:
    rule = type(rule)(**{name: checked_number(name, value) for name, value in rule._asdict().items()})
    if not rule.least_variance <= rule.initial_variance <= rule.most_variance:
        raise SettingsError(
            f"initial_variance is {rule.initial_variance:g}: it must lie between least_variance "
            f"({rule.least_variance:g}) and most_variance ({rule.most_variance:g})."
        )
    return rule


def checked_components(rule: Rule, components: object) -> int:
    allowed = KINDS[kind_of(rule)].components
    if not isinstance(components, Integral) or int(components) not in allowed:
        raise SettingsError(f"components is {components!r}: give a whole number from {allowed[0]} to {allowed[-1]}.")
    return int(components)


def image_shape(image: Any) -> Shape:
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8:
        raise ImageError(f"The image is {describe(image)}: give a NumPy array of uint8, with values from 0 to 255.")
    shape = (1, *image.shape) if image.ndim == 2 else image.shape[2:] + image.shape[:2]
    if not is_picture(shape):
        raise ImageError(
            f"The image is {describe(image)}: give (height, width) for grey or (height, width, 3) for colour, "
            f"with 1 to {MAX_PIXELS:,} pixels."
        )
    return shape


def planes_shape(planes: Any) -> Shape:
    if not isinstance(planes, np.ndarray) or planes.dtype != np.float32 or not is_picture(planes.shape):
        raise ImageError(f"The planes are {describe(planes)}: give float32, shaped (1 or 3, height, width).")
    return tuple(planes.shape)


def is_picture(shape: Shape) -> bool:
    return len(shape) == 3 and shape[0] in (1, 3) and 0 < shape[1] * shape[2] <= MAX_PIXELS


def check_same_shape(shape: Shape, expected: Shape) -> None:
    if shape != expected:
        now, before = (f"{w}x{h} {'grey' if channels == 1 else 'colour'}" for channels, h, w in (shape, expected))
        raise ImageError(f"The image is {now}, after images of {before}: convert it, or make a new model for it.")


def describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype} of shape {value.shape}"
    return "None" if value is None else f"a {type(value).__name__}"
