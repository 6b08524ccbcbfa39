"""Kernels over a batch of CSR matrices X.

A wide dense matrix may not fit the cache, though a *strip* of its columns would if their rows lay side by side. So
`product_by_strips` and `product_t` work on a copy of one strip at a time, a *panel*, of which each part has its own.

Rows are short, and the processor cannot foresee where one ends. So each is walked once, in one plain loop.
"""

from typing import Any, NamedTuple

import numpy as np

from gcn_runner.ops.kernels.compiling import (
    Csr,
    CsrBatch,
    Floats2,
    Floats3,
    Integers1,
    Words1,
    blocks_in,
    entries_of,
    helper,
    kernel,
    matrix_of_seed,
    share,
    subroutine,
)
from gcn_runner.ops.kernels.dropping import Dropping, keep_entries, row_stays, seed_rule
from gcn_runner.ops.kernels.pointwise import Finishing, finish_in_place, rows_in_block
from gcn_runner.ops.kernels.simd import (
    AHEAD,
    DOUBLE_LANES,
    LANES,
    QUADRUPLE_LANES,
    TRIPLE_LANES,
    fma,
    lanes_of,
    load,
    lone_lanes_for,
    prefetch,
    prefetch_flat,
    prefetch_to_write,
    store,
    zeros,
)
from gcn_runner.ops.primitives import SEEDS_AT_ONCE

CACHED = 2**18  # floats of a dense factor that stay in the cache, where asking ahead only costs time
STRIP = QUADRUPLE_LANES  # columns
ROW_COST = 4  # starting a row takes as long as this many entries
# How far ahead the loops prefetch
FEWEST_ENTRIES_AHEAD = 4
ROWS_AHEAD = 8
STREAMED_AHEAD = 512  # entries
SCATTERED_ROWS = 256  # at a time


class _Block(NamedTuple):
    """The rows from `start` to `stop` of a dense matrix, from one column on."""

    start: int
    stop: int
    column: int


@kernel
def thin(
    part: int, parts: int, x: CsrBatch, codes: Words1, nodes: Integers1, dropping: Dropping, kept: CsrBatch
) -> None:
    """From one matrix X, each seed's dropout(X), which holds only the entries that stay."""
    indptr, indices, values = matrix_of_seed(x, 0)
    source = (indices, values, codes)
    first_seed, stop_seed = share(part, parts, len(dropping.keys))
    for seed in range(first_seed, stop_seed):
        kept_indptr, kept_indices, kept_values = matrix_of_seed(kept, seed)
        target = (kept_indices, kept_values)
        rule = seed_rule(dropping, seed)
        count = 0
        kept_indptr[0] = 0
        for row in range(len(nodes)):
            entry = np.int64(indptr[row])
            stop = np.int64(indptr[row + 1])
            if row_stays(dropping, seed, nodes[row]):
                while entry < stop:
                    prefetch_flat(indices, entry + STREAMED_AHEAD)
                    prefetch_flat(values, entry + STREAMED_AHEAD)
                    prefetch_flat(codes, entry + STREAMED_AHEAD)
                    count += keep_entries(source, entry, stop - entry, target, count, rule)
                    entry += LANES
            kept_indptr[row + 1] = count


@helper
def _row_times(matrix: Csr, row: int, w: Floats2, column: int, zero: Any) -> Any:
    """Σ_j matrix[row, j] · w[j, column:]."""
    sums = zero
    for entry in entries_of(matrix, row):
        sums = fma(matrix.values[entry], load(w, matrix.indices[entry], column, zero), sums)
    return sums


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
def _first_column(term_rows: Integers1, row: int, width: int) -> int:
    """Where a vector starts, before which no column is read in this row or a later one. `Sparse` has `term_rows`."""
    unread_terms = 0
    while unread_terms < len(term_rows) - 1 and term_rows[unread_terms] <= row:
        unread_terms += 1
    return unread_terms * width // max(1, len(term_rows)) // LANES * LANES


