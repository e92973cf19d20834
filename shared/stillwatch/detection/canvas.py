"""The memory that the stages share, and unchecked vector access to it.

A canvas is a stack of planes whose rows are a whole number of vectors long, with spare rows before and after.
A kernel can therefore walk it by flat index, and look at a pixel's neighbours, with no test for edges.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from stillwatch.simd.jit import inlined
from stillwatch.simd.vectors import (
    FLOATS,
    WIDTH,
    Vector,
    as_vector,
    flags,
    lane_numbers,
    maximum,
    minimum,
    primitive,
    vector,
)  # fmt: skip

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]
Colour = tuple[Vector, Vector, Vector]

SPARE_ROWS = 8
_CACHE_LINE = 64


def padded(width: int) -> int:
    return -(-width // WIDTH) * WIDTH


def canvas(*shape: int, dtype: type = np.float32) -> NDArray[Any]:
    """Zeros of shape (..., height, padded width), starting on a cache line."""
    shape = (*shape[:-1], padded(shape[-1]))
    size, spare = int(np.prod(shape)), SPARE_ROWS * shape[-1]
    memory: NDArray[Any] = np.zeros(size + 2 * spare + _CACHE_LINE, dtype)
    start = spare + -memory[spare:].ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[start : start + size].reshape(shape)


def _address(context: Any, builder: Any, array: Any, values: Any) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), ir.VectorType(data.type.pointee, WIDTH).as_pointer())


@primitive
def read(typing: Any, array: Any, start: Any) -> Any:
    """The vector at a flat index of a float32 or uint8 array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        run = builder.load(_address(context, builder, array, values), align=1)
        return builder.uitofp(run, FLOATS) if array.dtype == types.uint8 else run

    return vector(array, types.intp), lower


@primitive
def write(typing: Any, array: Any, start: Any, value: Any) -> Any:
    """Store a vector at a flat index of a float32 or uint8 array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, run = _address(context, builder, array, values), as_vector(context, builder, values[2], value)
        builder.store(builder.fptoui(run, address.type.pointee) if array.dtype == types.uint8 else run, address, 1)
        return context.get_dummy_value()

    return types.none(array, types.intp, value), lower


@primitive
def total(typing: Any, value: Any) -> Any:
    """The sum of a vector's lanes."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(FLOATS.element, [FLOATS.element, FLOATS])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{WIDTH}f32")
        return builder.call(function, [FLOATS.element(0), values[0]], fastmath=["fast"])

    return types.float32(vector), lower


@primitive
def pair_sums(typing: Any, first: Any, second: Any) -> Any:
    """Add neighbouring lanes of two vectors laid end to end, which halves their resolution."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        even, odd = (builder.shuffle_vector(*values, lane_numbers(range(i, 2 * WIDTH, 2))) for i in (0, 1))
        return builder.fadd(even, odd)

    return vector(vector, vector), lower


@primitive
def columns(typing: Any, first: Any) -> Any:
    """The vector first, first + 1, first + 2 and so on."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fadd(as_vector(context, builder, values[0], first), FLOATS(list(map(float, range(WIDTH)))))

    return vector(first), lower


@primitive
def as_bits(typing: Any, condition: Any) -> Any:
    """Flags as an integer, with the first lane in the lowest bit."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(flags), lower


@primitive
def read_colour(typing: Any, array: Any, start: Any, step: Any) -> Any:
    """Y, U and V from a float32 array, at a flat index and at two more, each a `step` further on."""
    colour = types.UniTuple(vector, 3)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        second = builder.add(values[1], values[2])
        starts = values[1], second, builder.add(second, values[2])
        runs = [builder.load(_address(context, builder, array, (values[0], at)), align=1) for at in starts]
        return context.make_tuple(builder, colour, runs)

    return colour(array, types.intp, types.intp), lower


@inlined
def distance(one: Colour, other: Colour) -> Vector:
    """Squared, like the variances that it is compared with."""
    y, u, v = one[0] - other[0], one[1] - other[1], one[2] - other[2]
    return y * y + u * u + v * v


@inlined
def scaled(colour: Colour, gain: Vector) -> Colour:
    return colour[0] * gain, colour[1] * gain, colour[2] * gain


@inlined
def absolute(value: Vector) -> Vector:
    return maximum(value, 0.0 - value)


@inlined
def clamp(value: Vector, least: float, most: float) -> Vector:
    return minimum(maximum(value, least), most)
