"""Kernels that take one pass over dense activations. An empty array stands for an operand that is left out."""

from typing import Any, NamedTuple

import numpy as np

from gcn_runner.ops.kernels.compiling import Floats2, Floats3, Integers1, Words1, helper, kernel, of_seed, share
from gcn_runner.ops.kernels.dropping import Rule, drop_lanes, row_stays, seed_rule
from gcn_runner.ops.kernels.simd import (
    AHEAD,
    DOUBLE_LANES,
    LANES,
    add,
    by_channel,
    fma,
    load,
    prefetch,
    store,
    subtract,
    where_positive,
    zeros,
)

BLOCK_FLOATS = 512  # in a block of rows that stays in the cache while its strips take turns


class _Operands(NamedTuple):
    """One seed's arrays."""

    x: np.ndarray
    y: np.ndarray
    sign: np.ndarray
    nodes: np.ndarray
    out: np.ndarray


class _Strip(NamedTuple):
    """LANES columns of the rows from `start` to `stop`, with the vectors of factors for those columns."""

    start: int
    stop: int
    column: int
    rows_ahead: int  # to prefetch
    a: Any
    b: Any
    c: Any


@helper
def _combine_strip(
    operands: _Operands, strip: _Strip, rule: Rule, only_x: bool, signed: bool, rectifies: bool, drops: bool
) -> None:
    """With `only_x`, there is no y, and x has all the rows."""
    x, y, sign, nodes, out = operands
    column = strip.column
    zero = zeros(LANES)
    for row in range(strip.start, strip.stop):
        later_row = row + strip.rows_ahead
        prefetch(x, later_row, column)
        prefetch(out, later_row, column)
        values = strip.c
        if only_x or row < len(x):
            values = fma(strip.a, load(x, row, column, zero), values)
        if not only_x and row < len(y):
            prefetch(y, later_row, column)
            values = fma(strip.b, load(y, row, column, zero), values)
        if signed:
            prefetch(sign, later_row, column)
            values = where_positive(load(sign, row, column, zero), values)
        else:
            if rectifies:
                values = where_positive(values, values)
            if drops:
                position = nodes[np.uint64(row)] * out.shape[1] + column
                values = drop_lanes(values, position, rule.key, rule.threshold)
        store(out, row, column, fma(rule.scale, values, zero))


@helper
def _clear_row(out: Floats2, row: int) -> None:
    for column in range(0, out.shape[1], LANES):
        store(out, row, column, zeros(LANES))


@kernel
def combine(
    part: int,
    parts: int,
    x: Floats3,
    a: Floats2,
    y: Floats3,
    b: Floats2,
    c: Floats2,
    relu: int,
    sign: Floats3,
    nodes: Integers1,
    keys: Words1,
    clock: Integers1,
    site: int,
    value_threshold: int,
    row_threshold: int,
    out: Floats3,
) -> None:
    """out[S, rows, width] = dropout(ReLU(a ⊙ x + b ⊙ y + c)). `Primitives.combine` says what a `sign` does."""
    seeds, rows, width = out.shape
    first_row, stop_row = share(part, parts, rows)
    zero = zeros(LANES)
    only_x = len(y) == 0 and rows <= x.shape[1]
    signed = len(sign) > 0
    rectifies = relu > 0
    drops_values = value_threshold > 0
    drops_rows = row_threshold > 0 and not signed
    block_rows = rows
    if width > LANES:
        block_rows = max(2, BLOCK_FLOATS // width)

    for seed in range(seeds):
        rule = seed_rule(keys, clock, site, value_threshold, row_threshold, seed)
        operands = _Operands(of_seed(x, seed), of_seed(y, seed), of_seed(sign, seed), nodes, out[seed])
        a_row = seed % len(a)
        b_row = seed % len(b)
        c_row = seed % len(c)
        for start in range(first_row, stop_row, block_rows):
            stop = min(start + block_rows, stop_row)
            for column in range(0, width, LANES):
                strip = _Strip(
                    start=start,
                    stop=stop,
                    column=column,
                    rows_ahead=min(block_rows, AHEAD),
                    a=by_channel(a, a_row, column, zero),
                    b=by_channel(b, b_row, column, zero),
                    c=by_channel(c, c_row, column, zero),
                )
                # With constant flags, the two commonest cases compile to loops without the tests of the others.
                if only_x and signed:
                    _combine_strip(operands, strip, rule, only_x=True, signed=True, rectifies=True, drops=False)
                elif only_x and rectifies and drops_values:
                    _combine_strip(operands, strip, rule, only_x=True, signed=False, rectifies=True, drops=True)
                else:
                    _combine_strip(
                        operands, strip, rule, only_x=False, signed=signed, rectifies=rectifies, drops=drops_values
                    )
            if drops_rows:
                for row in range(start, stop):
                    if not row_stays(keys, clock, row_threshold, seed, nodes[row]):
                        _clear_row(operands.out, row)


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
