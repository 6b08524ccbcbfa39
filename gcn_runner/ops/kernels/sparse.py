"""Kernels over a batch of CSR matrices X, which comes as `indptr`, `indices` and `values` (see `Csr`).

A wide dense matrix may not fit the cache, though a *strip* of its columns would if their rows lay side by side. So
`product_by_strips` and `product_t` work on a copy of one strip at a time, a *panel*, of which each part has its own.
"""

from typing import Any

import numpy as np

from gcn_runner.ops.kernels.compiling import (
    Csr,
    Floats2,
    Floats3,
    Integers1,
    Words1,
    Words2,
    blocks_in,
    helper,
    kernel,
    share,
)
from gcn_runner.ops.kernels.dropping import keep_entries, row_stays, seed_rule
from gcn_runner.ops.kernels.simd import (
    AHEAD,
    DOUBLE_LANES,
    LANES,
    QUADRUPLE_LANES,
    WIDEST,
    add,
    fma,
    lanes_for,
    lanes_of,
    load,
    prefetch,
    store,
    zeros,
)

CACHED = 2**18  # floats of a dense factor that stay in the cache, where asking ahead only costs time
STRIP = QUADRUPLE_LANES  # columns
ROW_COST = 4  # starting a row takes as long as this many entries
# How far ahead the loops prefetch
FEWEST_ENTRIES_AHEAD = 4
WRITTEN_ROWS_AHEAD = 4
READ_ROWS_AHEAD = 8

ONE = np.uint64(1)
RUNNING_SUMS = np.uint64(4)  # `_row_times` is written out for this many


@kernel
def thin(
    part: int,
    parts: int,
    indptr: Words2,
    indices: Words2,
    values: Floats2,
    codes: Words1,
    nodes: Integers1,
    keys: Words1,
    clock: Integers1,
    site: int,
    value_threshold: int,
    row_threshold: int,
    kept_indptr: Words2,
    kept_indices: Words2,
    kept_values: Floats2,
) -> None:
    """From one matrix X, each seed's dropout(X), which holds only the entries that stay."""
    source = (indices[0], values[0], codes)
    drops_rows = row_threshold > 0
    first_seed, stop_seed = share(part, parts, len(keys))
    for seed in range(first_seed, stop_seed):
        target = (kept_indices[seed], kept_values[seed])
        rule = seed_rule(keys, clock, site, value_threshold, row_threshold, seed)
        kept = 0
        kept_indptr[seed, 0] = 0
        for row in range(len(nodes)):
            entry = np.int64(indptr[0, row])
            stop = np.int64(indptr[0, row + 1])
            if not drops_rows or row_stays(keys, clock, row_threshold, seed, nodes[row]):
                while entry < stop:
                    kept += keep_entries(source, entry, stop - entry, target, kept, rule)
                    entry += LANES
            kept_indptr[seed, row + 1] = kept


@helper
def _matrix_of_seed(indptr: Words2, indices: Words2, values: Floats2, seed: int) -> Csr:
    which = seed % len(indptr)
    return Csr(indptr[which], indices[which], values[which])


@helper
def _row_times(matrix: Csr, row: int, w: Floats2, column: int, zero: Any) -> Any:
    """Σ_j matrix[row, j] · w[j, column:]. Four running sums hide the latency of each."""
    indptr, indices, values = matrix
    entry = np.uint64(indptr[np.uint64(row)])
    stop = np.uint64(indptr[np.uint64(row + 1)])
    sum0 = sum1 = sum2 = sum3 = zero
    while entry + RUNNING_SUMS <= stop:
        sum0 = fma(values[entry], load(w, indices[entry], column, zero), sum0)
        entry += ONE
        sum1 = fma(values[entry], load(w, indices[entry], column, zero), sum1)
        entry += ONE
        sum2 = fma(values[entry], load(w, indices[entry], column, zero), sum2)
        entry += ONE
        sum3 = fma(values[entry], load(w, indices[entry], column, zero), sum3)
        entry += ONE
    while entry < stop:
        sum0 = fma(values[entry], load(w, indices[entry], column, zero), sum0)
        entry += ONE
    return add(add(sum1, sum2), add(sum3, sum0))


