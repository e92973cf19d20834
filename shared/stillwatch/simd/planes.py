"""Vector intrinsics for image planes: unchecked loads and stores by flat index, and reductions across lanes."""

from typing import Any

from llvmlite import ir
from numba import types

from stillwatch.simd.numba_internals import cgutils
from stillwatch.simd.numba_internals import trailing_zeros as trailing_zeros
from stillwatch.simd.vectors import FLOATS, WIDTH, as_vector, flags, lane_numbers, primitive, vector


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
