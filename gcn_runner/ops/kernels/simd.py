"""Explicit float32 vectors for the kernels.

Rows here are 3 to 64 floats long, too short for LLVM's loop vectorizer, so a row is held as one LLVM
vector instead. LLVM maps that to whatever registers the machine has (AVX-512, AVX2, NEON).
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
X86 = binding.get_process_triple().startswith("x86")
AVX512 = X86 and binding.get_host_cpu_features().get("avx512f", False)
WIDEST = 4 * LANES if AVX512 else LANES  # the registers hold six vectors of this width
AHEAD = 48  # how many entries or rows before their use to prefetch them
BYTE, I32, F32 = ir.IntType(8), ir.IntType(32), ir.FloatType()
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}  # kernels allocate nothing

helper = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)


def kernel(arguments: str) -> Callable[[Any], Any]:
    """Compile a kernel whose `arguments` follow `part` and `parts`. A replay can pass only arrays and `i8`."""
    signature = f"void(i8, i8, {arguments})"
    return numba.njit(signature, nogil=True, cache=True, no_cfunc_wrapper=True, **_OPTIONS)


@helper
def share(part: int, parts: int, total: int) -> tuple[int, int]:
    return total * part // parts, total * (part + 1) // parts


class Vector(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"float32x{lanes}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(F32, vector.lanes))


def splat(b: Any, scalar: Any, lanes: int) -> Any:
    first = b.insert_element(ir.VectorType(scalar.type, lanes)(ir.Undefined), scalar, I32(0))
    return b.shuffle_vector(first, first, ir.VectorType(I32, lanes)(None))


def lane_numbers(lanes: int) -> Any:
    return ir.VectorType(I32, lanes)(list(range(lanes)))


def first_lanes(b: Any, count: Any, lanes: int) -> Any:
    return b.icmp_signed("<", lane_numbers(lanes), splat(b, b.trunc(count, I32), lanes))


def llvm(b: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return b.call(cgutils.get_or_insert_function(b.module, signature, f"llvm.{name}"), args)


def suffix(vector: Any) -> str:
    return f"v{vector.count}{vector.element.intrinsic_name}"


def _place(context: Any, b: Any, matrix_type: Any, matrix: Any, row: Any, column: Any) -> tuple[Any, Any]:
    """The address of an element of a C-ordered matrix, and how many are left in its row."""
    array = context.make_array(matrix_type)(context, b, matrix)
    width = b.extract_value(array.shape, 1)
    return b.gep(array.data, [b.add(b.mul(row, width), column)]), b.sub(width, column)


def masked_load(b: Any, address: Any, mask: Any, rest: Any) -> Any:
    address = b.bitcast(address, rest.type.as_pointer())
    return llvm(b, f"masked.load.{suffix(rest.type)}.p0", rest.type, address, I32(4), mask, rest)


@intrinsic(prefer_literal=True)
def zeros(_: Any, lanes: Any) -> Any:
    return Vector(lanes.literal_value)(lanes), lambda c, b, s, args: c.get_value_type(s.return_type)(None)


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any, zero: Any) -> Any:
    """`matrix[row, column:]` as a vector of the type of `zero`, which fills in past the row's end."""

    def generate(context: Any, b: Any, signature: Any, args: Any) -> Any:
        address, left = _place(context, b, matrix, *args[:3])
        result = cgutils.alloca_once(b, args[3].type)
        with b.if_else(b.icmp_signed(">=", left, left.type(zero.lanes))) as (whole, partial):
            with whole:
                b.store(b.load(b.bitcast(address, args[3].type.as_pointer()), align=4), result)
            with partial:
                b.store(masked_load(b, address, first_lanes(b, left, zero.lanes), args[3]), result)
        return b.load(result)

    return zero(matrix, types.intp, types.intp, zero), generate


