"""A SIMD vector type for Numba: one value for each of `WIDTH` neighbouring pixels, held in registers.

Code written with these reads like NumPy code on a short array, and LLVM turns each operation into the machine's
own instructions (NEON, SSE, AVX). Unlike a loop left to the auto-vectoriser, it cannot silently fall back to scalar
code, and it can branch: `if any_of(flags)` skips work that none of the pixels needs.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from stillwatch.simd.numba_internals import cgutils, target_features

WIDTH = 16
ONE_REGISTER = "+avx512f" in target_features()
"""Whether a vector fits in one register. If so, registers are plenty, and a short step costs less than a branch."""

# For annotations. In a kernel they support arithmetic and comparison, with each other and with plain numbers.
Vector: TypeAlias = Any
Flags: TypeAlias = Any

FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
BITS = ir.VectorType(ir.IntType(1), WIDTH)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, machine_type: Any) -> None:
        super().__init__(name)
        self.machine_type = machine_type


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, kind.machine_type)


vector = VectorType(f"Vector{WIDTH}", FLOATS)
flags = VectorType(f"Flags{WIDTH}", BITS)


def lane_numbers(numbers: Any) -> Any:
    """The constant that tells a shuffle which lanes to pick."""
    return ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), list(numbers))


def as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """Pass a vector or flags through; broadcast a plain number to every lane, as float32."""
    if isinstance(kind, VectorType):
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, lane_numbers([0] * WIDTH))


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = zip(values, signature.args, strict=True)
        return emit(builder, *(as_vector(context, builder, value, kind) for value, kind in operands))

    return lower


def _define_operator(functions: list[Any], operand: VectorType, result: VectorType, emit: Callable[..., Any]) -> None:
    def typer(left: Any, right: Any) -> Any:
        fits = all(kind == operand or (operand == vector and isinstance(kind, types.Number)) for kind in (left, right))
        return result if fits and operand in (left, right) else None

    for function in functions:
        type_callable(function)(lambda context: typer)
        for kinds in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
            lower_builtin(function, *kinds)(_lowering(emit))


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right, flags=["fast"])


def _divide(builder: Any, left: Any, right: Any) -> Any:
    # Not full fast-math: x86 would then refine a reciprocal estimate, with more instructions and less accuracy.
    return builder.fdiv(left, right, flags=["nnan"])


_define_operator([operator.add, operator.iadd], vector, vector, ir.IRBuilder.fadd)
_define_operator([operator.sub, operator.isub], vector, vector, ir.IRBuilder.fsub)
_define_operator([operator.mul, operator.imul], vector, vector, ir.IRBuilder.fmul)
_define_operator([operator.truediv, operator.itruediv], vector, vector, _divide)
_define_operator([operator.eq], vector, flags, _comparison("=="))
_define_operator([operator.lt], vector, flags, _comparison("<"))
_define_operator([operator.le], vector, flags, _comparison("<="))
_define_operator([operator.gt], vector, flags, _comparison(">"))
_define_operator([operator.ge], vector, flags, _comparison(">="))
_define_operator([operator.and_, operator.iand], flags, flags, ir.IRBuilder.and_)
_define_operator([operator.or_, operator.ior], flags, flags, ir.IRBuilder.or_)
type_callable(operator.invert)(lambda context: lambda operand: flags if operand == flags else None)
lower_builtin(operator.invert, VectorType)(_lowering(lambda builder, bits: builder.xor(bits, BITS([1] * WIDTH))))


def primitive(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Define a kernel function that emits LLVM IR: Numba's `intrinsic`, with constant arguments typed as literals."""
    defined: Callable[..., Any] = intrinsic(prefer_literal=True)(definition)
    return defined


@primitive
def filled(typing: Any, number: Any) -> Any:
    """Broadcast a number to every lane."""
    return vector(number), _lowering(lambda builder, value: value)


@primitive
def nowhere(typing: Any) -> Any:
    """Flags that are false in every lane."""
    return flags(), _lowering(lambda builder: BITS(None))


@primitive
def where(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    return vector(flags, chosen, otherwise), _lowering(ir.IRBuilder.select)


@primitive
def minimum(typing: Any, left: Any, right: Any) -> Any:
    return vector(left, right), _lowering(lambda b, x, y: b.select(_comparison("<")(b, x, y), x, y, flags=["fast"]))


@primitive
def maximum(typing: Any, left: Any, right: Any) -> Any:
    return vector(left, right), _lowering(lambda b, x, y: b.select(_comparison(">")(b, x, y), x, y, flags=["fast"]))


def _call(builder: Any, name: str, result: Any, operand: Any) -> Any:
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, [operand.type]), name)
    return builder.call(function, [operand])


@primitive
def square_root(typing: Any, value: Any) -> Any:
    return vector(vector), _lowering(lambda builder, x: _call(builder, f"llvm.sqrt.v{WIDTH}f32", FLOATS, x))


@primitive
def any_of(typing: Any, condition: Any) -> Any:
    name = f"llvm.vector.reduce.or.v{WIDTH}i1"
    return types.boolean(flags), _lowering(lambda builder, bits: _call(builder, name, ir.IntType(1), bits))


def _reduction(name: str) -> Callable[..., Any]:
    def emit(builder: Any, value: Any) -> Any:
        kind = ir.FunctionType(FLOATS.element, [FLOATS])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.{name}.v{WIDTH}f32")
        return builder.call(function, [value], fastmath=["fast"])

    return _lowering(emit)


@primitive
def largest(typing: Any, value: Any) -> Any:
    """The greatest of a vector's lanes. Comparing that takes fewer instructions than `any_of` on a comparison."""
    return types.float32(vector), _reduction("fmax")


@primitive
def smallest(typing: Any, value: Any) -> Any:
    return types.float32(vector), _reduction("fmin")
