"""Hands tensors to the kernels. Only kernels and torch compute here, since a replay repeats nothing else."""

from collections.abc import Callable, Sequence

import numpy as np
from torch import Tensor, from_numpy

from gcn_runner.ops.dropout import Dropout, threshold
from gcn_runner.ops.kernels import dense, learning, pointwise, recurrence, sparse
from gcn_runner.ops.kernels.simd import LANES
from gcn_runner.ops.kernels.tape import Tape
from gcn_runner.ops.kernels.workspace import Workspace
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import OPEN, Affine, Factor, Gate, Rates, T

Batch = tuple[np.ndarray, np.ndarray, np.ndarray]
ABSENT = np.empty((0, 0, 0), np.float32)
NO_DROPOUT = np.empty(0, np.uint32), np.zeros(1, np.int64), np.zeros(3, np.int64)
PANEL = 2**16  # floats of a product's right factor that stay in the cache while its left one streams by
REUSE = 8  # reads of each row of a dense factor, from which a copy of it pays
SUMMED_ROWS = 64  # sums go by blocks of rows, so that they round little, and alike on any number of threads


def _array(tensor: Tensor | None) -> np.ndarray:
    return ABSENT if tensor is None else tensor.contiguous().numpy()


def _factors(factor: Factor, neutral: float) -> np.ndarray:
    if isinstance(factor, Tensor):
        return _array(factor)
    return np.full((1, 1), neutral if factor is None else factor, np.float32)


def _rule(dropout: Dropout | None) -> tuple[np.ndarray, ...]:
    if dropout is None:
        return NO_DROPOUT
    limits = np.array([dropout.site, threshold(dropout.rate), threshold(dropout.node_rate)], np.int64)
    return dropout.draw.keys, dropout.draw.clock, limits


def _batch(x: Sparse) -> Batch:
    if "kernels" not in x.prepared:
        m = x.matrix
        indptr, indices = (a.astype(np.int32, copy=False).view(np.uint32) for a in (m.indptr, m.indices))
        x.prepared["kernels"] = indptr[None], indices[None], m.data.astype(np.float32, copy=False)[None]
    return x.prepared["kernels"]


