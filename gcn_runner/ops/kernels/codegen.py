"""Pieces of LLVM code that the intrinsics are made of. Each function adds instructions to a `builder`."""

from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils

X86 = binding.get_process_triple().startswith("x86")
AVX512 = X86 and binding.get_host_cpu_features().get("avx512f", False)

BYTE = ir.IntType(8)
I32 = ir.IntType(32)
I64 = ir.IntType(64)
F32 = ir.FloatType()
ALIGNMENT = 4  # a vector may start at any float


def call_llvm(builder: Any, name: str, result_type: Any, *args: Any) -> Any:
    """Call the built-in function `llvm.<name>`."""
    signature = ir.FunctionType(result_type, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, args)


def type_suffix(vector_type: Any) -> str:
    """How the names of LLVM's functions spell a vector type, such as `v16f32`."""
    return f"v{vector_type.count}{vector_type.element.intrinsic_name}"


def zero_of(vector_type: Any) -> Any:
    return vector_type(None)


def splat(builder: Any, scalar: Any, lanes: int) -> Any:
    """A vector with `scalar` in each lane."""
    blank = ir.VectorType(scalar.type, lanes)(ir.Undefined)
    in_first_lane = builder.insert_element(blank, scalar, I32(0))
    return builder.shuffle_vector(in_first_lane, in_first_lane, zero_of(ir.VectorType(I32, lanes)))


def lane_numbers(lanes: int, first: int = 0) -> Any:
    """The constant vector (first, first + 1, ...)."""
    return ir.VectorType(I32, lanes)(list(range(first, first + lanes)))


def slice_lanes(builder: Any, vector: Any, first: int, lanes: int) -> Any:
    """`vector[first : first + lanes]`."""
    return builder.shuffle_vector(vector, vector, lane_numbers(lanes, first))


def padded(builder: Any, vector: Any, padding: int) -> Any:
    """The vector, and so many zeros after it."""
    lanes = vector.type.count
    order = [*range(lanes), *[lanes] * padding]  # lane `lanes` is the first of the zeros
    return builder.shuffle_vector(vector, zero_of(vector.type), ir.VectorType(I32, len(order))(order))


def first_lanes(builder: Any, count: Any, lanes: int) -> Any:
    """The mask of the lanes whose number is below `count`."""
    limit = splat(builder, builder.trunc(count, I32), lanes)
    return builder.icmp_signed("<", lane_numbers(lanes), limit)


def item_address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """The address of `array.flat[index]`, in a C-ordered array."""
    fields = context.make_array(array_type)(context, builder, array)
    return builder.gep(fields.data, [index])


def element_address(context: Any, builder: Any, matrix_type: Any, matrix: Any, row: Any, column: Any) -> Any:
    """The address of `matrix[row, column]`, in a C-ordered matrix."""
    row_start = builder.mul(row, _width(context, builder, matrix_type, matrix))
    return item_address(context, builder, matrix_type, matrix, builder.add(row_start, column))


def columns_left(context: Any, builder: Any, matrix_type: Any, matrix: Any, column: Any) -> Any:
    return builder.sub(_width(context, builder, matrix_type, matrix), column)


def _width(context: Any, builder: Any, matrix_type: Any, matrix: Any) -> Any:
    fields = context.make_array(matrix_type)(context, builder, matrix)
    return builder.extract_value(fields.shape, 1)


def load_vector(builder: Any, address: Any, vector_type: Any) -> Any:
    return builder.load(builder.bitcast(address, vector_type.as_pointer()), align=ALIGNMENT)


def store_vector(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=ALIGNMENT)


def masked_load(builder: Any, address: Any, mask: Any, filler: Any) -> Any:
    """The lanes in `mask` from memory, and the others from `filler`."""
    pointer = builder.bitcast(address, filler.type.as_pointer())
    name = f"masked.load.{type_suffix(filler.type)}.p0"
    return call_llvm(builder, name, filler.type, pointer, I32(ALIGNMENT), mask, filler)


def store_first_lanes(builder: Any, address: Any, vector: Any, count: Any) -> None:
    """Write `vector[:count]`, where the count is less than the vector's length, and that is a power of 2."""
    if AVX512:
        pointer = builder.bitcast(address, vector.type.as_pointer())
        mask = first_lanes(builder, count, vector.type.count)
        name = f"masked.store.{type_suffix(vector.type)}.p0"
        call_llvm(builder, name, ir.VoidType(), vector, pointer, I32(ALIGNMENT), mask)
        return

    # Elsewhere a masked store is slow. So the vector is halved again and again, and each bit of the count says
    # whether the lower half is written and the upper one goes on, or the lower one goes on.
    half = vector.type.count // 2
    while half:
        lower = slice_lanes(builder, vector, 0, half)
        upper = slice_lanes(builder, vector, half, half)
        address = builder.bitcast(address, lower.type.as_pointer())
        bit_is_set = cgutils.is_true(builder, builder.and_(count, count.type(half)))
        with builder.if_then(bit_is_set):
            store_vector(builder, address, lower)
        vector = builder.select(bit_is_set, upper, lower)
        address = builder.gep(address, [builder.zext(bit_is_set, I32)])
        half //= 2


def prefetch_address(builder: Any, address: Any, for_writing: bool = False) -> None:
    """A line that is fetched for writing is also taken from the other cores' caches."""
    into_nearest_cache = I32(3)
    as_data = I32(1)
    pointer = builder.bitcast(address, BYTE.as_pointer())
    call_llvm(builder, "prefetch.p0", ir.VoidType(), pointer, I32(int(for_writing)), into_nearest_cache, as_data)