@helper
def _gather_in_vectors(matrix: Csr, block: _Block, w: Floats2, out: Floats2, zero: Any) -> None:
    start, stop, first_column = block
    width = out.shape[1]
    lanes = lanes_of(zero)
    if w.size <= CACHED and width - first_column <= lanes:  # the commonest case gets a loop with nothing else in it
        for row in range(start, stop):
            for lane in range(0, lanes, LANES):
                prefetch_to_write(out, row + ROWS_AHEAD, first_column + lane)
            store(out, row, first_column, _row_times(matrix, row, w, first_column, zero))
        return

    entries_ahead = FEWEST_ENTRIES_AHEAD + AHEAD * LANES // width
    asked_for = np.int64(matrix.indptr[start])  # the entries before this one have had their rows of w prefetched
    if start > 0:
        asked_for += entries_ahead
    last_entry = np.int64(matrix.indptr[len(out)])
    for row in range(start, stop):
        if w.size > CACHED:
            while asked_for < min(last_entry, matrix.indptr[row + 1] + entries_ahead):
                for column in range(first_column, width, LANES):
                    prefetch(w, matrix.indices[asked_for], column)
                asked_for += 1
        for column in range(first_column, width, lanes):
            for lane in range(0, lanes, LANES):
                prefetch_to_write(out, row + ROWS_AHEAD, column + lane)
            store(out, row, column, _row_times(matrix, row, w, column, zero))


@subroutine
def _gather(matrix: Csr, block: _Block, w: Floats2, out: Floats2) -> None:
    """Write a block of matrix @ w."""
    lanes = lone_lanes_for(out.shape[1] - block.column)
    if lanes == QUADRUPLE_LANES:
        _gather_in_vectors(matrix, block, w, out, zeros(QUADRUPLE_LANES))
    elif lanes == TRIPLE_LANES:
        _gather_in_vectors(matrix, block, w, out, zeros(TRIPLE_LANES))
    elif lanes == DOUBLE_LANES:
        _gather_in_vectors(matrix, block, w, out, zeros(DOUBLE_LANES))
    else:
        _gather_in_vectors(matrix, block, w, out, zeros(LANES))


@subroutine
def _gather_for_seeds(matrix: Csr, start: int, stop: int, w: Floats3, out: Floats3) -> None:
    """As `_gather`, for three or four seeds whose rows are one vector long. They share the walk over a row."""
    zero = zeros(LANES)
    last = len(w) - 1  # it stands in for a missing fourth
    for row in range(start, stop):
        sum0 = sum1 = sum2 = sum3 = zero
        for entry in entries_of(matrix, row):
            value = matrix.values[entry]
            index = matrix.indices[entry]
            sum0 = fma(value, load(w[0], index, 0, zero), sum0)
            sum1 = fma(value, load(w[1], index, 0, zero), sum1)
            sum2 = fma(value, load(w[2], index, 0, zero), sum2)
            sum3 = fma(value, load(w[last], index, 0, zero), sum3)
        store(out[0], row, 0, sum0)
        store(out[1], row, 0, sum1)
        store(out[2], row, 0, sum2)
        store(out[last], row, 0, sum3)


@kernel
def product(
    part: int, parts: int, x: CsrBatch, term_rows: Integers1, w: Floats3, finishing: Finishing, out: Floats3
) -> None:
    """out[S, rows, width] is the finished X @ w[S, features, width]. The parts share the rows."""
    seeds, _, width = out.shape
    block_rows = rows_in_block(width)
    seeds_can_share = len(x.indptr) == 1 and width <= LANES and w[0].size <= CACHED
    first_seed = 0
    while first_seed < seeds:
        are_sharing = seeds_can_share and seeds - first_seed >= SEEDS_AT_ONCE - 1
        stop_seed = min(seeds, first_seed + SEEDS_AT_ONCE) if are_sharing else first_seed + 1
        matrix = matrix_of_seed(x, first_seed)
        stop_row = _first_row(matrix.indptr, part + 1, parts)
        for start in range(_first_row(matrix.indptr, part, parts), stop_row, block_rows):
            stop = min(start + block_rows, stop_row)
            if are_sharing:
                _gather_for_seeds(matrix, start, stop, w[first_seed:stop_seed], out[first_seed:stop_seed])
            else:
                block = _Block(start, stop, _first_column(term_rows, start, width))
                _gather(matrix, block, w[first_seed], out[first_seed])
            for seed in range(first_seed, stop_seed):
                finish_in_place(finishing, seed, start, stop, out[seed])
        first_seed = stop_seed


