"""The Chebyshev recurrence and its transpose, for a symmetric operator L. `Primitives.clenshaw` gives the shapes.

A task takes one seed and a *strip* of 16 or 32 channels through all K steps, so that its signals stay in the cache.
Each part has two flat `scratch` signals, of one vector for each node and one to spare. Signal k % 2 holds step k.

A seed's z and dz come with two axes: row `node * M + m` is that node's term m.
"""

from typing import Any, NamedTuple

import numpy as np

from gcn_runner.ops.kernels.compiling import (
    Csr,
    CsrBatch,
    Floats1,
    Floats2,
    Floats3,
    Floats4,
    Integers1,
    blocks_in,
    entries_of,
    helper,
    kernel,
    matrix_of_seed,
    of_seed,
    share,
    subroutine,
)
from gcn_runner.ops.kernels.simd import (
    AHEAD,
    DOUBLE_LANES,
    LANES,
    by_channel,
    fma,
    lanes_of,
    load,
    load_flat,
    prefetch,
    prefetch_flat,
    prefetch_to_write,
    store,
    store_flat,
    subtract,
    zeros,
)

CACHED = 2**17  # floats of a signal that stay in the cache, where asking ahead only costs time
NEAR_AHEAD = AHEAD // 2
SCRATCH_SIGNALS = 2
ROWS_AHEAD = 4  # whose neighbours are prefetched


class _Task(NamedTuple):
    """One seed's strip of channels, which starts at `column`. `coefs` is `[K + 1, M, channels|1]`."""

    operator: Csr
    sizes: np.ndarray
    coefs: np.ndarray
    scratch: np.ndarray
    column: int


@helper
def _hop(operator: Csr, row: int, x: Floats1, x_rows: int, zero: Any) -> Any:
    """One row of L x. If it reaches past the `x_rows` rows of x, the next row has to be zero, and stands for them."""
    lanes = lanes_of(zero)
    if x_rows * lanes > CACHED:
        later_row = min(row + ROWS_AHEAD, len(operator.indptr) - 2)
        for entry in entries_of(operator, later_row):
            for lane in range(0, lanes, LANES):
                prefetch_flat(x, min(np.int64(operator.indices[entry]), x_rows) * lanes + lane)
    sums = zero
    for entry in entries_of(operator, row):
        neighbour = min(np.int64(operator.indices[entry]), x_rows)
        sums = fma(operator.values[entry], load_flat(x, neighbour * lanes, zero), sums)
    return sums


@helper
def _is_used(step_coefs: Floats2, m: int) -> bool:
    """Whether term m has a part in a step. One with a coefficient for each channel always counts."""
    return step_coefs.shape[1] > 1 or step_coefs[m, 0] != 0


@helper
def _first_used(step_coefs: Floats2) -> int:
    """The first term that has a part in a step, or else the last of all."""
    m = 0
    while m < len(step_coefs) - 1 and not _is_used(step_coefs, m):
        m += 1
    return m


@helper
def _load_ahead(z: Floats2, row: int, later_row: int, column: int, zero: Any) -> Any:
    """A vector of one row, while that of a later row is asked for."""
    for lane in range(0, lanes_of(zero), LANES):
        prefetch(z, later_row, column + lane)
    return load(z, row, column, zero)


@subroutine
def _clenshaw_step(task: _Task, k: int, z: Floats2, z_column: int, zero: Any) -> None:
    """b_k = Σ_m coefs[k, m] ⊙ Z_m + 2 L b_{k+1} - b_{k+2}, with L for 2 L in b_0. Most steps use one term."""
    operator, sizes, coefs, scratch, column = task
    lanes = lanes_of(zero)
    order = len(sizes) - 1
    terms = coefs.shape[1]
    b = scratch[k % 2]  # b_{k+2}, which b_k replaces
    previous = scratch[1 - k % 2]  # b_{k+1}
    first_term = _first_used(coefs[k])
    coef = by_channel(coefs[k], first_term, column, zero)

    if k == order:
        for row in range(sizes[k]):
            z_row = row * terms + first_term
            term = _load_ahead(z, z_row, z_row + NEAR_AHEAD * terms, z_column, zero)
            store_flat(b, row * lanes, fma(coef, term, zero))
    else:
        hop_factor = np.float32(2 if k > 0 else 1)
        previous_rows = sizes[k + 1]
        for row in range(sizes[k]):
            z_row = row * terms + first_term
            value = fma(coef, _load_ahead(z, z_row, z_row + NEAR_AHEAD * terms, z_column, zero), zero)
            if k + 2 <= order:
                value = subtract(value, load_flat(b, row * lanes, zero))
            store_flat(b, row * lanes, fma(hop_factor, _hop(operator, row, previous, previous_rows, zero), value))

    for m in range(first_term + 1, terms):
        if _is_used(coefs[k], m):
            coef = by_channel(coefs[k], m, column, zero)
            for row in range(sizes[k]):
                term = _load_ahead(z, row * terms + m, (row + NEAR_AHEAD) * terms + m, z_column, zero)
                store_flat(b, row * lanes, fma(coef, term, load_flat(b, row * lanes, zero)))


@helper
def _clenshaw_strip(task: _Task, z: Floats2, panel: Floats2, out: Floats2, zero: Any) -> None:
    """The steps go from K down, and the result is b_0."""
    z_column = task.column
    if len(panel) > 0:
        for row in range(len(panel)):
            store(panel, row, 0, _load_ahead(z, row, row + NEAR_AHEAD, z_column, zero))
        z = panel
        z_column = 0
    for k in range(len(task.sizes) - 1, -1, -1):
        _clenshaw_step(task, k, z, z_column, zero)
    for row in range(len(out)):
        prefetch_to_write(out, row + NEAR_AHEAD, task.column)
        store(out, row, task.column, load_flat(task.scratch[0], row * lanes_of(zero), zero))


