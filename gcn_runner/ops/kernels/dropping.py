"""Keyed randomness inside the kernels, a vector at a time. `ops/dropout.py` defines it."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gcn_runner.ops.dropout import NODE_SITE, ROUNDS, SITE_BITS, WORD_COUNT, WORD_MASK
from gcn_runner.ops.kernels import codegen
from gcn_runner.ops.kernels.codegen import BYTE, F32, I32
from gcn_runner.ops.kernels.compiling import Integers1, Integers2, Words1, helper, kernel, share
from gcn_runner.ops.kernels.simd import LANES

TABLE_LANES = 8  # lanes whose order one row of the table gives, so that their mask is a byte


class Dropping(NamedTuple):
    """A dropout as the kernels take it, with thresholds for single values and for whole rows. No keys, no dropout."""

    keys: Words1
    clock: Integers1
    site: int = 0
    value_threshold: int = 0
    row_threshold: int = 0


class Rule(NamedTuple):
    """One seed's dropout of single values: those whose hash reaches the threshold stay, times the scale."""

    key: np.uint32
    threshold: np.uint32
    scale: np.float32


@helper
def _mix(word: int) -> int:
    for shift, multiplier in ROUNDS:
        word = ((word ^ (word >> shift)) * multiplier) & WORD_MASK
    return word


@helper
def _key_at(keys: Words1, clock: Integers1, site: int, seed: int) -> int:
    """One seed's item of `Draw.keys_at(site)`."""
    epoch_and_site = ((clock[0] << SITE_BITS) | site) & WORD_MASK
    return keys[seed] ^ _mix(_mix(epoch_and_site))


@helper
def seed_rule(dropping: Dropping, seed: int) -> Rule:
    key = 0
    if len(dropping.keys) > 0:
        key = _key_at(dropping.keys, dropping.clock, dropping.site, seed)
    scale = 1 / (1 - dropping.value_threshold / WORD_COUNT) / (1 - dropping.row_threshold / WORD_COUNT)
    return Rule(np.uint32(key), np.uint32(dropping.value_threshold), np.float32(scale))


@helper
def row_stays(dropping: Dropping, seed: int, node: int) -> bool:
    if dropping.row_threshold == 0:
        return True
    key = _key_at(dropping.keys, dropping.clock, NODE_SITE, seed)
    return _mix(_mix(node) ^ key) >= dropping.row_threshold


@kernel
def random_words(
    part: int, parts: int, keys: Words1, clock: Integers1, site: int, positions: Integers1, out: Integers2
) -> None:
    """out[seed, i] = mix(mix(positions[i]) ^ key)."""
    start, stop = share(part, parts, len(positions))
    for seed in range(len(keys)):
        key = _key_at(keys, clock, site, seed)
        for i in range(np.uint64(start), np.uint64(stop)):
            out[seed, i] = _mix(_mix(positions[i] & WORD_MASK) ^ key)


@intrinsic
def drop_lanes(_: Any, x_type: Any, position_type: Any, key_type: Any, threshold_type: Any) -> Any:
    """`drop_lanes(x, position, key, threshold)` is x, with zero where dropout strikes. Lane i is at position + i."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x, position, key, threshold = args
        lanes = x_type.lanes
        positions = builder.add(codegen.splat(builder, position, lanes), codegen.lane_numbers(lanes))
        stays = _lanes_that_stay(builder, _mix_lanes(builder, positions), key, threshold)
        return builder.select(stays, x, codegen.zero_of(x.type))

    return x_type(x_type, types.uint32, types.uint32, types.uint32), generate


@intrinsic
def keep_entries(
    _: Any, source_type: Any, start_type: Any, count_type: Any, target_type: Any, end_type: Any, rule_type: Any
) -> Any:
    """`keep_entries(source, start, count, target, end, rule)` copies the entries that stay, and returns how many.

    It reads up to LANES of the `count` entries at `start` in `source`, which is (indices, values, codes). It writes
    at `end` in `target`, which is (indices, values) with LANES places to spare.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, start, count, target, end, rule = args
        key, threshold, scale = cgutils.unpack_tuple(builder, rule)
        indices_at, values_at, codes_at = _addresses(context, builder, source_type, source, start)
        kept_indices_at, kept_values_at = _addresses(context, builder, target_type, target, end)

        present = codegen.first_lanes(builder, count, LANES)
        indices = _load_present(builder, indices_at, present, I32)
        values = _load_present(builder, values_at, present, F32)
        codes = _load_present(builder, codes_at, present, I32)

        kept = builder.and_(present, _lanes_that_stay(builder, codes, key, threshold))
        scaled_values = builder.fmul(values, codegen.splat(builder, scale, LANES))
        store_kept(builder, indices, kept, kept_indices_at, codegen.AVX512)
        store_kept(builder, scaled_values, kept, kept_values_at, codegen.AVX512)
        kept_count = builder.ctpop(builder.bitcast(kept, ir.IntType(LANES)))
        return builder.zext(kept_count, count.type)

    return types.intp(source_type, types.intp, types.intp, target_type, types.intp, rule_type), generate