class Kernels:
    """See `Primitives` for what each method computes. Call them with autograd off."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._empty, self._parts, self._run = workspace.empty, workspace.parts, workspace.run

    def sparse_product(self, x: Sparse, w: Tensor, dropout: Dropout | None) -> tuple[Tensor, object]:
        batch, (seeds, features, width) = _batch(x), w.shape
        rows, entries = len(x.nodes), batch[1].shape[1]
        parts = self._parts(2 * seeds * (entries + sparse.ROW_COST * rows) * max(width, LANES))
        if dropout is not None:
            kept = (
                self._empty(seeds, rows + 1, dtype=np.uint32),
                self._empty(seeds, entries + LANES, dtype=np.uint32),
                self._empty(seeds, entries + LANES),
            )
            self._run(sparse.thin, min(parts, seeds), *batch, x.codes, x.nodes, *_rule(dropout), *kept)
            batch = kept
        out = self._empty(seeds, rows, width)
        if entries > REUSE * features and features * sparse.STRIP < sparse.CACHED < features * width:
            self._run(
                sparse.product_by_strips, parts, *batch, _array(w), self._empty(parts, features, sparse.STRIP), out
            )
        else:
            self._run(sparse.product, parts, *batch, _array(w), out)
        return from_numpy(out), x if dropout is None else (batch, features, parts)

    def sparse_product_t(self, saved: Sparse | tuple[Batch, int, int], g: Tensor) -> Tensor:
        if isinstance(saved, Sparse):
            return self.sparse_product(saved.transposed, g, None)[0]
        (batch, features, parts), (seeds, _, width) = saved, g.shape
        out = self._empty(seeds, features, width)
        parts = min(parts, seeds * -(-width // sparse.STRIP))
        panels = self._empty(parts, features, sparse.STRIP) if width > sparse.STRIP else ABSENT
        self._run(sparse.product_t, parts, *batch, _array(g), panels, out)
        return from_numpy(out)

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        left, right = a.numpy(), b.numpy()
        if not right.flags.c_contiguous:
            right = self._empty(*right.shape)
            self._run(dense.copy, self._parts(32 * right.size), b.numpy(), right)
        rows, (seeds, steps, width) = left.shape[1], right.shape
        padded = width + -width % (4 * LANES)
        # A transposed left factor is read down its columns, so a block of it has to stay in the cache too.
        block = min(steps, max(64, PANEL // padded if left.strides[2] == 4 else PANEL // 2 // (padded + rows)))
        out = self._empty(seeds, rows, width)
        parts = self._parts(seeds * rows * steps * max(width, LANES))
        self._run(dense.matmul, parts, left, right, block, self._empty(parts, block * padded), out)
        return from_numpy(out)

    def combine(self, terms: Affine, gate: Gate = OPEN, sign: Tensor | None = None) -> Tensor:
        x, y, rule = _array(terms.x), _array(terms.y), _rule(gate.dropout)
        a, b, c = _factors(terms.a, 1), _factors(terms.b, 1), _factors(terms.c, 0)
        out = self._empty(max(map(len, (x, y, a, b, c, rule[0]))), terms.rows, x.shape[2])
        parts = self._parts(16 * out.size)
        self._run(pointwise.combine, parts, x, a, y, b, c, int(gate.relu), _array(sign), gate.nodes, *rule, out)
        return from_numpy(out)

    def column_sums(self, x: Tensor, y: Tensor | None = None, centre: Tensor | None = None) -> Tensor:
        values = _array(x)
        seeds, rows, width = values.shape
        sums = self._empty(seeds, -(-rows // SUMMED_ROWS), width)
        parts = self._parts(8 * values.size)
        self._run(pointwise.block_sums, parts, values, _array(y), _factors(centre, 0), SUMMED_ROWS, sums)
        return from_numpy(sums)[:, 0] if rows <= SUMMED_ROWS else self.column_sums(from_numpy(sums))

    def clenshaw(self, operator: Sparse, sizes: Sequence[int], z: Tensor, coefs: Tensor) -> Tensor:
        (seeds, _, _, width), signals = z.shape, _array(z)
        out, shared = self._empty(seeds, sizes[0], width), self._recurrence(operator, sizes, coefs, seeds, width)
        self._run(recurrence.clenshaw, *shared, signals.reshape(seeds, -1, width), out)
        return from_numpy(out)

    def clenshaw_t(
        self, operator: Sparse, sizes: Sequence[int], g: Tensor, coefs: Tensor, z: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        (seeds, _, width), (_, steps, terms, _) = g.shape, coefs.shape
        dz = self._empty(seeds, sizes[-1], terms, width)
        signals = dcoefs = ABSENT
        if z is not None:
            signals, dcoefs = _array(z.flatten(1, 2)), self._empty(seeds, steps * terms, width)
        shared = self._recurrence(operator, sizes, coefs, seeds, width)
        self._run(recurrence.clenshaw_t, *shared, _array(g), signals, dz.reshape(seeds, -1, width), dcoefs)
        return from_numpy(dz), None if z is None else from_numpy(dcoefs).view(seeds, steps, terms, width)

    def _recurrence(self, operator: Sparse, sizes: Sequence[int], coefs: Tensor, seeds: int, width: int) -> tuple:
        lanes = 2 * LANES if width > LANES and seeds * width > LANES * self._workspace.threads else LANES
        batch, tasks = _batch(operator), seeds * -(-width // lanes)
        entries = int(batch[0][0, sizes[-1]]) * (len(sizes) - 1)
        parts = min(tasks, self._parts(4 * lanes * tasks * entries))
        return (
            parts,
            *batch,
            np.array(sizes, np.int64),
            _array(coefs),
            lanes,
            self._empty(parts, 3, (sizes[-1] + 1) * lanes),
        )

    def cross_entropy(self, logits: Tensor, labels: Tensor, shares: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        scores = _array(logits)
        loss, correct = np.empty((2, len(scores)), np.float32)
        slope = self._empty(*scores.shape)
        parts = min(len(scores), self._parts(200 * scores.size))
        self._run(learning.cross_entropy, parts, scores, labels.numpy(), shares.numpy(), loss, correct, slope)
        return from_numpy(loss), from_numpy(correct), from_numpy(slope)

    def disagreement(self, logits: Tensor, temperature: float) -> tuple[Tensor, Tensor]:
        scores, power = _array(logits), np.array([1 / temperature], np.float32)
        (seeds, _, rows, classes), parts = scores.shape, self._parts(400 * scores.size)
        losses, slope = self._empty(seeds, rows, 1), self._empty(*scores.shape)
        targets = self._empty(parts, classes + 2 * LANES)  # each on cache lines of its own
        self._run(learning.disagreement, parts, scores, power, targets, losses, slope)
        return self.column_sums(from_numpy(losses))[:, 0], from_numpy(slope)

    def adam(
        self, w: Tensor, g: Tensor, mean: Tensor, square: Tensor, clock: np.ndarray, rates: Rates, penalty: Tensor
    ) -> None:
        flat, constants = [_array(own.reshape(len(w), -1)) for own in (w, g, mean, square)], np.array(rates, np.float64)
        self._run(learning.adam, self._parts(32 * flat[0].size), *flat, clock, constants)
        if rates.decay:
            self._run(learning.penalty, 1, flat[0], constants, penalty.numpy())

    def repeated(self, step: Callable[[], T]) -> Callable[[], T]:
        return Tape(self._workspace, step, lambda x, y: self.combine(Affine(x.shape[1], x, y=y)))
