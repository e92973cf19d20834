"""The compiled loops that run a model over a whole frame.

The kind of model and the numbers of slots and channels are constants in each; a variant is compiled on first use.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from stillwatch.models.kinds import KINDS, Rule
from stillwatch.models.pixel_em import ROUNDS, clear, expect, maximise
from stillwatch.models.shadows import find_shadows
from stillwatch.models.steps import sort
from stillwatch.models.zivkovic import Zivkovic
from stillwatch.simd.jit import inlined, kernel
from stillwatch.simd.layout import LANES, State
from stillwatch.simd.memory import Group, Sample, group_at, read_floats, read_image, read_planes, write_bytes
from stillwatch.simd.vectors import WIDTH, Flags, Vector, filled, where

BACKGROUND, SHADOW, FOREGROUND = 0, 127, 255

_STATE = types.float32[:, :, :, ::1]


@cache
def apply_kernel(kind: str, slots: int, channels: int, shadows: bool) -> Callable[..., None]:
    as_rule, update = KINDS[kind].rule, KINDS[kind].update
    label = _label_with_shadows if shadows else _label

    def apply(state: State, image: NDArray[np.uint8], rate: float, numbers: Any, mask: NDArray[np.uint8]) -> None:
        rule: Any = as_rule(*numbers)
        for pixel in range(0, mask.size, WIDTH):
            group, sample = group_at(state, pixel, slots, channels), read_image(image, pixel, channels)
            background = update(group, sample, filled(rate), rule)
            write_bytes(mask, pixel, label(group, sample, background, rule))

    arguments = _STATE, _input(types.uint8, 1), types.float64, _rule_type(kind), types.uint8[:, ::1]
    return _compile(apply, (kind, slots, channels, shadows), arguments)


@cache
def learn_kernel(kind: str, slots: int, channels: int) -> Callable[..., None]:
    as_rule, update = KINDS[kind].rule, KINDS[kind].learn or KINDS[kind].update

    def learn(state: State, planes: NDArray[np.float32], rates: NDArray[np.float32], numbers: Any) -> None:
        rule = as_rule(*numbers)
        for pixel in range(0, rates.size, WIDTH):
            group, sample = group_at(state, pixel, slots, channels), read_planes(planes, pixel, rates.size, channels)
            update(group, sample, read_floats(rates, pixel), rule)

    arguments = _STATE, _input(types.float32, 3), _input(types.float32, 2), _rule_type(kind)
    return _compile(learn, (kind, slots, channels), arguments)


@cache
def fit_kernel(kind: str, slots: int, channels: int) -> Callable[..., None]:
    rank = KINDS[kind].rank

    def fit(state: State, stack: NDArray[np.float32], scratch: State, least: float, most: float) -> None:
        frames, _, pixels = stack.shape
        likelihoods, sums = group_at(scratch, 0, slots, channels), group_at(scratch, LANES, slots, channels)
        for pixel in range(0, pixels, WIDTH):
            group = group_at(state, pixel, slots, channels)
            for _ in range(ROUNDS):
                clear(sums, channels)
                for frame in range(frames):
                    expect(
                        group,
                        read_planes(stack, frame * channels * pixels + pixel, pixels, channels),
                        likelihoods,
                        sums,
                    )
                maximise(group, sums, channels, least, most)
            sort(group, rank, channels)

    arguments = _STATE, _input(types.float32, 3), _STATE, types.float64, types.float64
    return _compile(fit, (kind, slots, channels), arguments)


@inlined
def _label(group: Group, sample: Sample, background: Flags, rule: Rule) -> Vector:
    return where(background, BACKGROUND, FOREGROUND)


@inlined
def _label_with_shadows(group: Group, sample: Sample, background: Flags, rule: Zivkovic) -> Vector:
    return where(background, BACKGROUND, where(find_shadows(group, sample, ~background, rule), SHADOW, FOREGROUND))


def _input(dtype: Any, dimensions: int) -> Any:
    return types.Array(dtype, dimensions, "C", readonly=True)  # A writable array fits too: one variant serves both.


def _rule_type(kind: str) -> Any:
    # Pass the rule as a plain tuple: Numba dispatches on one much faster than on a named tuple.
    return types.UniTuple(types.float64, len(KINDS[kind].rule._fields))


def _compile(function: Callable[..., None], variant: tuple[object, ...], arguments: object) -> Callable[..., None]:
    # Variants that were compiled by different processes must not share a symbol when one process loads them both.
    function.__qualname__ = "_".join([function.__name__, *map(str, variant)])
    return kernel(signature=arguments, allocates=False)(function)
