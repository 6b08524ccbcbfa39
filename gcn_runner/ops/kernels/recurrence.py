"""The Chebyshev recurrence and its transpose, for a symmetric operator L. `Primitives.clenshaw` gives the shapes.

A task takes one seed and a *strip* of 16 or 32 channels through all K steps, so that its signals stay in the cache.
Each part has three flat `scratch` signals, of one vector for each node and one to spare. Signal k % 2 holds step k.

A seed's z and dz come with two axes: row `node * M + m` is that node's term m.
"""

from typing import Any, NamedTuple

import numpy as np

from gcn_runner.ops.kernels.compiling import (
    Csr,
    Floats1,
    Floats2,
    Floats3,
    Floats4,
    Integers1,
    Words2,
    blocks_in,
    helper,
    kernel,
    of_seed,
    share,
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
    store,
    store_flat,
    subtract,
    zeros,
)

CACHED = 2**17  # floats of a signal that stay in the cache, where asking ahead only costs time
NEAR_AHEAD = AHEAD // 2
SCRATCH_SIGNALS = 3
COPY_OF_Z = 2  # the scratch signal after the two that take turns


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
    indptr, indices, values = operator
    lanes = lanes_of(zero)
    last_entry = np.uint64(len(indices) - 1)
    sums = zero
    for entry in range(np.uint64(indptr[np.uint64(row)]), np.uint64(indptr[np.uint64(row + 1)])):
        if x_rows * lanes > CACHED:
            later_entry = min(entry + np.uint64(NEAR_AHEAD), last_entry)
            later_neighbour = min(np.int64(indices[later_entry]), x_rows)
            for lane in range(0, lanes, LANES):
                prefetch_flat(x, later_neighbour * lanes + lane)
        neighbour = min(np.int64(indices[entry]), x_rows)
        sums = fma(values[entry], load_flat(x, neighbour * lanes, zero), sums)
    return sums


@helper
def _is_used(step_coefs: Floats2, m: int) -> bool:
    """Whether term m has a part in a step. One with a coefficient for each channel always counts."""
    return step_coefs.shape[1] > 1 or step_coefs[m, 0] != 0


@helper
def _used_terms(step_coefs: Floats2) -> tuple[int, int]:
    """The start and the stop of the range of terms outside which a step uses none."""
    first = len(step_coefs)
    stop = 0
    for m in range(len(step_coefs)):
        if _is_used(step_coefs, m):
            first = min(first, m)
            stop = m + 1
    return first, stop


@helper
def _copy_strip(z: Floats2, rows: int, column: int, copy: Floats1, zero: Any) -> None:
    lanes = lanes_of(zero)
    for row in range(rows):
        for lane in range(0, lanes, LANES):
            prefetch(z, row + NEAR_AHEAD, column + lane)
        store_flat(copy, row * lanes, load(z, row, column, zero))


@helper
def _clenshaw_strip(task: _Task, z: Floats2, out: Floats2, zero: Any) -> None:
    """For k from K down, b_k = Σ_m coefs[k, m] ⊙ Z_m + 2 L b_{k+1} - b_{k+2}. The result is b_0, with L for 2 L."""
    operator, sizes, coefs, scratch, column = task
    lanes = lanes_of(zero)
    order = len(sizes) - 1
    terms = coefs.shape[1]
    copies_z = terms == 1 and out.shape[1] > 2 * lanes  # every step reads the same strip, whose rows lie far apart
    if copies_z:
        _copy_strip(z, sizes[order], column, scratch[COPY_OF_Z], zero)

    for k in range(order, -1, -1):
        b = scratch[k % 2]  # b_{k+2}, which b_k replaces
        previous = scratch[1 - k % 2]  # b_{k+1}
        previous_rows = sizes[min(k + 1, order)]
        hop_factor = np.float32(2 if k > 0 else 1)
        first_term, stop_term = _used_terms(coefs[k])
        has_terms = stop_term > 0
        first_coef = by_channel(coefs[k], first_term, column, zero) if has_terms else zero
        for row in range(sizes[k]):
            value = zero
            if k + 2 <= order:
                value = subtract(zero, load_flat(b, row * lanes, zero))
            if k + 1 <= order:
                value = fma(hop_factor, _hop(operator, row, previous, previous_rows, zero), value)

            if copies_z:
                value = fma(first_coef, load_flat(scratch[COPY_OF_Z], row * lanes, zero), value)
            elif has_terms:
                for lane in range(0, lanes, LANES):
                    prefetch(z, (row + NEAR_AHEAD) * terms + first_term, column + lane)
                value = fma(first_coef, load(z, row * terms + first_term, column, zero), value)
            for m in range(first_term + 1, stop_term):
                coef = by_channel(coefs[k], m, column, zero)
                value = fma(coef, load(z, row * terms + m, column, zero), value)

            if k > 0:
                store_flat(b, row * lanes, value)
            else:
                store(out, row, column, value)


@kernel
def clenshaw(
    part: int,
    parts: int,
    indptr: Words2,
    indices: Words2,
    values: Floats2,
    sizes: Integers1,
    coefs: Floats4,
    lanes: int,
    scratch: Floats3,
    z: Floats3,
    out: Floats3,
) -> None:
    """out[S, sizes[0], width] = Σ_k T_k(L) Σ_m coefs[k, m] ⊙ Z_m."""
    operator = Csr(indptr[0], indices[0], values[0])
    seeds, _, width = out.shape
    strips = blocks_in(width, lanes)
    first_task, stop_task = share(part, parts, seeds * strips)
    for number in range(first_task, stop_task):
        seed, strip = divmod(number, strips)
        task = _Task(operator, sizes, of_seed(coefs, seed), scratch[part], strip * lanes)
        if lanes == LANES:
            _clenshaw_strip(task, z[seed], out[seed], zeros(LANES))
        else:
            _clenshaw_strip(task, z[seed], out[seed], zeros(DOUBLE_LANES))


@helper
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


@helper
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
            prefetch(dz, (row + AHEAD) * terms + m, column)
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
    indptr: Words2,
    indices: Words2,
    values: Floats2,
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
    operator = Csr(indptr[0], indices[0], values[0])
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