def store_kept(builder: Any, vector: Any, kept: Any, address: Any, avx512: bool) -> None:
    """Write the kept lanes side by side at `address`, and anything in the places after them, up to LANES.

    LLVM's `vector.compress` is slow on x86 without AVX-512, and gives wrong values on ARM with SVE. Those
    processors look the order of the lanes up in a table.
    """
    if avx512:
        name = f"experimental.vector.compress.{codegen.type_suffix(vector.type)}"
        packed = codegen.call_llvm(builder, name, vector.type, vector, kept, vector.type(ir.Undefined))
        codegen.store_vector(builder, address, packed)
        return

    table_name = builder.module.get_unique_name("orders")
    table = cgutils.global_constant(builder, table_name, cgutils.make_bytearray(_lane_orders()))
    table_rows = builder.bitcast(table, ir.VectorType(BYTE, TABLE_LANES).as_pointer())
    for first in range(0, LANES, TABLE_LANES):
        mask_byte = builder.bitcast(codegen.slice_lanes(builder, kept, first, TABLE_LANES), BYTE)
        mask = builder.zext(mask_byte, I32)
        order_bytes = builder.load(builder.gep(table_rows, [mask]), align=1)
        order = builder.zext(order_bytes, ir.VectorType(I32, TABLE_LANES))
        values = codegen.slice_lanes(builder, vector, first, TABLE_LANES)
        codegen.store_vector(builder, address, _reordered(builder, values, order))
        address = builder.gep(address, [builder.ctpop(mask)])


def _lane_orders() -> bytearray:
    """For each mask, the numbers of the lanes that it keeps, and then those of the others."""
    orders = bytearray()
    for mask in range(2**TABLE_LANES):
        kept = [lane for lane in range(TABLE_LANES) if (mask >> lane) & 1]
        dropped = [lane for lane in range(TABLE_LANES) if lane not in kept]
        orders.extend(kept + dropped)
    return orders


def _reordered(builder: Any, vector: Any, order: Any) -> Any:
    """`vector[order]`. LLVM makes one shuffle of it."""
    result = vector
    for lane in range(vector.type.count):
        source_lane = builder.extract_element(order, I32(lane))
        result = builder.insert_element(result, builder.extract_element(vector, source_lane), I32(lane))
    return result


def _addresses(context: Any, builder: Any, array_types: Any, arrays: Any, index: Any) -> list[Any]:
    """The address of item `index` in each of a tuple of arrays."""
    pairs = zip(array_types, cgutils.unpack_tuple(builder, arrays), strict=True)
    return [codegen.item_address(context, builder, array_type, array, index) for array_type, array in pairs]


def _load_present(builder: Any, address: Any, present: Any, item_type: Any) -> Any:
    return codegen.masked_load(builder, address, present, codegen.zero_of(ir.VectorType(item_type, LANES)))


def _mix_lanes(builder: Any, words: Any) -> Any:
    lanes = words.type.count
    for shift, multiplier in ROUNDS:
        shifted = builder.lshr(words, words.type([shift] * lanes))
        words = builder.mul(builder.xor(words, shifted), words.type([multiplier] * lanes))
    return words


def _lanes_that_stay(builder: Any, codes: Any, key: Any, threshold: Any) -> Any:
    """The mask of mix(code ^ key) >= threshold."""
    lanes = codes.type.count
    hashes = _mix_lanes(builder, builder.xor(codes, codegen.splat(builder, key, lanes)))
    return builder.icmp_unsigned(">=", hashes, codegen.splat(builder, threshold, lanes))
