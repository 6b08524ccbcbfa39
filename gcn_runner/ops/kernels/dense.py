"""The product of dense matrices. Unlike BLAS, it rounds alike for any batch size and thread count."""

from typing import Any

import numpy as np

from gcn_runner.ops.kernels.simd import (
    LANES,
    WIDEST,
    fma,
    helper,
    kernel,
    load,
    load_flat,
    share,
    store,
    store_flat,
    zeros,
)

Array = np.ndarray


@helper
def _lanes(columns: int) -> int:
    """The width of the strip that starts with this many columns left."""
    return min(WIDEST, 4 * LANES if columns > 2 * LANES else 2 * LANES if columns > LANES else LANES)


@helper
def _pack(b: Array, start: int, stop: int, panel: Array) -> None:
    """Copy rows start..stop of b, strip after strip, in the order in which the tiles read them."""
    column = 0
    while column < b.shape[1]:
        lanes = _lanes(b.shape[1] - column)
        for step in range(start, stop):
            for lane in range(0, lanes, LANES):
                at = column * (stop - start) + (step - start) * lanes + lane
                store_flat(panel, at, load(b, step, column + lane, zeros(16)))
        column += lanes


@helper
def _tile(a: Array, panel: Array, out: Array, i: int, column: int, span: Any, lanes: int, zero: Any) -> None:
    """Add the steps in `span` of the product to six rows of `out`. At the end, the last row repeats."""
    (start, stop), last = span, len(out) - 1
    j, k, m, n, p = min(i + 1, last), min(i + 2, last), min(i + 3, last), min(i + 4, last), min(i + 5, last)
    at_i = at_j = at_k = at_m = at_n = at_p = zero
    if start:
        at_i, at_j, at_k = load(out, i, column, zero), load(out, j, column, zero), load(out, k, column, zero)
        at_m, at_n, at_p = load(out, m, column, zero), load(out, n, column, zero), load(out, p, column, zero)
    row_i, row_j, row_k = a[np.uint64(i)], a[np.uint64(j)], a[np.uint64(k)]
    row_m, row_n, row_p = a[np.uint64(m)], a[np.uint64(n)], a[np.uint64(p)]
    place = column * (stop - start)
    for step in range(np.uint64(start), np.uint64(stop)):
        right = load_flat(panel, place, zero)
        at_i, at_j = fma(row_i[step], right, at_i), fma(row_j[step], right, at_j)
        at_k, at_m = fma(row_k[step], right, at_k), fma(row_m[step], right, at_m)
        at_n, at_p = fma(row_n[step], right, at_n), fma(row_p[step], right, at_p)
        place += lanes
    store(out, i, column, at_i)
    store(out, j, column, at_j)
    store(out, k, column, at_k)
    store(out, m, column, at_m)
    store(out, n, column, at_n)
    store(out, p, column, at_p)


@kernel("f4[:, :, :], f4[:, :, ::1], i8, f4[:, ::1], f4[:, :, ::1]")
def matmul(part: int, parts: int, a: Array, b: Array, block: int, panels: Array, out: Array) -> None:
    """`a @ b`, taking `block` rows of b at a time into the part's own panel."""
    seeds, rows, width = out.shape
    first, last = share(part, parts, -(-rows // 6))
    for seed in range(seeds):
        left, right, result, panel = a[seed % len(a)], b[seed], out[seed], panels[part]
        for start in range(0, len(right), block):
            span = start, min(start + block, len(right))
            _pack(right, span[0], span[1], panel)
            for row in range(6 * first, 6 * last, 6):
                column = 0
                while column < width:
                    lanes = _lanes(width - column)
                    if lanes == 64:
                        _tile(left, panel, result, row, column, span, 64, zeros(64))
                    elif lanes == 32:
                        _tile(left, panel, result, row, column, span, 32, zeros(32))
                    else:
                        _tile(left, panel, result, row, column, span, 16, zeros(16))
                    column += lanes


@kernel("f4[:, :, :], f4[:, :, ::1]")
def copy(part: int, parts: int, x: Array, out: Array) -> None:
    """Lay any view out in order, such as a transposed matrix."""
    for seed in range(len(x)):
        for row in range(*share(part, parts, x.shape[1])):
            for column in range(np.uint64(x.shape[2])):
                out[seed, row, column] = x[seed, row, column]
