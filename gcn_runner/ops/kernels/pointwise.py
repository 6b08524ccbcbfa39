"""Kernels that take one pass over dense activations. An empty array stands for an operand that is left out."""

from typing import Any, NamedTuple

import numpy as np

from gcn_runner.ops.kernels.compiling import Floats2, Floats3, Integers1, helper, kernel, of_seed, share, subroutine
from gcn_runner.ops.kernels.dropping import Dropping, drop_lanes, row_stays, seed_rule
from gcn_runner.ops.kernels.simd import (
    DOUBLE_LANES,
    LANES,
    QUADRUPLE_LANES,
    add,
    by_channel,
    fma,
    lanes_of,
    load,
    prefetch,
    prefetch_to_write,
    store,
    subtract,
    where_positive,
    zeros,
)

BLOCK_FLOATS = 2048  # in a block of rows that stays in the nearest cache while its strips take turns
FEWEST_BLOCK_ROWS = 8


class Finishing(NamedTuple):
    """x ↦ dropout(ReLU(a ⊙ x + b ⊙ y + c)), where row i is node `nodes[i]`. `Primitives.combine` explains `sign`."""

    a: Floats2
    y: Floats3
    b: Floats2
    c: Floats2
    relu: int
    sign: Floats3
    nodes: Integers1
    dropping: Dropping


class _Block(NamedTuple):
    """Some rows of one seed. If it `is_streamed`, its x and its result are not yet in the cache."""

    seed: int
    start: int
    stop: int
    is_streamed: bool


@helper
def _finish_strip(finishing: Finishing, block: _Block, x: Floats2, column: int, out: Floats2, zero: Any) -> None:
    seed, start, stop, is_streamed = block
    y = of_seed(finishing.y, seed)
    sign = of_seed(finishing.sign, seed)
    a = by_channel(finishing.a, seed % len(finishing.a), column, zero)
    b = by_channel(finishing.b, seed % len(finishing.b), column, zero)
    c = by_channel(finishing.c, seed % len(finishing.c), column, zero)
    rule = seed_rule(finishing.dropping, seed)
    lines = range(column, column + lanes_of(zero), LANES)

    for row in range(start, stop):
        row_of_next_block = row + stop - start
        if is_streamed:
            for line in lines:
                prefetch(x, row_of_next_block, line)
                prefetch_to_write(out, row_of_next_block, line)
        values = c
        if row < len(x):
            values = fma(a, load(x, row, column, zero), values)
        if row < len(y):
            for line in lines:
                prefetch(y, row_of_next_block, line)
            values = fma(b, load(y, row, column, zero), values)
        if len(sign) > 0:
            for line in lines:
                prefetch(sign, row_of_next_block, line)
            values = where_positive(load(sign, row, column, zero), values)
        else:
            if finishing.relu:
                values = where_positive(values, values)
            if rule.threshold > 0:
                position = finishing.nodes[np.uint64(row)] * out.shape[1] + column
                values = drop_lanes(values, position, rule.key, rule.threshold)
        store(out, row, column, fma(rule.scale, values, zero))


@subroutine
def _finish_block(finishing: Finishing, block: _Block, x: Floats2, out: Floats2) -> None:
    """x may be `out` itself. It is zero past its rows, as y is."""
    width = out.shape[1]
    column = 0
    while column < width:
        if width - column >= QUADRUPLE_LANES:
            _finish_strip(finishing, block, x, column, out, zeros(QUADRUPLE_LANES))
            column += QUADRUPLE_LANES
        else:
            _finish_strip(finishing, block, x, column, out, zeros(LANES))
            column += LANES

    if finishing.dropping.row_threshold == 0 or len(finishing.sign) > 0:
        return
    for row in range(block.start, block.stop):
        if not row_stays(finishing.dropping, block.seed, finishing.nodes[row]):
            for column in range(0, width, LANES):
                store(out, row, column, zeros(LANES))


@helper
def finish_in_place(finishing: Finishing, seed: int, start: int, stop: int, out: Floats2) -> None:
    """For rows of a product that are still in the cache. A finishing with no `a` is none."""
    if len(finishing.a) > 0:
        _finish_block(finishing, _Block(seed, start, stop, is_streamed=False), out, out)


@helper
def rows_in_block(width: int) -> int:
    return max(FEWEST_BLOCK_ROWS, BLOCK_FLOATS // width)


@kernel
def combine(part: int, parts: int, x: Floats3, finishing: Finishing, out: Floats3) -> None:
    """out[S, rows, width] is the finished x."""
    seeds, rows, width = out.shape
    first_row, stop_row = share(part, parts, rows)
    block_rows = rows_in_block(width)
    for seed in range(seeds):
        for start in range(first_row, stop_row, block_rows):
            block = _Block(seed, start, min(start + block_rows, stop_row), is_streamed=True)
            _finish_block(finishing, block, of_seed(x, seed), out[seed])


@kernel
def block_sums(part: int, parts: int, x: Floats3, y: Floats3, centre: Floats2, block_rows: int, out: Floats3) -> None:
    """Row i of `out[S, blocks, width]` sums the i-th block of rows of x or, with y, of (x - centre) ⊙ (y - centre)."""
    seeds, blocks, width = out.shape
    first_block, stop_block = share(part, parts, blocks)
    zero = zeros(LANES)
    for seed in range(seeds):
        seed_x = x[seed]
        seed_y = of_seed(y, seed)
        for block in range(first_block, stop_block):
            start = block * block_rows
            stop = min(start + block_rows, len(seed_x))
            for column in range(0, width, LANES):
                shift = by_channel(centre, seed % len(centre), column, zero)
                sums = zero
                for row in range(start, stop):
                    x_values = load(seed_x, row, column, zero)
                    prefetch(seed_x, row, column + DOUBLE_LANES)
                    if len(y) > 0:
                        prefetch(seed_y, row, column + DOUBLE_LANES)
                        y_values = load(seed_y, row, column, zero)
                        sums = fma(subtract(x_values, shift), subtract(y_values, shift), sums)
                    else:
                        sums = add(x_values, sums)
                store(out[seed], block, column, sums)
