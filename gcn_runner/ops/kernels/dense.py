"""Kernels over dense activations."""

from typing import Any

import numpy as np

from gcn_runner.ops.kernels.simd import (
    AHEAD,
    LANES,
    drop_lanes,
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


@helper
def _tile(a: Array, b: Array, out: Array, i: int, column: int, start: int, stop: int, zero: Any) -> None:
    """Add steps start..stop of the product to four rows of `out`. At the end, the last row repeats."""
    last = len(out) - 1
    j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
    sum_i = sum_j = sum_k = sum_m = zero
    if start:
        sum_i, sum_j = load(out, i, column, zero), load(out, j, column, zero)
        sum_k, sum_m = load(out, k, column, zero), load(out, m, column, zero)
    row_i, row_j, row_k, row_m = a[np.uint64(i)], a[np.uint64(j)], a[np.uint64(k)], a[np.uint64(m)]
    for step in range(np.uint64(start), np.uint64(stop)):
        right = load(b, step, column, zero)
        sum_i, sum_j = fma(row_i[step], right, sum_i), fma(row_j[step], right, sum_j)
        sum_k, sum_m = fma(row_k[step], right, sum_k), fma(row_m[step], right, sum_m)
    store(out, i, column, sum_i)
    store(out, j, column, sum_j)
    store(out, k, column, sum_k)
    store(out, m, column, sum_m)


@kernel("f4[:, :, :], f4[:, :, ::1], i8, f4[:, :, ::1]")
def matmul(part: int, parts: int, a: Array, b: Array, block: int, out: Array) -> None:
    """`a @ b`, taking `block` rows of b at a time. Unlike BLAS, it rounds alike for any batch size."""
    seeds, rows, width = out.shape
    first, last = share(part, parts, -(-rows // 4))
    for seed in range(seeds):
        left, right, result = a[seed % len(a)], b[seed], out[seed]
        for start in range(0, len(right), block):
            stop = min(start + block, len(right))
            for tile in range(first, last):
                column = 0
                while width - column > LANES:
                    _tile(left, right, result, 4 * tile, column, start, stop, zeros(32))
                    column += 2 * LANES
                if column < width:
                    _tile(left, right, result, 4 * tile, column, start, stop, zeros(16))


@kernel("f4[:, :, ::1], f4[:, :, ::1], i8[::1], u4[::1], u4, f4, f4[:, :, ::1]")
def gate(
    part: int,
    parts: int,
    x: Array,
    sign: Array,
    nodes: Array,
    keys: Array,
    threshold: int,
    scale: float,
    out: Array,
) -> None:
    """An empty `sign` means no ReLU, and empty `keys` no dropout."""
    seeds, rows, width = out.shape
    zero = zeros(16)
    for seed in range(seeds):
        source, target = x[seed % len(x)], out[seed]
        for row in range(*share(part, parts, rows)):
            for column in range(0, width, LANES):
                prefetch(source, row + AHEAD, column)
                prefetch(target, row + AHEAD, column)
                values = load(source, row, column, zero)
                if len(sign):
                    values = where_positive(load(sign[seed], row, column, zero), values)
                if len(keys):
                    position = nodes[row] * width + column
                    values = drop_lanes(fma(scale, values, zero), position, keys[seed], threshold)
                store(target, row, column, values)
