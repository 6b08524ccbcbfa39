"""Keyed dropout inside the kernels, a vector at a time. `ops/dropout.py` defines it."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gcn_runner.ops.dropout import NODE_SITE, ROUNDS, SITE_BITS, WORD
from gcn_runner.ops.kernels.simd import (
    AVX512,
    BYTE,
    F32,
    I32,
    LANES,
    first_lanes,
    helper,
    lane_numbers,
    llvm,
    masked_load,
    splat,
    suffix,
)

# A dropout's keys and clock, and its site and thresholds for values and for rows. No keys mean no dropout.
RULE = "u4[::1], i8[::1], i8[::1]"


@helper
def _mixed(word: int) -> int:
    for shift, multiplier in ROUNDS:
        word = (word ^ (word >> shift)) * multiplier & WORD
    return word


@helper
def seed_rule(keys: np.ndarray, clock: np.ndarray, limits: np.ndarray, seed: int) -> tuple[Any, Any, Any]:
    """One seed's key, threshold and scale for single values."""
    site, for_values, for_rows = limits[0], limits[1], limits[2]
    key = keys[seed] ^ _mixed(_mixed((clock[0] << SITE_BITS | site) & WORD)) if len(keys) else 0
    return np.uint32(key), np.uint32(for_values), np.float32(1 / (1 - for_values / 2**32) / (1 - for_rows / 2**32))


@helper
def row_stays(keys: np.ndarray, clock: np.ndarray, limits: np.ndarray, seed: int, node: int) -> bool:
    key = keys[seed] ^ _mixed(_mixed((clock[0] << SITE_BITS | NODE_SITE) & WORD))
    return _mixed(_mixed(node) ^ key) >= limits[2]


def _mix(b: Any, words: Any) -> Any:
    for shift, multiplier in ROUNDS:
        shifted = b.lshr(words, words.type([shift] * LANES))
        words = b.mul(b.xor(words, shifted), words.type([multiplier] * LANES))
    return words


def _survives(b: Any, codes: Any, key: Any, threshold: Any) -> Any:
    return b.icmp_unsigned(">=", _mix(b, b.xor(codes, splat(b, key, LANES))), splat(b, threshold, LANES))


def store_kept(b: Any, vector: Any, kept: Any, address: Any, avx512: bool) -> None:
    """Write the kept lanes side by side at `address`, and anything in the places after them, up to LANES.

    LLVM's `vector.compress` is slow on other x86 processors, and gives wrong values on ARM with SVE. Those look up
    the order of eight lanes at a time.
    """
    if avx512:
        name = f"experimental.vector.compress.{suffix(vector.type)}"
        packed = llvm(b, name, vector.type, vector, kept, vector.type(ir.Undefined))
        b.store(packed, b.bitcast(address, vector.type.as_pointer()), align=4)
        return
    orders = bytearray(lane for mask in range(256) for lane in sorted(range(8), key=lambda i: not mask >> i & 1))
    table = cgutils.global_constant(b, b.module.get_unique_name("orders"), cgutils.make_bytearray(orders))
    for first in range(0, LANES, 8):
        lanes = ir.VectorType(I32, 8)(list(range(first, first + 8)))
        mask, packed = b.bitcast(b.shuffle_vector(kept, kept, lanes), BYTE), b.shuffle_vector(vector, vector, lanes)
        row = b.gep(b.bitcast(table, ir.VectorType(BYTE, 8).as_pointer()), [b.zext(mask, I32)])
        order, values = b.zext(b.load(row, align=1), lanes.type), packed
        for lane in map(I32, range(8)):
            packed = b.insert_element(packed, b.extract_element(values, b.extract_element(order, lane)), lane)
        b.store(packed, b.bitcast(address, packed.type.as_pointer()), align=4)
        address = b.gep(address, [b.ctpop(b.zext(mask, I32))])


@intrinsic
def drop_lanes(_: Any, x: Any, position: Any, key: Any, threshold: Any) -> Any:
    """x, with zero where dropout strikes. Lane i is at `position + i`."""

    def generate(context: Any, b: Any, signature: Any, args: Any) -> Any:
        codes = _mix(b, b.add(splat(b, args[1], LANES), lane_numbers(LANES)))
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

        present = first_lanes(b, args[2], LANES)
        indices, values, codes = (
            masked_load(b, address, present, ir.VectorType(element, LANES)(None))
            for address, element in zip(addresses(source, *args[:2]), (I32, F32, I32), strict=True)
        )
        key, threshold, scale = cgutils.unpack_tuple(b, args[5])
        kept = b.and_(present, _survives(b, codes, key, threshold))
        values = b.fmul(values, splat(b, scale, LANES))
        for address, vector in zip(addresses(target, *args[3:5]), (indices, values), strict=True):
            store_kept(b, vector, kept, address, AVX512)
        return b.zext(b.ctpop(b.bitcast(kept, ir.IntType(LANES))), args[2].type)

    return types.intp(source, types.intp, types.intp, target, types.intp, rule), generate
