"""The product of dense matrices. Unlike BLAS, it rounds alike for any batch size and thread count.

The result is made a *tile* at a time: six rows of a *strip* of columns, whose sums stay in registers. A *block* of
the right factor's rows is first copied into a *panel*, in the order in which the tiles read it.
"""

from typing import Any

import numpy as np

from gcn_runner.ops.kernels.compiling import (
    Floats1,
    Floats2,
    Floats3,
    Strided3,
    blocks_in,
    helper,
    kernel,
    of_seed,
    share,
)
from gcn_runner.ops.kernels.simd import (
    DOUBLE_LANES,
    LANES,
    QUADRUPLE_LANES,
    fma,
    lanes_for,
    lanes_of,
    load,
    load_flat,
    store,
    store_flat,
    zeros,
)

TILE_ROWS = 6  # `_add_tile` is written out for this many


@helper
def _pack(right: Floats2, start: int, stop: int, panel: Floats1) -> None:
    """Copy `right[start:stop]` into the panel, strip after strip."""
    width = right.shape[1]
    column = 0
    while column < width:
        lanes = lanes_for(width - column)
        strip_start = column * (stop - start)
        for row in range(start, stop):
            row_start = strip_start + (row - start) * lanes
            for lane in range(0, lanes, LANES):
                store_flat(panel, row_start + lane, load(right, row, column + lane, zeros(LANES)))
        column += lanes


@helper
def _add_tile(
    left: np.ndarray, panel: Floats1, start: int, stop: int, out: Floats2, row0: int, column: int, zero: Any
) -> None:
    """Add left[:, start:stop] @ right[start:stop] to the tile whose corner is `out[row0, column]`."""
    last_row = len(out) - 1  # it stands in for any rows past the end
    row1 = min(row0 + 1, last_row)
    row2 = min(row0 + 2, last_row)
    row3 = min(row0 + 3, last_row)
    row4 = min(row0 + 4, last_row)
    row5 = min(row0 + 5, last_row)

    sum0 = sum1 = sum2 = sum3 = sum4 = sum5 = zero
    if start > 0:
        sum0 = load(out, row0, column, zero)
        sum1 = load(out, row1, column, zero)
        sum2 = load(out, row2, column, zero)
        sum3 = load(out, row3, column, zero)
        sum4 = load(out, row4, column, zero)
        sum5 = load(out, row5, column, zero)

    left0 = left[np.uint64(row0)]
    left1 = left[np.uint64(row1)]
    left2 = left[np.uint64(row2)]
    left3 = left[np.uint64(row3)]
    left4 = left[np.uint64(row4)]
    left5 = left[np.uint64(row5)]

    in_panel = column * (stop - start)
    for k in range(np.uint64(start), np.uint64(stop)):
        right = load_flat(panel, in_panel, zero)
        sum0 = fma(left0[k], right, sum0)
        sum1 = fma(left1[k], right, sum1)
        sum2 = fma(left2[k], right, sum2)
        sum3 = fma(left3[k], right, sum3)
        sum4 = fma(left4[k], right, sum4)
        sum5 = fma(left5[k], right, sum5)
        in_panel += lanes_of(zero)

    store(out, row0, column, sum0)
    store(out, row1, column, sum1)
    store(out, row2, column, sum2)
    store(out, row3, column, sum3)
    store(out, row4, column, sum4)
    store(out, row5, column, sum5)


@kernel
def matmul(part: int, parts: int, a: Strided3, b: Floats3, block_rows: int, panels: Floats2, out: Floats3) -> None:
    """out[S, n, m] = a[S|1, n, k] @ b[S, k, m]. Each part has a row of `panels`, and a share of the n rows."""
    seeds, rows, width = out.shape
    first_tile, stop_tile = share(part, parts, blocks_in(rows, TILE_ROWS))
    panel = panels[part]
    for seed in range(seeds):
        left = of_seed(a, seed)
        right = b[seed]
        result = out[seed]
        for start in range(0, len(right), block_rows):
            stop = min(start + block_rows, len(right))
            _pack(right, start, stop, panel)
            for row in range(TILE_ROWS * first_tile, TILE_ROWS * stop_tile, TILE_ROWS):
                column = 0
                while column < width:
                    lanes = lanes_for(width - column)
                    if lanes == QUADRUPLE_LANES:
                        _add_tile(left, panel, start, stop, result, row, column, zeros(QUADRUPLE_LANES))
                    elif lanes == DOUBLE_LANES:
                        _add_tile(left, panel, start, stop, result, row, column, zeros(DOUBLE_LANES))
                    else:
                        _add_tile(left, panel, start, stop, result, row, column, zeros(LANES))
                    column += lanes


@kernel
def copy(part: int, parts: int, x: Strided3, out: Floats3) -> None:
    """Lay an array out in order, such as a transposed matrix."""
    seeds, rows, width = x.shape
    start, stop = share(part, parts, rows)
    for seed in range(seeds):
        for row in range(start, stop):
            for column in range(np.uint64(width)):
                out[seed, row, column] = x[seed, row, column]
