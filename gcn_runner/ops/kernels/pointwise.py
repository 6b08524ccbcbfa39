"""Kernels that take one pass over dense activations. An empty array is a part that is left out."""

import numpy as np

from gcn_runner.ops.kernels.dropping import RULE, drop_lanes, row_stays, seed_rule
from gcn_runner.ops.kernels.simd import (
    LANES,
    by_channel,
    fma,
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
    zero, drops_values, drops_rows = zeros(16), limits[1] > 0, limits[2] > 0
    block = max(2, 512 // width)  # rows that stay in the cache while their strips take turns
    for seed in range(seeds):
        key, threshold, scale = seed_rule(keys, clock, limits, seed)
        own_x, own_y, signs = x[seed % len(x)], y[seed % max(1, len(y))], sign[seed % max(1, len(sign))]
        own_a, own_b, own_c, target = seed % len(a), seed % len(b), seed % len(c), out[seed]
        for start in range(first, last, block):
            stop = min(start + block, last)
            for column in range(0, width, LANES):
                of_x, of_y = by_channel(a, own_a, column, zero), by_channel(b, own_b, column, zero)
                shift = by_channel(c, own_c, column, zero)
                for row in range(start, stop):
                    prefetch(own_x, row + block, column)
                    prefetch(target, row + block, column)
                    values = fma(of_x, load(own_x, row, column, zero), shift) if row < len(own_x) else shift
                    if row < len(own_y):
                        prefetch(own_y, row + block, column)
                        values = fma(of_y, load(own_y, row, column, zero), values)
                    if len(signs):
                        prefetch(signs, row + block, column)
                        values = where_positive(load(signs, row, column, zero), values)
                    elif relu:
                        values = where_positive(values, values)
                    if drops_values:
                        values = drop_lanes(values, nodes[np.uint64(row)] * width + column, key, threshold)
                    store(target, row, column, fma(scale, values, zero))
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
