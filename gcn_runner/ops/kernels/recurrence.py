"""The Chebyshev recurrence and its transpose.

They take one seed and a strip of 16 or 32 channels at a time through all K steps, so that their two signals stay in the
cache. Each signal has a row to spare, which is zero and stands for all rows past its end.
"""

from typing import Any

import numpy as np

from gcn_runner.ops.kernels.simd import (
    AHEAD,
    LANES,
    by_channel,
    fma,
    helper,
    kernel,
    load,
    load_flat,
    prefetch,
    prefetch_flat,
    share,
    store,
    store_flat,
    zeros,
)
from gcn_runner.ops.kernels.sparse import BATCH

OPERATOR = f"{BATCH}, i8[::1], f4[:, :, :, ::1], i8, f4[:, :, ::1]"
Array = np.ndarray
CACHED = 2**17  # floats of a signal that stay in the cache, where asking ahead only costs time


@helper
def _hop(matrix: Any, row: int, x: Array, known: Any, lanes: int, zero: Any) -> Any:
    """A row of matrix @ x[:known], where x[known] is zero."""
    indptr, indices, values = matrix
    summed, end = zero, np.uint64(len(indices) - 1)
    for at in range(np.uint64(indptr[np.uint64(row)]), np.uint64(indptr[np.uint64(row + 1)])):
        if known * lanes > CACHED:
            ahead = min(np.int64(indices[min(at + np.uint64(AHEAD // 2), end)]), known)
            for lane in range(0, lanes, LANES):
                prefetch_flat(x, ahead * lanes + lane)
        summed = fma(values[at], load_flat(x, min(np.int64(indices[at]), known) * lanes, zero), summed)
    return summed


@helper
def _used(coefs: Array, m: int) -> bool:
    return coefs.shape[1] > 1 or coefs[m, 0] != 0


@helper
def _nonzero(coefs: Array) -> tuple[int, int]:
    """The range of terms outside which all are zero."""
    first, stop = len(coefs), 0
    for m in range(len(coefs)):
        if _used(coefs, m):
            first, stop = min(first, m), m + 1
    return first, stop


@helper
def _strip(
    matrix: Any, sizes: Array, coefs: Array, scratch: Array, z: Array, out: Array, column: int, lanes: int, zero: Any
) -> None:
    order, terms = len(sizes) - 1, coefs.shape[1]
    staged = terms == 1 and out.shape[1] > 2 * lanes  # every step reads the strip, whose rows lie far apart
    for row in range(sizes[-1] if staged else 0):
        for lane in range(0, lanes, LANES):
            prefetch(z, row + AHEAD // 2, column + lane)
        store_flat(scratch[2], row * lanes, load(z, row, column, zero))
    for k in range(order, -1, -1):
        b, x, known = scratch[k % 2], scratch[1 - k % 2], sizes[min(k + 1, order)]
        first, stop = _nonzero(coefs[k])
        leading = by_channel(coefs[k], first, column, zero) if stop else zero
        factor, has_old = np.float32(2 if k else 1), k + 2 <= order
        for row in range(sizes[k]):
            value = fma(-1, load_flat(b, row * lanes, zero), zero) if has_old else zero
            if k < order:
                value = fma(factor, _hop(matrix, row, x, known, lanes, zero), value)
            if staged:
                value = fma(leading, load_flat(scratch[2], row * lanes, zero), value)
            elif stop:
                for lane in range(0, lanes, LANES):
                    prefetch(z, (row + AHEAD // 2) * terms + first, column + lane)
                value = fma(leading, load(z, row * terms + first, column, zero), value)
            for m in range(first + 1, stop):
                value = fma(by_channel(coefs[k], m, column, zero), load(z, row * terms + m, column, zero), value)
            if k:
                store_flat(b, row * lanes, value)
            else:
                store(out, row, column, value)


@kernel(f"{OPERATOR}, f4[:, :, ::1], f4[:, :, ::1]")
def clenshaw(
    part: int,
    parts: int,
    indptr: Array,
    indices: Array,
    values: Array,
    sizes: Array,
    coefs: Array,
    lanes: int,
    scratch: Array,
    z: Array,
    out: Array,
) -> None:
    """Row `node * M + m` of a seed's z is that node's term m."""
    matrix, strips = (indptr[0], indices[0], values[0]), -(-out.shape[2] // lanes)
    for task in range(*share(part, parts, len(out) * strips)):
        seed, column = task // strips, task % strips * lanes
        if lanes == LANES:
            _strip(matrix, sizes, coefs[seed % len(coefs)], scratch[part], z[seed], out[seed], column, 16, zeros(16))
        else:
            _strip(matrix, sizes, coefs[seed % len(coefs)], scratch[part], z[seed], out[seed], column, 32, zeros(32))


@helper
def _strip_t(
    matrix: Any, sizes: Array, coefs: Array, scratch: Array, signals: Any, column: int, lanes: int, zero: Any
) -> None:
    (g, z, dz, dcoefs), terms = signals, coefs.shape[1]
    for row in range(sizes[0]):
        store_flat(scratch[0], row * lanes, load(g, row, column, zero))
    for k in range(len(sizes)):
        t = scratch[k % 2]  # T_k(operator) g
        if k:
            x, known, old = scratch[1 - k % 2], sizes[k - 1], sizes[k - 2] if k > 1 else 0
            store_flat(x, known * lanes, zero)
            for row in range(sizes[k]):
                before = fma(-1, load_flat(t, row * lanes, zero), zero) if row < old else zero
                store_flat(t, row * lanes, fma(min(k, 2), _hop(matrix, row, x, known, lanes, zero), before))
        for m in range(terms):
            written = 0
            for earlier in range(k):
                written = sizes[earlier] if _used(coefs[earlier], m) else written
            coef = by_channel(coefs[k], m, column, zero)
            if _used(coefs[k], m):
                for row in range(sizes[k]):
                    prefetch(dz, (row + AHEAD) * terms + m, column)
                    rest = load(dz, row * terms + m, column, zero) if row < written else zero
                    store(dz, row * terms + m, column, fma(coef, load_flat(t, row * lanes, zero), rest))
            elif k == len(sizes) - 1:
                for row in range(written, sizes[k]):
                    store(dz, row * terms + m, column, zero)
            if len(dcoefs):
                dot = zero
                for row in range(sizes[k]):
                    dot = fma(load_flat(t, row * lanes, zero), load(z, row * terms + m, column, zero), dot)
                store(dcoefs, k * terms + m, column, dot)


@kernel(f"{OPERATOR}, f4[:, :, ::1], f4[:, :, ::1], f4[:, :, ::1], f4[:, :, ::1]")
def clenshaw_t(
    part: int,
    parts: int,
    indptr: Array,
    indices: Array,
    values: Array,
    sizes: Array,
    coefs: Array,
    lanes: int,
    scratch: Array,
    g: Array,
    z: Array,
    dz: Array,
    dcoefs: Array,
) -> None:
    """Row `k * M + m` of a seed's `dcoefs` is for coefs[k, m]. It is empty if unwanted."""
    matrix, strips = (indptr[0], indices[0], values[0]), -(-g.shape[2] // lanes)
    for task in range(*share(part, parts, len(g) * strips)):
        seed, column = task // strips, task % strips * lanes
        signals = g[seed], z[seed], dz[seed], dcoefs[seed]
        if lanes == LANES:
            _strip_t(matrix, sizes, coefs[seed % len(coefs)], scratch[part], signals, column, 16, zeros(16))
        else:
            _strip_t(matrix, sizes, coefs[seed % len(coefs)], scratch[part], signals, column, 32, zeros(32))