@helper
def _first_row(indptr: Words1, part: int, parts: int) -> int:
    """The row at which a part starts, if all are to have the same work. It is found by bisection."""
    rows = len(indptr) - 1
    earlier_work = (indptr[rows] + ROW_COST * rows) * part // parts
    low = 0
    high = rows
    while low < high:
        middle = (low + high) // 2
        if indptr[middle] + ROW_COST * middle < earlier_work:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def _gather(matrix: Csr, start: int, stop: int, w: Floats2, out: Floats2, zero: Any) -> None:
    """out[start:stop] = matrix[start:stop] @ w."""
    width = out.shape[1]
    lanes = lanes_of(zero)
    prefetched = np.int64(matrix.indptr[start])  # the entries before this one have had their rows of w asked for
    stop_entry = np.int64(matrix.indptr[stop])
    for row in range(start, stop):
        if w.size > CACHED:
            entries_ahead = FEWEST_ENTRIES_AHEAD + AHEAD * LANES // width
            while prefetched < min(stop_entry, matrix.indptr[row + 1] + entries_ahead):
                for column in range(0, width, LANES):
                    prefetch(w, matrix.indices[prefetched], column)
                prefetched += 1
        if width <= lanes:
            store(out, row, 0, _row_times(matrix, row, w, 0, zero))
        else:
            for column in range(0, width, lanes):
                store(out, row, column, _row_times(matrix, row, w, column, zero))


@kernel
def product(part: int, parts: int, indptr: Words2, indices: Words2, values: Floats2, w: Floats3, out: Floats3) -> None:
    """out[S, rows, width] = X @ w[S, features, width]. The parts share the rows."""
    seeds, _, width = out.shape
    lanes = lanes_for(width)
    for seed in range(seeds):
        matrix = _matrix_of_seed(indptr, indices, values, seed)
        start = _first_row(matrix.indptr, part, parts)
        stop = _first_row(matrix.indptr, part + 1, parts)
        if lanes == QUADRUPLE_LANES:
            _gather(matrix, start, stop, w[seed], out[seed], zeros(QUADRUPLE_LANES))
        elif lanes == DOUBLE_LANES:
            _gather(matrix, start, stop, w[seed], out[seed], zeros(DOUBLE_LANES))
        else:
            _gather(matrix, start, stop, w[seed], out[seed], zeros(LANES))


@kernel
def product_by_strips(
    part: int, parts: int, indptr: Words2, indices: Words2, values: Floats2, w: Floats3, panels: Floats3, out: Floats3
) -> None:
    """The same as `product`. The parts share the tasks, each of which is one strip of one seed."""
    seeds, rows, width = out.shape
    panel = panels[part]
    strips = blocks_in(width, STRIP)
    first_task, stop_task = share(part, parts, seeds * strips)
    for task in range(first_task, stop_task):
        seed, strip = divmod(task, strips)
        column = strip * STRIP
        matrix = _matrix_of_seed(indptr, indices, values, seed)
        weights = w[seed]
        result = out[seed]
        for feature in range(len(panel)):
            store(panel, feature, 0, load(weights, feature, column, zeros(STRIP)))
        for row in range(rows):
            for lane in range(0, STRIP, LANES):
                prefetch(result, row + WRITTEN_ROWS_AHEAD, column + lane)
            for lane in range(0, min(STRIP, width - column), WIDEST):
                store(result, row, column + lane, _row_times(matrix, row, panel, lane, zeros(WIDEST)))


@helper
def _scatter(matrix: Csr, g: Floats2, column: int, sums: Floats2, zero: Any) -> None:
    """sums = matrixᵀ @ g[:, column : column + STRIP]. Each row of g is added to the rows that its entries name."""
    indptr, indices, values = matrix
    width = min(STRIP, g.shape[1] - column)
    lanes = lanes_of(zero)
    for row in range(len(sums)):
        for lane in range(0, width, lanes):
            store(sums, row, lane, zero)
    for row in range(len(g)):
        for lane in range(0, width, LANES):
            prefetch(g, row + READ_ROWS_AHEAD, column + lane)
        for lane in range(0, width, lanes):
            signal = load(g, row, column + lane, zero)
            for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                feature = indices[entry]
                store(sums, feature, lane, fma(values[entry], signal, load(sums, feature, lane, zero)))


@kernel
def product_t(
    part: int, parts: int, indptr: Words2, indices: Words2, values: Floats2, g: Floats3, panels: Floats3, out: Floats3
) -> None:
    """out[S, features, width] = Xᵀ @ g[S, rows, width]. The parts share the tasks, each one strip of one seed."""
    seeds, features, width = out.shape
    lanes = lanes_for(width)
    strips = blocks_in(width, STRIP)
    needs_panel = strips > 1
    first_task, stop_task = share(part, parts, seeds * strips)
    for task in range(first_task, stop_task):
        seed, strip = divmod(task, strips)
        column = strip * STRIP
        matrix = _matrix_of_seed(indptr, indices, values, seed)
        result = out[seed]
        sums = panels[part] if needs_panel else result
        if lanes == QUADRUPLE_LANES:
            _scatter(matrix, g[seed], column, sums, zeros(QUADRUPLE_LANES))
        elif lanes == DOUBLE_LANES:
            _scatter(matrix, g[seed], column, sums, zeros(DOUBLE_LANES))
        else:
            _scatter(matrix, g[seed], column, sums, zeros(LANES))
        if needs_panel:
            for feature in range(features):
                store(result, feature, column, load(sums, feature, 0, zeros(STRIP)))