def _store_first(b: Any, vector: Any, address: Any, count: Any) -> None:
    """Without AVX-512, a masked store takes longer than a plain one for each bit of the count. Lanes are 2^n."""
    lanes = vector.type.count
    if AVX512:
        mask = first_lanes(b, count, lanes)
        llvm(b, f"masked.store.{suffix(vector.type)}.p0", ir.VoidType(), vector, address, I32(4), mask)
        return
    while lanes := lanes // 2:
        low, high = (
            b.shuffle_vector(vector, vector, ir.VectorType(I32, lanes)(list(range(first, first + lanes))))
            for first in (0, lanes)
        )
        address, due = b.bitcast(address, low.type.as_pointer()), cgutils.is_true(b, b.and_(count, count.type(lanes)))
        with b.if_then(due):
            b.store(low, address, align=4)
        vector, address = b.select(due, high, low), b.gep(address, [b.zext(due, I32)])


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """Write to `matrix[row, column:]` the lanes that fit."""

    def generate(context: Any, b: Any, signature: Any, args: Any) -> None:
        address, left = _place(context, b, matrix, *args[:3])
        address = b.bitcast(address, args[3].type.as_pointer())
        with b.if_else(b.icmp_signed(">=", left, left.type(vector.lanes))) as (whole, partial):
            with whole:
                b.store(args[3], address, align=4)
            with partial:
                _store_first(b, args[3], address, left)

    return types.void(matrix, types.intp, types.intp, vector), generate


@intrinsic
def load_flat(_: Any, array: Any, start: Any, zero: Any) -> Any:
    """`array[start:]` as a vector of the type of `zero`. All its lanes have to be there."""

    def generate(context: Any, b: Any, signature: Any, args: Any) -> Any:
        address = b.gep(context.make_array(array)(context, b, args[0]).data, [args[1]])
        return b.load(b.bitcast(address, args[2].type.as_pointer()), align=4)

    return zero(array, types.intp, zero), generate


@intrinsic
def store_flat(_: Any, array: Any, start: Any, vector: Any) -> Any:
    def generate(context: Any, b: Any, signature: Any, args: Any) -> None:
        address = b.gep(context.make_array(array)(context, b, args[0]).data, [args[1]])
        b.store(args[2], b.bitcast(address, args[2].type.as_pointer()), align=4)

    return types.void(array, types.intp, vector), generate


@intrinsic
def spread(_: Any, value: Any, zero: Any) -> Any:
    """A vector of the type of `zero`, with `value` in each lane."""
    return zero(types.float32, zero), lambda c, b, s, args: splat(b, args[0], zero.lanes)


@helper
def by_channel(factors: Any, row: int, column: int, zero: Any) -> Any:
    """A vector of factors from a matrix that has one for each channel, or one for all."""
    return spread(factors[row, 0], zero) if factors.shape[1] == 1 else load(factors, row, column, zero)


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to bring `matrix[row, column]` into the cache. A place outside the matrix does no harm."""

    def generate(context: Any, b: Any, signature: Any, args: Any) -> None:
        _ask_for(b, _place(context, b, matrix, *args)[0])

    return types.void(matrix, types.intp, types.intp), generate


@intrinsic
def prefetch_flat(_: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, b: Any, signature: Any, args: Any) -> None:
        _ask_for(b, b.gep(context.make_array(array)(context, b, args[0]).data, [args[1]]))

    return types.void(array, types.intp), generate


def _ask_for(b: Any, address: Any) -> None:
    llvm(b, "prefetch.p0", ir.VoidType(), b.bitcast(address, BYTE.as_pointer()), I32(0), I32(3), I32(1))


@intrinsic
def fma(_: Any, factor: Any, x: Any, y: Any) -> Any:
    """factor * x + y, where the factor is a scalar or a vector."""
    scalar = not isinstance(factor, Vector)

    def generate(context: Any, b: Any, signature: Any, args: Any) -> Any:
        factors = splat(b, args[0], x.lanes) if scalar else args[0]
        return llvm(b, f"fmuladd.{suffix(factors.type)}", factors.type, factors, args[1], args[2])

    return x(types.float32 if scalar else factor, x, y), generate


@intrinsic
def total(_: Any, x: Any) -> Any:
    def generate(context: Any, b: Any, signature: Any, args: Any) -> Any:
        return llvm(b, f"vector.reduce.fadd.{suffix(args[0].type)}", F32, F32(0), args[0])

    return types.float32(x), generate


@intrinsic
def where_positive(_: Any, sign: Any, x: Any) -> Any:
    """x, with zero where sign <= 0. A NaN gets through, so that divergence shows."""

    def generate(context: Any, b: Any, signature: Any, args: Any) -> Any:
        zero = args[0].type(None)
        return b.select(b.fcmp_ordered("<=", args[0], zero), zero, args[1])

    return x(sign, x), generate
