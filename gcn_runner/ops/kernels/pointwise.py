"""Kernels that take one pass over dense activations. An empty array is a part that is left out."""

from typing import Any

import numpy as np

from gcn_runner.ops.kernels.dropping import RULE, drop_lanes, row_stays, seed_rule
from gcn_runner.ops.kernels.simd import (
    AHEAD,
    LANES,
    by_channel,
    fma,
    helper,
    kernel,
    load,
    prefetch,
    share,
    store,
    where_positive,
    zeros,
)

Array = np.ndarray
SIGNAL, FACTORS = "f4[:, :, ::1]", "f4[:, ::1]"


@helper
def _strip(
    inputs: Any, factors: Any, rule: Any, out: Array, place: Any, ragged: bool, signed: bool, relu: bool, drops: bool
) -> None:
    (x, y, sign, nodes), (a, b, c), (key, threshold, scale) = inputs, factors, rule
    (start, stop, column, ahead), zero = place, zeros(16)
    for row in range(start, stop):
        prefetch(x, row + ahead, column)
        prefetch(out, row + ahead, column)
        values = fma(a, load(x, row, column, zero), c) if not ragged or row < len(x) else c
        if ragged and row < len(y):
            prefetch(y, row + ahead, column)
            values = fma(b, load(y, row, column, zero), values)
        if signed:
            prefetch(sign, row + ahead, column)
            values = where_positive(load(sign, row, column, zero), values)
        else:
            values = where_positive(values, values) if relu else values
            if drops:
                values = drop_lanes(values, nodes[np.uint64(row)] * out.shape[1] + column, key, threshold)
        store(out, row, column, fma(scale, values, zero))


@kernel(f"{SIGNAL}, {FACTORS}, {SIGNAL}, {FACTORS}, {FACTORS}, i8, {SIGNAL}, i8[::1], {RULE}, {SIGNAL}")
def combine(
    part: int,
    parts: int,
    x: Array,
    a: Array,
    y: Array,
    b: Array,
    c: Array,
    relu: int,
    sign: Array,
    nodes: Array,
    keys: Array,
    clock: Array,
    limits: Array,
    out: Array,
) -> None:
    seeds, rows, width = out.shape
    first, last = share(part, parts, rows)
    zero, drops_rows = zeros(16), limits[2] > 0 and not len(sign)
    block = max(2, 512 // width) if width > LANES else rows  # rows that stay in the cache while their strips take turns
    for seed in range(seeds):
        rule, target = seed_rule(keys, clock, limits, seed), out[seed]
        inputs = x[seed % len(x)], y[seed % max(1, len(y))], sign[seed % max(1, len(sign))], nodes
        own_a, own_b, own_c = seed % len(a), seed % len(b), seed % len(c)
        plain = not len(y) and rows <= x.shape[1]
        for start in range(first, last, block):
            stop = min(start + block, last)
            for column in range(0, width, LANES):
                factors = (
                    by_channel(a, own_a, column, zero),
                    by_channel(b, own_b, column, zero),
                    by_channel(c, own_c, column, zero),
                )
                place = start, stop, column, min(block, AHEAD)
                # The commonest cases get loops of their own, without the tests of the others.
                if plain and len(sign):
                    _strip(inputs, factors, rule, target, place, False, True, True, False)
                elif plain and relu and limits[1]:
                    _strip(inputs, factors, rule, target, place, False, False, True, True)
                else:
                    _strip(inputs, factors, rule, target, place, True, len(sign) > 0, relu > 0, limits[1] > 0)
            for row in range(start, stop if drops_rows else start):
                if not row_stays(keys, clock, limits, seed, nodes[row]):
                    for column in range(0, width, LANES):
                        store(target, row, column, zero)


@kernel(f"{SIGNAL}, {SIGNAL}, {FACTORS}, i8, {SIGNAL}")
def block_sums(part: int, parts: int, x: Array, y: Array, centre: Array, block: int, out: Array) -> None:
    """Row i of `out` is the sum over the i-th `block` rows of x or, with y, of (x - centre) ⊙ (y - centre)."""
    seeds, blocks, width = out.shape
    zero = zeros(16)
    for seed in range(seeds):
        own_x, own_y = x[seed], y[seed % max(1, len(y))]
        for i in range(*share(part, parts, blocks)):
            for column in range(0, width, LANES):
                summed, middle = zero, by_channel(centre, seed % len(centre), column, zero)
                for row in range(i * block, min((i + 1) * block, len(own_x))):
                    values = load(own_x, row, column, zero)
                    prefetch(own_x, row, column + 2 * LANES)
                    if len(y):
                        prefetch(own_y, row, column + 2 * LANES)
                        summed = fma(fma(-1, middle, values), fma(-1, middle, load(own_y, row, column, zero)), summed)
                    else:
                        summed = fma(1, values, summed)
                store(out[seed], i, column, summed)
