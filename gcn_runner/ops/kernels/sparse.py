"""Kernels over CSR matrices. A matrix is (indptr, indices, values); a batch has a row of each per seed."""

from typing import Any

import numpy as np

from gcn_runner.ops.kernels.simd import (
    AHEAD,
    LANES,
    fma,
    helper,
    keep_entries,
    kernel,
    load,
    prefetch,
    share,
    store,
    total,
    zeros,
)

BATCH = "u4[:, ::1], u4[:, ::1], f4[:, ::1]"
OPERATOR = f"{BATCH}, i8[::1], f4[:, :, ::1], f4[:, :, :, ::1]"
Array = np.ndarray
CACHED_ROWS = 4096  # a signal with no more rows stays in the cache, where asking ahead only costs time
ONE = np.uint64(1)  # unsigned positions spare numba's check for negative ones


@helper
def _row_times(matrix: Any, row: int, x: Array, column: int, zero: Any) -> Any:
    """Σ_j matrix[row, j] x[j, column:]. Four running sums hide the latency of each."""
    indptr, indices, values = matrix
    at, stop = np.uint64(indptr[np.uint64(row)]), np.uint64(indptr[np.uint64(row + 1)])
    a = b = c = d = zero
    while at + np.uint64(4) <= stop:
        a = fma(values[at], load(x, indices[at], column, zero), a)
        at += ONE
        b = fma(values[at], load(x, indices[at], column, zero), b)
        at += ONE
        c = fma(values[at], load(x, indices[at], column, zero), c)
        at += ONE
        d = fma(values[at], load(x, indices[at], column, zero), d)
        at += ONE
    while at < stop:
        a = fma(values[at], load(x, indices[at], column, zero), a)
        at += ONE
    return fma(1, fma(1, b, c), fma(1, d, a))


@kernel(f"{BATCH}, u4[::1], u4[::1], u4, f4, {BATCH}")
def thin(
    part: int,
    parts: int,
    indptr: Array,
    indices: Array,
    values: Array,
    codes: Array,
    keys: Array,
    threshold: int,
    scale: float,
    kept_indptr: Array,
    kept_indices: Array,
    kept_values: Array,
) -> None:
    """Each seed's matrix of the entries that survive its dropout."""
    source = (indices[0], values[0], codes)
    for seed in range(*share(part, parts, len(keys))):
        target, rule = (kept_indices[seed], kept_values[seed]), (keys[seed], threshold, scale)
        end = kept_indptr[seed, 0] = 0
        for row in range(1, indptr.shape[1]):
            start, stop = np.int64(indptr[0, row - 1]), np.int64(indptr[0, row])
            while start < stop:
                end += keep_entries(source, start, stop - start, target, end, rule)
                start += LANES
            kept_indptr[seed, row] = end


@helper
def _gather(matrix: Any, start: int, stop: int, w: Array, upcoming: Array, out: Array, column: int, zero: Any) -> None:
    """`upcoming` is the next seed's w. Asked for in order, it arrives sooner than by its random reads."""
    for row in range(start, stop):
        prefetch(upcoming, min(row - start, len(w)), column)
        prefetch(out, row + AHEAD, column)
        store(out, row, column, _row_times(matrix, row, w, column, zero))


@kernel(f"{BATCH}, f4[:, :, ::1], f4[:, :, ::1]")
def product(part: int, parts: int, indptr: Array, indices: Array, values: Array, w: Array, out: Array) -> None:
    seeds, rows, width = out.shape
    start, stop = share(part, parts, rows)
    for seed in range(seeds):
        own = seed % len(indptr)
        matrix, upcoming = (indptr[own], indices[own], values[own]), w[min(seed + 1, seeds - 1)]
        for column in range(0, width, 4 * LANES):
            if width - column > 2 * LANES:
                _gather(matrix, start, stop, w[seed], upcoming, out[seed], column, zeros(64))
            elif width - column > LANES:
                _gather(matrix, start, stop, w[seed], upcoming, out[seed], column, zeros(32))
            else:
                _gather(matrix, start, stop, w[seed], upcoming, out[seed], column, zeros(16))


@helper
def _scatter(matrix: Any, g: Array, out: Array, upcoming: Array, column: int, zero: Any) -> None:
    indptr, indices, values = matrix
    for row in range(len(out)):
        store(out, row, column, zero)
    for row in range(len(g)):
        prefetch(upcoming, min(row, len(out)), column)
        prefetch(g, row + AHEAD, column)
        signal = load(g, row, column, zero)
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            store(out, indices[at], column, fma(values[at], signal, load(out, indices[at], column, zero)))