@kernel
def product_by_strips(part: int, parts: int, x: CsrBatch, w: Floats3, panels: Floats3, out: Floats3) -> None:
    """out[S, rows, width] = X @ w. The parts share the tasks, each of which is one strip of one seed."""
    seeds, rows, width = out.shape
    panel = panels[part]
    strips = blocks_in(width, STRIP)
    first_task, stop_task = share(part, parts, seeds * strips)
    for task in range(first_task, stop_task):
        seed, strip = divmod(task, strips)
        column = strip * STRIP
        matrix = matrix_of_seed(x, seed)
        weights = w[seed]
        result = out[seed]
        for feature in range(len(panel)):
            for lane in range(0, STRIP, LANES):
                prefetch(weights, feature + ROWS_AHEAD, column + lane)
            store(panel, feature, 0, load(weights, feature, column, zeros(STRIP)))
        for row in range(rows):
            for lane in range(0, STRIP, LANES):
                prefetch_to_write(result, row + ROWS_AHEAD, column + lane)
            store(result, row, column, _row_times(matrix, row, panel, 0, zeros(STRIP)))


@helper
def _scatter_in_vectors(matrix: Csr, block: _Block, g: Floats2, strip_start: int, sums: Floats2, zero: Any) -> None:
    lanes = lanes_of(zero)
    strip_stop = min(strip_start + STRIP, g.shape[1])
    for row in range(block.start, block.stop):
        for column in range(block.column, strip_stop, lanes):
            for line in range(column, column + lanes, LANES):
                prefetch(g, row + ROWS_AHEAD, line)
            signal = load(g, row, column, zero)
            place = column - strip_start
            for entry in entries_of(matrix, row):
                feature = matrix.indices[entry]
                store(sums, feature, place, fma(matrix.values[entry], signal, load(sums, feature, place, zero)))


@subroutine
def _scatter(matrix: Csr, block: _Block, g: Floats2, strip_start: int, sums: Floats2) -> None:
    """Add each row of a block of g, up to the strip's end, to the rows of `sums` that its entries name."""
    lanes = lone_lanes_for(min(strip_start + STRIP, g.shape[1]) - block.column)
    if lanes == QUADRUPLE_LANES:
        _scatter_in_vectors(matrix, block, g, strip_start, sums, zeros(QUADRUPLE_LANES))
    elif lanes == TRIPLE_LANES:
        _scatter_in_vectors(matrix, block, g, strip_start, sums, zeros(TRIPLE_LANES))
    elif lanes == DOUBLE_LANES:
        _scatter_in_vectors(matrix, block, g, strip_start, sums, zeros(DOUBLE_LANES))
    else:
        _scatter_in_vectors(matrix, block, g, strip_start, sums, zeros(LANES))


@kernel
def product_t(
    part: int, parts: int, x: CsrBatch, term_rows: Integers1, g: Floats3, panels: Floats3, out: Floats3
) -> None:
    """out[S, features, width] = Xᵀ @ g[S, rows, width]. The parts share the tasks, each one strip of one seed."""
    seeds, features, width = out.shape
    rows = g.shape[1]
    strips = blocks_in(width, STRIP)
    needs_panel = strips > 1
    first_task, stop_task = share(part, parts, seeds * strips)
    for task in range(first_task, stop_task):
        seed, strip = divmod(task, strips)
        column = strip * STRIP
        matrix = matrix_of_seed(x, seed)
        result = out[seed]
        sums = panels[part] if needs_panel else result
        for feature in range(features):
            for lane in range(0, sums.shape[1], LANES):
                store(sums, feature, lane, zeros(LANES))
        for start in range(0, rows, SCATTERED_ROWS):
            first_column = max(column, _first_column(term_rows, start, width))
            _scatter(matrix, _Block(start, min(start + SCATTERED_ROWS, rows), first_column), g[seed], column, sums)
        if needs_panel:
            for feature in range(features):
                for lane in range(0, STRIP, LANES):
                    prefetch_to_write(result, feature + ROWS_AHEAD, column + lane)
                store(result, feature, column, load(sums, feature, 0, zeros(STRIP)))
