"""The loops that take a model's update over a whole frame. Each variant is compiled when it is first used."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from stillwatch.jit import kernel
from stillwatch.models import zivkovic
from stillwatch.models.access import group_at, read_floats, read_image, read_planes, write_bytes
from stillwatch.models.layout import State
from stillwatch.models.vectors import WIDTH, filled, where

Rule = zivkovic.Zivkovic
UPDATES: dict[type[Rule], Callable[..., Any]] = {zivkovic.Zivkovic: zivkovic.update}

_STATE = types.float32[:, :, :, ::1]


def _input(dtype: Any, dimensions: int) -> Any:
    return types.Array(dtype, dimensions, "C", readonly=True)


def _compile(function: Callable[..., None], variant: tuple[object, ...], *arguments: Any) -> Callable[..., None]:
    # A name of its own gives each variant its own cache file, which no process compiling another can overwrite.
    function.__qualname__ = "_".join([function.__name__, *map(str, variant)])
    return kernel(signature=arguments)(function)


def _rule_type(kind: type[Rule]) -> Any:
    return types.NamedUniTuple(types.float64, len(kind._fields), kind)


@cache
def apply_kernel(kind: type[Rule], slots: int, channels: int) -> Callable[..., None]:
    update = UPDATES[kind]

    def apply(state: State, image: NDArray[np.uint8], rate: float, rule: Rule, mask: NDArray[np.uint8]) -> None:
        for pixel in range(0, mask.size, WIDTH):
            group = group_at(state, pixel, slots, channels)
            background = update(group, read_image(image, pixel, channels), filled(rate), rule)
            write_bytes(mask, pixel, where(background, 0, 255))

    arguments = _STATE, _input(types.uint8, 1), types.float64, _rule_type(kind), types.uint8[:, ::1]
    return _compile(apply, (kind.__name__, slots, channels), *arguments)


@cache
def learn_kernel(kind: type[Rule], slots: int, channels: int) -> Callable[..., None]:
    update = UPDATES[kind]

    def learn(state: State, planes: NDArray[np.float32], rates: NDArray[np.float32], rule: Rule) -> None:
        for pixel in range(0, rates.size, WIDTH):
            group = group_at(state, pixel, slots, channels)
            update(group, read_planes(planes, pixel, rates.size, channels), read_floats(rates, pixel), rule)

    arguments = _STATE, _input(types.float32, 3), _input(types.float32, 2), _rule_type(kind)
    return _compile(learn, (kind.__name__, slots, channels), *arguments)