@kernel
def clenshaw(
    part: int,
    parts: int,
    operators: CsrBatch,
    sizes: Integers1,
    coefs: Floats4,
    lanes: int,
    scratch: Floats3,
    z: Floats3,
    panels: Floats3,
    out: Floats3,
) -> None:
    """out[S, sizes[0], width] = Σ_k T_k(L) Σ_m coefs[k, m] ⊙ Z_m. With `panels`, each part copies its strip of z."""
    operator = matrix_of_seed(operators, 0)
    seeds, _, width = out.shape
    strips = blocks_in(width, lanes)
    first_task, stop_task = share(part, parts, seeds * strips)
    for number in range(first_task, stop_task):
        seed, strip = divmod(number, strips)
        task = _Task(operator, sizes, of_seed(coefs, seed), scratch[part], strip * lanes)
        if lanes == LANES:
            _clenshaw_strip(task, z[seed], of_seed(panels, part), out[seed], zeros(LANES))
        else:
            _clenshaw_strip(task, z[seed], of_seed(panels, part), out[seed], zeros(DOUBLE_LANES))


@subroutine
def _advance(task: _Task, k: int, zero: Any) -> None:
    """t_k = 2 L t_{k-1} - t_{k-2}, and t_1 = L t_0. A signal is zero past its rows, which grow with k."""
    lanes = lanes_of(zero)
    t = task.scratch[k % 2]  # t_{k-2}, which t_k replaces
    replaced_rows = task.sizes[k - 2] if k > 1 else 0
    previous = task.scratch[1 - k % 2]
    previous_rows = task.sizes[k - 1]
    hop_factor = np.float32(2 if k > 1 else 1)
    store_flat(previous, previous_rows * lanes, zero)
    for row in range(task.sizes[k]):
        value = zero
        if row < replaced_rows:
            value = subtract(zero, load_flat(t, row * lanes, zero))
        value = fma(hop_factor, _hop(task.operator, row, previous, previous_rows, zero), value)
        store_flat(t, row * lanes, value)


@subroutine
def _add_to_dz(task: _Task, k: int, m: int, dz: Floats2, zero: Any) -> None:
    """dZ_m += coefs[k, m] ⊙ t_k. Rows that no earlier step has written count as zero, and the last step clears them."""
    _, sizes, coefs, scratch, column = task
    lanes = lanes_of(zero)
    terms = coefs.shape[1]
    t = scratch[k % 2]
    written_rows = 0
    for earlier in range(k):
        if _is_used(coefs[earlier], m):
            written_rows = sizes[earlier]

    if _is_used(coefs[k], m):
        coef = by_channel(coefs[k], m, column, zero)
        for row in range(sizes[k]):
            prefetch_to_write(dz, (row + AHEAD) * terms + m, column)
            so_far = load(dz, row * terms + m, column, zero) if row < written_rows else zero
            store(dz, row * terms + m, column, fma(coef, load_flat(t, row * lanes, zero), so_far))
    elif k == len(sizes) - 1:
        for row in range(written_rows, sizes[k]):
            store(dz, row * terms + m, column, zero)


@helper
def _clenshaw_t_strip(task: _Task, g: Floats2, z: Floats2, dz: Floats2, dcoefs: Floats2, zero: Any) -> None:
    """With t_k = T_k(L) g: dZ_m = Σ_k coefs[k, m] ⊙ t_k, and dcoefs[k, m] sums t_k ⊙ Z_m over the nodes."""
    _, sizes, coefs, scratch, column = task
    lanes = lanes_of(zero)
    terms = coefs.shape[1]
    for row in range(sizes[0]):
        store_flat(scratch[0], row * lanes, load(g, row, column, zero))
    for k in range(len(sizes)):
        if k > 0:
            _advance(task, k, zero)
        t = scratch[k % 2]
        for m in range(terms):
            _add_to_dz(task, k, m, dz, zero)
            if len(dcoefs) > 0:
                sums = zero
                for row in range(sizes[k]):
                    sums = fma(load_flat(t, row * lanes, zero), load(z, row * terms + m, column, zero), sums)
                store(dcoefs, k * terms + m, column, sums)


@kernel
def clenshaw_t(
    part: int,
    parts: int,
    operators: CsrBatch,
    sizes: Integers1,
    coefs: Floats4,
    lanes: int,
    scratch: Floats3,
    g: Floats3,
    z: Floats3,
    dz: Floats3,
    dcoefs: Floats3,
) -> None:
    """The gradients of `clenshaw`, from that of its result, `g[S, sizes[0], width]`.

    Row `k * M + m` of a seed's `dcoefs` is for coefs[k, m]. If that gradient is unwanted, it and z are empty.
    """
    operator = matrix_of_seed(operators, 0)
    seeds, _, width = g.shape
    strips = blocks_in(width, lanes)
    first_task, stop_task = share(part, parts, seeds * strips)
    for number in range(first_task, stop_task):
        seed, strip = divmod(number, strips)
        task = _Task(operator, sizes, of_seed(coefs, seed), scratch[part], strip * lanes)
        if lanes == LANES:
            _clenshaw_t_strip(task, g[seed], z[seed], dz[seed], dcoefs[seed], zeros(LANES))
        else:
            _clenshaw_t_strip(task, g[seed], z[seed], dz[seed], dcoefs[seed], zeros(DOUBLE_LANES))
