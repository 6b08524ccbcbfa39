"""Kernels over CSR matrices. A matrix is (indptr, indices, values); a batch has a row of each per seed."""

from typing import Any

import numpy as np

from gcn_runner.ops.kernels.dropping import RULE, keep_entries, row_stays, seed_rule
from gcn_runner.ops.kernels.simd import AHEAD, LANES, WIDEST, fma, helper, kernel, load, prefetch, share, store, zeros

BATCH = "u4[:, ::1], u4[:, ::1], f4[:, ::1]"
Array = np.ndarray
ONE = np.uint64(1)  # unsigned positions spare numba's check for negative ones
CACHED = 2**18  # floats of a dense factor that stay in the cache, where asking ahead only costs time
STRIP = 4 * LANES
ROW_COST = 4  # starting a row takes as long as this many entries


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


@kernel(f"{BATCH}, u4[::1], i8[::1], {RULE}, {BATCH}")
def thin(
    part: int,
    parts: int,
    indptr: Array,
    indices: Array,
    values: Array,
    codes: Array,
    nodes: Array,
    keys: Array,
    clock: Array,
    limits: Array,
    kept_indptr: Array,
    kept_indices: Array,
    kept_values: Array,
) -> None:
    """Each seed's matrix of the entries that survive its dropout."""
    source, drops_rows = (indices[0], values[0], codes), limits[2] > 0
    for seed in range(*share(part, parts, len(keys))):
        target, rule = (kept_indices[seed], kept_values[seed]), seed_rule(keys, clock, limits, seed)
        end = kept_indptr[seed, 0] = 0
        for row in range(len(nodes)):
            start, stop = np.int64(indptr[0, row]), np.int64(indptr[0, row + 1])
            if not drops_rows or row_stays(keys, clock, limits, seed, nodes[row]):
                while start < stop:
                    end += keep_entries(source, start, stop - start, target, end, rule)
                    start += LANES
            kept_indptr[seed, row + 1] = end


@helper
def _first_row(indptr: Array, part: int, parts: int) -> int:
    """Where a part starts, if all are to have the same work."""
    low, high = 0, len(indptr) - 1
    before = (indptr[high] + ROW_COST * high) * part // parts
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if indptr[middle] + ROW_COST * middle < before else (low, middle)
    return low


@helper
def _gather(matrix: Any, start: int, stop: int, w: Array, out: Array, lanes: int, zero: Any) -> None:
    indptr, indices, _ = matrix
    width, asked, end = out.shape[1], np.int64(indptr[start]), np.int64(indptr[stop])
    for row in range(start, stop):
        if w.size > CACHED:
            while asked < min(end, indptr[row + 1] + 4 + AHEAD * LANES // width):
                for column in range(0, width, LANES):
                    prefetch(w, indices[asked], column)
                asked += 1
        if width <= lanes:
            store(out, row, 0, _row_times(matrix, row, w, 0, zero))
        else:
            for column in range(0, width, lanes):
                store(out, row, column, _row_times(matrix, row, w, column, zero))


@kernel(f"{BATCH}, f4[:, :, ::1], f4[:, :, ::1]")
def product(part: int, parts: int, indptr: Array, indices: Array, values: Array, w: Array, out: Array) -> None:
    seeds, _, width = out.shape
    for seed in range(seeds):
        own = seed % len(indptr)
        matrix = indptr[own], indices[own], values[own]
        start, stop = _first_row(indptr[own], part, parts), _first_row(indptr[own], part + 1, parts)
        if min(width, WIDEST) > 2 * LANES:
            _gather(matrix, start, stop, w[seed], out[seed], 64, zeros(64))
        elif min(width, WIDEST) > LANES:
            _gather(matrix, start, stop, w[seed], out[seed], 32, zeros(32))
        else:
            _gather(matrix, start, stop, w[seed], out[seed], 16, zeros(16))


# A wide dense matrix may not fit the cache, though a strip of it would if its rows lay side by side. So these two
# work on a copy of one strip at a time, which `panels` has room for.


@kernel(f"{BATCH}, f4[:, :, ::1], f4[:, :, ::1], f4[:, :, ::1]")
def product_by_strips(
    part: int, parts: int, indptr: Array, indices: Array, values: Array, w: Array, panels: Array, out: Array
) -> None:
    (seeds, rows, width), panel, zero = out.shape, panels[part], zeros(64)
    strips = -(-width // STRIP)
    for task in range(*share(part, parts, seeds * strips)):
        seed, column = task // strips, task % strips * STRIP
        own, weights, result = seed % len(indptr), w[seed], out[seed]
        matrix = indptr[own], indices[own], values[own]
        for row in range(len(panel)):
            store(panel, row, 0, load(weights, row, column, zero))
        for row in range(rows):
            for lane in range(0, STRIP, LANES):
                prefetch(result, row + 4, column + lane)
            for lane in range(0, min(STRIP, width - column), WIDEST):
                store(result, row, column + lane, _row_times(matrix, row, panel, lane, zeros(WIDEST)))


@helper
def _scatter(matrix: Any, g: Array, column: int, out: Array, lanes: int, zero: Any) -> None:
    indptr, indices, values = matrix
    width = min(STRIP, g.shape[1] - column)
    for row in range(len(out)):
        for lane in range(0, width, lanes):
            store(out, row, lane, zero)
    for row in range(len(g)):
        for lane in range(0, width, LANES):
            prefetch(g, row + 8, column + lane)
        for lane in range(0, width, lanes):
            signal = load(g, row, column + lane, zero)
            for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                store(out, indices[at], lane, fma(values[at], signal, load(out, indices[at], lane, zero)))


@kernel(f"{BATCH}, f4[:, :, ::1], f4[:, :, ::1], f4[:, :, ::1]")
def product_t(
    part: int, parts: int, indptr: Array, indices: Array, values: Array, g: Array, panels: Array, out: Array
) -> None:
    """A result of one strip needs no panel."""
    seeds, _, width = g.shape
    strips = -(-width // STRIP)
    for task in range(*share(part, parts, seeds * strips)):
        seed, column = task // strips, task % strips * STRIP
        own, result = seed % len(indptr), out[seed]
        matrix, sums = (indptr[own], indices[own], values[own]), panels[part] if strips > 1 else result
        if min(width, WIDEST) > 2 * LANES:
            _scatter(matrix, g[seed], column, sums, 64, zeros(64))
        elif min(width, WIDEST) > LANES:
            _scatter(matrix, g[seed], column, sums, 32, zeros(32))
        else:
            _scatter(matrix, g[seed], column, sums, 16, zeros(16))
        for row in range(len(sums) if strips > 1 else 0):
            store(result, row, column, load(sums, row, 0, zeros(64)))
