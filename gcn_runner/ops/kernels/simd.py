"""Explicit float32 vectors for the kernels.

Rows here are 3 to 64 floats long, too short for LLVM's loop vectorizer, so a row is held as one LLVM
vector instead. LLVM maps that to whatever registers the machine has (AVX-512, AVX2, NEON).

A vector's length is part of its type. So a function that serves several lengths takes a vector of zeros, `zero`,
and is compiled once for each.

An intrinsic is called with the *types* of its arguments. It returns its signature, and a function that generates
its code from their *values*.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from gcn_runner.ops.kernels import codegen
from gcn_runner.ops.kernels.compiling import blocks_in, helper

LANES = 16  # floats in a cache line, and in the shortest vector
DOUBLE_LANES = 2 * LANES
TRIPLE_LANES = 3 * LANES
QUADRUPLE_LANES = 4 * LANES
WIDEST = QUADRUPLE_LANES if codegen.AVX512 else LANES  # the registers hold six vectors of this length
EXPONENT_BIAS = 127  # of a float32
FRACTION_BITS = 23
AHEAD = 48  # how many entries or rows before their use to prefetch them


class Vector(types.Type):
    """LLVM keeps only a power of 2 of lanes in registers. Any past `lanes` are `padding`, and never meet memory."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self.padding = 2 ** (lanes - 1).bit_length() - lanes
        super().__init__(f"float32x{lanes}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(codegen.F32, vector.lanes + vector.padding))


@helper
def lanes_for(columns: int) -> int:
    """The length of vector that suits a row of this many columns, in a loop that holds six."""
    if columns > DOUBLE_LANES:
        return min(WIDEST, QUADRUPLE_LANES)
    if columns > LANES:
        return min(WIDEST, DOUBLE_LANES)
    return LANES


@helper
def lone_lanes_for(columns: int) -> int:
    """The same, in a loop that holds one. Without AVX-512, a long vector is slow unless it is full."""
    if codegen.AVX512 or (columns <= QUADRUPLE_LANES and columns % LANES == 0):
        return min(QUADRUPLE_LANES, blocks_in(columns, LANES) * LANES)
    if columns % QUADRUPLE_LANES == 0:
        return QUADRUPLE_LANES
    return DOUBLE_LANES if columns % DOUBLE_LANES == 0 else LANES


@intrinsic(prefer_literal=True)
def zeros(_: Any, lanes_type: Any) -> Any:
    """A vector of zeros, whose length has to be a constant."""
    vector_type = Vector(lanes_type.literal_value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return codegen.zero_of(context.get_value_type(vector_type))

    return vector_type(lanes_type), generate


@intrinsic
def lanes_of(_: Any, vector_type: Any) -> Any:
    """A vector's length, as a constant."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.intp, vector_type.lanes)

    return types.intp(vector_type), generate


@intrinsic
def spread(_: Any, value_type: Any, vector_type: Any) -> Any:
    """`spread(value, zero)` has the value in each lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, _zero = args
        return codegen.splat(builder, value, vector_type.lanes)

    return vector_type(types.float32, vector_type), generate


# Memory


@intrinsic
def load(_: Any, matrix_type: Any, row_type: Any, column_type: Any, vector_type: Any) -> Any:
    """`load(matrix, row, column, zero)` is `matrix[row, column:]`, with zeros past the row's end."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        matrix, row, column, zero = args
        address = codegen.element_address(context, builder, matrix_type, matrix, row, column)
        remaining = codegen.columns_left(context, builder, matrix_type, matrix, column)
        fills_vector = builder.icmp_signed(">=", remaining, remaining.type(vector_type.lanes))
        result = cgutils.alloca_once(builder, zero.type)
        with builder.if_else(fills_vector) as (whole, partial):
            with whole:
                loaded = codegen.load_vector(builder, address, ir.VectorType(codegen.F32, vector_type.lanes))
                builder.store(codegen.padded(builder, loaded, vector_type.padding), result)
            with partial:
                mask = codegen.first_lanes(builder, remaining, zero.type.count)
                builder.store(codegen.masked_load(builder, address, mask, zero), result)
        return builder.load(result)

    return vector_type(matrix_type, types.intp, types.intp, vector_type), generate


@intrinsic
def store(_: Any, matrix_type: Any, row_type: Any, column_type: Any, vector_type: Any) -> Any:
    """`store(matrix, row, column, vector)` writes to `matrix[row, column:]` the lanes that fit."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        matrix, row, column, vector = args
        address = codegen.element_address(context, builder, matrix_type, matrix, row, column)
        remaining = codegen.columns_left(context, builder, matrix_type, matrix, column)
        fills_vector = builder.icmp_signed(">=", remaining, remaining.type(vector_type.lanes))
        with builder.if_else(fills_vector) as (whole, partial):
            with whole:
                codegen.store_vector(builder, address, codegen.slice_lanes(builder, vector, 0, vector_type.lanes))
            with partial:
                codegen.store_first_lanes(builder, address, vector, remaining)

    return types.void(matrix_type, types.intp, types.intp, vector_type), generate


@intrinsic
def load_flat(_: Any, array_type: Any, start_type: Any, vector_type: Any) -> Any:
    """`load_flat(array, start, zero)` is `array[start:]`, which has to fill the vector."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, start, zero = args
        address = codegen.item_address(context, builder, array_type, array, start)
        return codegen.load_vector(builder, address, zero.type)

    return vector_type(array_type, types.intp, vector_type), generate


@intrinsic
def store_flat(_: Any, array_type: Any, start_type: Any, vector_type: Any) -> Any:
    """`store_flat(array, start, vector)` writes all the lanes to `array[start:]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array, start, vector = args
        address = codegen.item_address(context, builder, array_type, array, start)
        codegen.store_vector(builder, address, vector)

    return types.void(array_type, types.intp, vector_type), generate


@helper
def by_channel(factors: Any, row: int, column: int, zero: Any) -> Any:
    """A vector of factors from a matrix that has a column for each channel, or one for all."""
    if factors.shape[1] == 1:
        return spread(factors[row, 0], zero)
    return load(factors, row, column, zero)


@intrinsic
def prefetch(_: Any, matrix_type: Any, row_type: Any, column_type: Any) -> Any:
    """Start to bring `matrix[row, column]` into the cache. A place outside the matrix does no harm."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        matrix, row, column = args
        address = codegen.element_address(context, builder, matrix_type, matrix, row, column)
        codegen.prefetch_address(builder, address)

    return types.void(matrix_type, types.intp, types.intp), generate


@intrinsic
def prefetch_to_write(_: Any, matrix_type: Any, row_type: Any, column_type: Any) -> Any:
    """As `prefetch`, for a place that is about to be written."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        matrix, row, column = args
        address = codegen.element_address(context, builder, matrix_type, matrix, row, column)
        codegen.prefetch_address(builder, address, for_writing=True)

    return types.void(matrix_type, types.intp, types.intp), generate


@intrinsic
def prefetch_flat(_: Any, array_type: Any, index_type: Any) -> Any:
    """Start to bring `array[index]` into the cache. The array has one axis, whose items may lie apart."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array, index = args
        fields = context.make_array(array_type)(context, builder, array)
        codegen.prefetch_address(builder, cgutils.get_item_pointer(context, builder, array_type, fields, [index]))

    return types.void(array_type, types.intp), generate


# Arithmetic


@intrinsic
def add(_: Any, x_type: Any, y_type: Any) -> Any:
    """x + y."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x, y = args
        return builder.fadd(x, y)

    return x_type(x_type, y_type), generate


@intrinsic
def subtract(_: Any, x_type: Any, y_type: Any) -> Any:
    """x - y."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x, y = args
        return builder.fsub(x, y)

    return x_type(x_type, y_type), generate


@intrinsic
def fma(_: Any, factor_type: Any, x_type: Any, y_type: Any) -> Any:
    """factor · x + y, where the factor is a number or a vector."""
    is_number = not isinstance(factor_type, Vector)
    if is_number:
        factor_type = types.float32

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factor, x, y = args
        if is_number:
            factor = codegen.splat(builder, factor, x.type.count)
        return codegen.call_llvm(builder, f"fmuladd.{codegen.type_suffix(x.type)}", x.type, factor, x, y)

    return x_type(factor_type, x_type, y_type), generate


@intrinsic
def power_of_two(_: Any, exponent_type: Any) -> Any:
    """2ⁿ as a float32, for a whole n from -126 to 127. It is 0 for n = -127."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (exponent,) = args
        biased = builder.add(exponent, codegen.I32(EXPONENT_BIAS))
        return builder.bitcast(builder.shl(biased, codegen.I32(FRACTION_BITS)), codegen.F32)

    return types.float32(types.int32), generate


@intrinsic
def total(_: Any, x_type: Any) -> Any:
    """The sum of the lanes, taken in order."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (x,) = args
        name = f"vector.reduce.fadd.{codegen.type_suffix(x.type)}"
        return codegen.call_llvm(builder, name, codegen.F32, codegen.F32(0), x)

    return types.float32(x_type), generate


@intrinsic
def where_positive(_: Any, sign_type: Any, x_type: Any) -> Any:
    """`where_positive(sign, x)` is x, with zero where sign <= 0. A NaN gets through, so that divergence shows."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sign, x = args
        zero = codegen.zero_of(x.type)
        return builder.select(builder.fcmp_ordered("<=", sign, zero), zero, x)

    return x_type(sign_type, x_type), generate
