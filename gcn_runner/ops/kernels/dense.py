"""The product of dense matrices. Unlike BLAS, it rounds alike for any batch size and thread count.

The result is made a *tile* at a time: six rows of a *strip* of columns, whose sums stay in registers. A *block* of
the right factor's rows is first copied into a *panel*, in the order in which the tiles read it. A *band* of tiles is
finished while it is still in the cache.
"""

from typing import Any

import numpy as np

from gcn_runner.ops.kernels.compiling import (
    Floats1,
    Floats2,
    Floats3,
    Floats4,
    Strided3,
    blocks_in,
    helper,
    kernel,
    of_seed,
    share,
    subroutine,
)
from gcn_runner.ops.kernels.pointwise import Finishing, finish_in_place
from gcn_runner.ops.kernels.simd import (
    DOUBLE_LANES,
    LANES,
    QUADRUPLE_LANES,
    fma,
    lanes_for,
    lanes_of,
    load,
    load_flat,
    prefetch_flat,
    prefetch_to_write,
    store,
    store_flat,
    zeros,
)

TILE_ROWS = 6  # `_add_tile` is written out for this many
BAND_ROWS = 8 * TILE_ROWS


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
def _walk_ahead(left: np.ndarray, start: int, stop: int) -> tuple[int, int]:
    """Where a tile begins to prefetch, and its step, in items along its first row of the left factor.

    A transposed factor is read down its columns, so the tile asks for its part of the next block. In any other, the
    rows follow one another in memory, and it asks for those of the tile after the next.
    """
    if left.strides[1] != left.itemsize:
        return stop, 1
    return TILE_ROWS * (2 * left.shape[1] + start), TILE_ROWS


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

    for row in range(row0, row0 + TILE_ROWS):
        for lane in range(0, lanes_of(zero), LANES):
            prefetch_to_write(out, row, column + lane)

    left0 = left[np.uint64(row0)]
    left1 = left[np.uint64(row1)]
    left2 = left[np.uint64(row2)]
    left3 = left[np.uint64(row3)]
    left4 = left[np.uint64(row4)]
    left5 = left[np.uint64(row5)]

    ahead, ahead_step = _walk_ahead(left, start, stop)
    in_panel = column * (stop - start)
    for k in range(np.uint64(start), np.uint64(stop)):
        prefetch_flat(left0, ahead)
        ahead += ahead_step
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


@subroutine
def _add_band(left: np.ndarray, panel: Floats1, start: int, stop: int, out: Floats2, top: int, bottom: int) -> None:
    """Add left[top:bottom, start:stop] @ right[start:stop] to `out[top:bottom]`."""
    width = out.shape[1]
    for row in range(top, bottom, TILE_ROWS):
        column = 0
        while column < width:
            lanes = lanes_for(width - column)
            if lanes == QUADRUPLE_LANES:
                _add_tile(left, panel, start, stop, out, row, column, zeros(QUADRUPLE_LANES))
            elif lanes == DOUBLE_LANES:
                _add_tile(left, panel, start, stop, out, row, column, zeros(DOUBLE_LANES))
            else:
                _add_tile(left, panel, start, stop, out, row, column, zeros(LANES))
            column += lanes


@kernel
def matmul(
    part: int, parts: int, a: Strided3, b: Floats3, block_rows: int, panels: Floats2, finishing: Finishing, out: Floats4
) -> None:
    """out[S, segments, n, m] is the finished a[S|1, n, k] @ b[S, k, m], with k cut into segments that are not added up.

    Each part has a row of `panels`, and a share of the rows of tiles in all segments.
    """
    seeds, segments, rows, _ = out.shape
    tiles = blocks_in(rows, TILE_ROWS)
    first_task, stop_task = share(part, parts, segments * tiles)
    panel = panels[part]
    for seed in range(seeds):
        for segment in range(first_task // tiles, blocks_in(stop_task, tiles)):
            first_row = TILE_ROWS * max(0, first_task - segment * tiles)
            stop_row = min(rows, TILE_ROWS * (stop_task - segment * tiles))
            first_k, stop_k = share(segment, segments, b.shape[1])
            left = of_seed(a, seed)[:, first_k:stop_k]
            right = b[seed][first_k:stop_k]
            result = out[seed, segment]
            for start in range(0, len(right), block_rows):
                stop = min(start + block_rows, len(right))
                _pack(right, start, stop, panel)
                for top in range(first_row, stop_row, BAND_ROWS):
                    bottom = min(top + BAND_ROWS, stop_row)
                    _add_band(left, panel, start, stop, result, top, bottom)
                    if stop == len(right):
                        finish_in_place(finishing, seed, top, bottom, result)


@kernel
def copy(part: int, parts: int, x: Strided3, out: Floats3) -> None:
    """Lay an array out in order, such as a transposed matrix."""
    seeds, rows, width = x.shape
    start, stop = share(part, parts, rows)
    for seed in range(seeds):
        for row in range(start, stop):
            for column in range(np.uint64(width)):
                out[seed, row, column] = x[seed, row, column]
