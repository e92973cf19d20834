"""Vector loads and stores for a model's state, images, planes and masks. All arrays are C-contiguous."""

import operator
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from stillwatch.simd.layout import LANES, MEAN
from stillwatch.simd.numba_internals import cgutils
from stillwatch.simd.vectors import FLOATS, ONE_REGISTER, WIDTH, Vector, as_vector, lane_numbers, primitive, vector

# The state of WIDTH neighbouring pixels. `group[slot, field]` is a vector, and `len(group)` the number of slots.
Group: TypeAlias = Any
# The values of those pixels: a vector for each channel.
Sample: TypeAlias = tuple[Vector, ...]

_ALIGNMENT = 16  # bytes; `empty_state` gives more, and any copy that NumPy makes this much
_PREFETCH_DISTANCE = 4  # blocks

_INDEX = ir.IntType(64)
_BYTES = ir.VectorType(ir.IntType(8), WIDTH)


class _GroupType(types.Type):  # type: ignore[misc]
    """A bare pointer. The shape is part of the type, so that loops unroll and every offset is a constant."""

    def __init__(self, slots: int, channels: int) -> None:
        super().__init__(f"Group{slots}x{channels}")
        self.slots, self.fields = slots, MEAN + channels


@register_model(_GroupType)
class _GroupModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _GroupType) -> None:
        super().__init__(manager, kind, ir.FloatType().as_pointer())


type_callable(len)(lambda context: lambda group: types.intp if isinstance(group, _GroupType) else None)
type_callable(operator.getitem)(lambda context: lambda group, index: vector if isinstance(group, _GroupType) else None)
type_callable(operator.setitem)(
    lambda context: lambda group, index, value: types.none if isinstance(group, _GroupType) else None
)


def _field_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    group, index = signature.args[:2]
    slot, field = cgutils.unpack_tuple(builder, context.cast(builder, values[1], index, types.UniTuple(types.intp, 2)))
    row = builder.add(builder.mul(slot, _INDEX(group.fields)), field)
    return builder.bitcast(builder.gep(values[0], [builder.mul(row, _INDEX(LANES))]), FLOATS.as_pointer())


def _get_field(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_field_address(context, builder, signature, values), align=_ALIGNMENT)


def _set_field(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value = as_vector(context, builder, values[2], signature.args[2])
    builder.store(value, _field_address(context, builder, signature, values), align=_ALIGNMENT)
    return context.get_dummy_value()


lower_builtin(len, _GroupType)(lambda context, builder, signature, values: _INDEX(signature.args[0].slots))
lower_builtin(operator.getitem, _GroupType, types.BaseTuple)(_get_field)
lower_builtin(operator.setitem, _GroupType, types.BaseTuple, types.Any)(_set_field)


@primitive
def group_at(typing: Any, state: Any, pixel: Any, slots: Any, channels: Any) -> Any:
    """The group that starts at a pixel, which is a multiple of WIDTH. `slots` and `channels` must be constants."""
    group = _GroupType(slots.literal_value, channels.literal_value)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        block, lane = builder.udiv(values[1], _INDEX(LANES)), builder.urem(values[1], _INDEX(LANES))
        offset = builder.add(builder.mul(block, _INDEX(group.slots * group.fields * LANES)), lane)
        return builder.gep(context.make_array(state)(context, builder, values[0]).data, [offset])

    return group(state, types.intp, slots, channels), lower


@primitive
def prefetch(typing: Any, group: Any, slot: Any, field: Any) -> Any:
    """Ask the cache for this field of a group a little further on. Past the end of the state, that does no harm."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row = builder.add(builder.mul(values[1], _INDEX(group.fields)), values[2])
        ahead = builder.add(row, _INDEX(_PREFETCH_DISTANCE * group.slots * group.fields))
        address, option = builder.gep(values[0], [builder.mul(ahead, _INDEX(LANES))]), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, option, option, option])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, option(1), option(3), option(1)])  # to write, into the nearest cache, data
        return context.get_dummy_value()

    return types.none(group, types.intp, types.intp), lower


@primitive
def reload(typing: Any) -> Any:
    """A compiler barrier, which emits no instruction: what was read before it is read again after it.

    Otherwise LLVM keeps every value for reuse, runs out of 128-bit registers, and copies the values to the stack.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not ONE_REGISTER:
            builder.fence("seq_cst", "singlethread")
        return context.get_dummy_value()

    return types.none(), lower


def _locate(builder: Any, array: Any, start: Any, run: Any) -> tuple[Any, Any, Any]:
    """The address of a run of elements, how many the array has from there on, and whether the whole run fits."""
    remaining = builder.sub(array.nitems, start)
    address = builder.bitcast(builder.gep(array.data, [start]), run.as_pointer())
    return address, remaining, builder.icmp_signed(">=", remaining, _INDEX(run.count))


def _read(builder: Any, array: Any, start: Any, run: Any) -> Any:
    """Load a run of elements. Those past the end of the array are not touched, and read as zero."""
    address, remaining, fits = _locate(builder, array, start, run)
    source, padded = cgutils.alloca_once_value(builder, address), cgutils.alloca_once(builder, run)
    with builder.if_then(builder.not_(fits), likely=False):
        builder.store(run(None), padded)
        cgutils.raw_memcpy(builder, padded, address, remaining, array.itemsize)
        builder.store(padded, source)
    return builder.load(builder.load(source), align=1)


@primitive
def read_floats(typing: Any, array: Any, start: Any) -> Any:
    """A vector from a float32 array, at a flat index."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _read(builder, context.make_array(array)(context, builder, values[0]), values[1], FLOATS)

    return vector(array, types.intp), lower


@primitive
def read_planes(typing: Any, planes: Any, start: Any, plane_size: Any, channels: Any) -> Any:
    """A sample from float32 planes, one for each channel, at a flat index into the first."""
    sample = types.UniTuple(vector, channels.literal_value)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(planes)(context, builder, values[0])
        starts = [builder.add(values[1], builder.mul(values[2], _INDEX(channel))) for channel in range(len(sample))]
        return context.make_tuple(builder, sample, [_read(builder, array, first, FLOATS) for first in starts])

    return sample(planes, types.intp, types.intp, channels), lower


@primitive
def read_image(typing: Any, image: Any, pixel: Any, channels: Any) -> Any:
    """A sample from a uint8 image whose channels are interleaved."""
    count = channels.literal_value
    sample = types.UniTuple(vector, count)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(image)(context, builder, values[0])
        run = _read(builder, array, builder.mul(values[1], _INDEX(count)), ir.VectorType(ir.IntType(8), WIDTH * count))
        picks = [lane_numbers(range(channel, WIDTH * count, count)) for channel in range(count)]
        vectors = [builder.uitofp(builder.shuffle_vector(run, run, pick), FLOATS) for pick in picks]
        return context.make_tuple(builder, sample, vectors)

    return sample(image, types.intp, channels), lower


@primitive
def write_bytes(typing: Any, array: Any, start: Any, value: Any) -> Any:
    """Store a vector of whole numbers in a uint8 array, at a flat index. Lanes past the end are dropped."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        target = context.make_array(array)(context, builder, values[0])
        address, remaining, fits = _locate(builder, target, values[1], _BYTES)
        run = builder.fptoui(values[2], _BYTES)
        with builder.if_else(fits, likely=True) as (whole, part):
            with whole:
                builder.store(run, address, align=1)
            with part:
                cgutils.raw_memcpy(builder, address, cgutils.alloca_once_value(builder, run), remaining, 1)
        return context.get_dummy_value()

    return types.none(array, types.intp, vector), lower
