"""Explicit float32 vectors for the kernels.

Rows here are 3 to 64 floats long, too short for LLVM's loop vectorizer, so a row is held as one LLVM
vector instead. LLVM maps that to whatever registers the machine has (AVX-512, AVX2, NEON).
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from gcn_runner.ops.dropout import ROUNDS

LANES = 16
AHEAD = 48  # how many entries or rows before their use to prefetch them
BIT, I32, F32 = ir.IntType(1), ir.IntType(32), ir.FloatType()
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}  # kernels allocate nothing

helper = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)


def kernel(arguments: str) -> Callable[[Any], Any]:
    """Compile a kernel whose `arguments` follow `part` and `parts`."""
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


def _splat(b: Any, scalar: Any, lanes: int) -> Any:
    first = b.insert_element(ir.VectorType(scalar.type, lanes)(ir.Undefined), scalar, I32(0))
    return b.shuffle_vector(first, first, ir.VectorType(I32, lanes)(None))


def _lane_numbers(lanes: int) -> Any:
    return ir.VectorType(I32, lanes)(list(range(lanes)))


def _first_lanes(b: Any, count: Any, lanes: int) -> Any:
    return b.icmp_signed("<", _lane_numbers(lanes), _splat(b, b.trunc(count, I32), lanes))


def _llvm(b: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return b.call(cgutils.get_or_insert_function(b.module, signature, f"llvm.{name}"), args)


def _suffix(vector: Any) -> str:
    return f"v{vector.count}{vector.element.intrinsic_name}"


def _place(context: Any, b: Any, matrix_type: Any, matrix: Any, row: Any, column: Any) -> tuple[Any, Any]:
    """The address of an element of a C-ordered matrix, and how many are left in its row."""
    array = context.make_array(matrix_type)(context, b, matrix)
    width = b.extract_value(array.shape, 1)
    return b.gep(array.data, [b.add(b.mul(row, width), column)]), b.sub(width, column)


def _masked_load(b: Any, address: Any, mask: Any, rest: Any) -> Any:
    address = b.bitcast(address, rest.type.as_pointer())
    return _llvm(b, f"masked.load.{_suffix(rest.type)}.p0", rest.type, address, I32(4), mask, rest)


def _mix(b: Any, words: Any) -> Any:
    for shift, multiplier in ROUNDS:
        shifted = b.lshr(words, words.type([shift] * LANES))
        words = b.mul(b.xor(words, shifted), words.type([multiplier] * LANES))
    return words


def _survives(b: Any, codes: Any, key: Any, threshold: Any) -> Any:
    return b.icmp_unsigned(">=", _mix(b, b.xor(codes, _splat(b, key, LANES))), _splat(b, threshold, LANES))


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
                b.store(_masked_load(b, address, _first_lanes(b, left, zero.lanes), args[3]), result)
        return b.load(result)

    return zero(matrix, types.intp, types.intp, zero), generate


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
                name, mask = f"masked.store.{_suffix(args[3].type)}.p0", _first_lanes(b, left, vector.lanes)
                _llvm(b, name, ir.VoidType(), args[3], address, I32(4), mask)

    return types.void(matrix, types.intp, types.intp, vector), generate


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to bring `matrix[row, column]` into the cache. A place outside the matrix does no harm."""

    def generate(context: Any, b: Any, signature: Any, args: Any) -> None:
        address = b.bitcast(_place(context, b, matrix, *args)[0], ir.IntType(8).as_pointer())
        _llvm(b, "prefetch.p0", ir.VoidType(), address, I32(0), I32(3), I32(1))

    return types.void(matrix, types.intp, types.intp), generate


@intrinsic
def fma(_: Any, factor: Any, x: Any, y: Any) -> Any:
    """factor * x + y, where the factor is a scalar or a vector."""
    scalar = not isinstance(factor, Vector)

    def generate(context: Any, b: Any, signature: Any, args: Any) -> Any:
        factors = _splat(b, args[0], x.lanes) if scalar else args[0]
        return _llvm(b, f"fmuladd.{_suffix(factors.type)}", factors.type, factors, args[1], args[2])

    return x(types.float32 if scalar else factor, x, y), generate


@intrinsic
def total(_: Any, x: Any) -> Any:
    def generate(context: Any, b: Any, signature: Any, args: Any) -> Any:
        return _llvm(b, f"vector.reduce.fadd.{_suffix(args[0].type)}", F32, F32(0), args[0])

    return types.float32(x), generate


@intrinsic
def where_positive(_: Any, sign: Any, x: Any) -> Any:
    """x, with zero where sign <= 0. A NaN gets through, so that divergence shows."""

    def generate(context: Any, b: Any, signature: Any, args: Any) -> Any:
        zero = args[0].type(None)
        return b.select(b.fcmp_ordered("<=", args[0], zero), zero, args[1])

    return x(sign, x), generate


@intrinsic
def drop_lanes(_: Any, x: Any, position: Any, key: Any, threshold: Any) -> Any:
    """x, with zero where dropout strikes. Lane i is at `position + i`."""

    def generate(context: Any, b: Any, signature: Any, args: Any) -> Any:
        codes = _mix(b, b.add(_splat(b, args[1], LANES), _lane_numbers(LANES)))
        return b.select(_survives(b, codes, *args[2:]), args[0], args[0].type(None))

    return x(x, types.uint32, types.uint32, types.uint32), generate


@intrinsic
def keep_entries(_: Any, source: Any, start: Any, count: Any, target: Any, end: Any, rule: Any) -> Any:
    """Of up to LANES entries at `start`, copy those that survive dropout to `end`, and count them.

    `source` is (indices, values, codes), `target` is (indices, values) with LANES places to spare, and
    `rule` is (key, threshold, scale).
    """

    def generate(context: Any, b: Any, signature: Any, args: Any) -> Any:
        def addresses(kinds: Any, arrays: Any, offset: Any) -> list[Any]:
            pairs = zip(kinds, cgutils.unpack_tuple(b, arrays), strict=True)
            return [b.gep(context.make_array(kind)(context, b, a).data, [offset]) for kind, a in pairs]

        present = _first_lanes(b, args[2], LANES)
        indices, values, codes = (
            _masked_load(b, address, present, ir.VectorType(element, LANES)(None))
            for address, element in zip(addresses(source, *args[:2]), (I32, F32, I32), strict=True)
        )
        key, threshold, scale = cgutils.unpack_tuple(b, args[5])
        kept = b.and_(present, _survives(b, codes, key, threshold))
        values = b.fmul(values, _splat(b, scale, LANES))
        for address, vector in zip(addresses(target, *args[3:5]), (indices, values), strict=True):
            name = f"experimental.vector.compress.{_suffix(vector.type)}"
            packed = _llvm(b, name, vector.type, vector, kept, vector.type(ir.Undefined))
            b.store(packed, b.bitcast(address, vector.type.as_pointer()), align=4)
        return b.zext(b.ctpop(b.bitcast(kept, ir.IntType(LANES))), args[2].type)

    return types.intp(source, types.intp, types.intp, target, types.intp, rule), generate