@kernel(f"{BATCH}, f4[:, :, ::1], f4[:, :, ::1]")
def product_t(part: int, parts: int, indptr: Array, indices: Array, values: Array, g: Array, out: Array) -> None:
    seeds, _, width = g.shape
    strips = -(-width // (4 * LANES))
    for task in range(*share(part, parts, seeds * strips)):
        seed, column = task // strips, task % strips * 4 * LANES
        own = seed % len(indptr)
        matrix, upcoming = (indptr[own], indices[own], values[own]), out[min(seed + 1, seeds - 1)]
        if width - column > 2 * LANES:
            _scatter(matrix, g[seed], out[seed], upcoming, column, zeros(64))
        elif width - column > LANES:
            _scatter(matrix, g[seed], out[seed], upcoming, column, zeros(32))
        else:
            _scatter(matrix, g[seed], out[seed], upcoming, column, zeros(16))


# The recurrences take one seed and LANES channels at a time, through all K steps, so that their two
# signals stay in the cache. Each has a row to spare, which is zero and stands for all rows past its end.


@helper
def _recur(matrix: Any, row: int, factor: int, x: Array, known: int, before: Array, old: int) -> Any:
    """A row of factor * matrix @ x[:known] - before[:old], where x[known] is zero."""
    indptr, indices, values = matrix
    summed = zero = zeros(16)
    end = np.uint64(len(indices) - 1)
    for at in range(np.uint64(indptr[np.uint64(row)]), np.uint64(indptr[np.uint64(row + 1)])):
        if known > CACHED_ROWS:
            prefetch(x, min(np.int64(indices[min(at + np.uint64(AHEAD), end)]), known), 0)
        summed = fma(values[at], load(x, min(np.int64(indices[at]), known), 0, zero), summed)
    return fma(factor, summed, fma(-1, load(before, row, 0, zero), zero) if row < old else zero)


@helper
def _nonzero(coefs: Array) -> tuple[int, int]:
    """The range outside which all are zero."""
    first, stop = len(coefs), 0
    for m in range(len(coefs)):
        if coefs[m] != 0:
            first, stop = min(first, m), m + 1
    return first, stop


@kernel(f"{OPERATOR}, f4[:, :, ::1], f4[:, :, ::1]")
def clenshaw(
    part: int,
    parts: int,
    indptr: Array,
    indices: Array,
    values: Array,
    sizes: Array,
    coefs: Array,
    scratch: Array,
    z: Array,
    out: Array,
) -> None:
    """Row `node * M + m` of a seed's z is that node's term m."""
    matrix, zero = (indptr[0], indices[0], values[0]), zeros(16)
    order, terms, strips = len(sizes) - 1, coefs.shape[2], -(-out.shape[2] // LANES)
    for task in range(*share(part, parts, len(out) * strips)):
        seed, column = task // strips, task % strips * LANES
        signals, result = z[seed], out[seed]
        own = coefs[seed % len(coefs)]
        for k in range(order, -1, -1):
            b, x, rows = scratch[part, k % 2], scratch[part, 1 - k % 2], sizes[k]
            known, old = sizes[min(k + 1, order)], rows if k + 2 <= order else 0
            first, stop = _nonzero(own[k])
            store(x, known, 0, zero)
            for row in range(rows):
                value = _recur(matrix, row, 2 if k else 1, x, known, b, old) if k < order else zero
                for m in range(first, stop):
                    prefetch(signals, (row + AHEAD) * terms + m, column)
                    value = fma(own[k, m], load(signals, row * terms + m, column, zero), value)
                if k:
                    store(b, row, 0, value)
                else:
                    prefetch(result, row + AHEAD, column)
                    store(result, row, column, value)


@kernel(f"{OPERATOR}, f4[:, :, ::1], f4[:, :, ::1], f4[:, :, ::1], f4[:, :, ::1]")
def clenshaw_t(
    part: int,
    parts: int,
    indptr: Array,
    indices: Array,
    values: Array,
    sizes: Array,
    coefs: Array,
    scratch: Array,
    g: Array,
    z: Array,
    dz: Array,
    dcoefs: Array,
) -> None:
    """`dcoefs` has a `[K + 1, M]` matrix for each seed and strip of channels, or is empty if unwanted."""
    matrix, zero = (indptr[0], indices[0], values[0]), zeros(16)
    terms, strips = coefs.shape[2], -(-g.shape[2] // LANES)
    for task in range(*share(part, parts, len(g) * strips)):
        seed, column = task // strips, task % strips * LANES
        own, slopes = coefs[seed % len(coefs)], dz[seed]
        for row in range(sizes[0]):
            store(scratch[part, 0], row, 0, load(g[seed], row, column, zero))
        for k in range(len(sizes)):
            t = scratch[part, k % 2]  # T_k(operator) g
            if k:
                x, known, old = scratch[part, 1 - k % 2], sizes[k - 1], sizes[k - 2] if k > 1 else 0
                store(x, known, 0, zero)
                for row in range(sizes[k]):
                    store(t, row, 0, _recur(matrix, row, min(k, 2), x, known, t, old))
            for m in range(terms):
                written = 0
                for earlier in range(k):
                    written = sizes[earlier] if own[earlier, m] != 0 else written
                coef = own[k, m]
                if coef != 0:
                    for row in range(sizes[k]):
                        prefetch(slopes, (row + AHEAD) * terms + m, column)
                        rest = load(slopes, row * terms + m, column, zero) if row < written else zero
                        store(slopes, row * terms + m, column, fma(coef, load(t, row, 0, zero), rest))
                elif k == len(sizes) - 1:
                    for row in range(written, sizes[k]):
                        store(slopes, row * terms + m, column, zero)
                if len(dcoefs):
                    dot = zero
                    for row in range(sizes[k]):
                        dot = fma(load(t, row, 0, zero), load(z[seed], row * terms + m, column, zero), dot)
                    dcoefs[task, k, m] = total(dot)
