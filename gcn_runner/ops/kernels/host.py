"""Hands tensors to the kernels."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, from_numpy

from gcn_runner.ops.dropout import Dropout
from gcn_runner.ops.kernels import dense, learning, sparse
from gcn_runner.ops.kernels.simd import LANES
from gcn_runner.ops.kernels.workspace import Workspace
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import AdamStep

Batch = tuple[np.ndarray, np.ndarray, np.ndarray]
ABSENT = np.empty((0, 0, 0), np.float32)
NO_DROPOUT = Dropout(0.0, np.empty(0, np.uint32))
PANEL = 2**15  # floats of a product's right factor that stay in the cache while its left one streams by


def _array(tensor: Tensor) -> np.ndarray:
    return np.ascontiguousarray(tensor.numpy())


def _batch(x: Sparse) -> Batch:
    if "kernels" not in x.prepared:
        m = x.matrix
        indptr, indices = (a.astype(np.int32, copy=False).view(np.uint32) for a in (m.indptr, m.indices))
        x.prepared["kernels"] = indptr[None], indices[None], m.data.astype(np.float32, copy=False)[None]
    return x.prepared["kernels"]


class Kernels:
    """See `Primitives` for what each method computes. Call them with autograd off."""

    def __init__(self, workspace: Workspace) -> None:
        self._empty, self._parts, self._run = workspace.empty, workspace.parts, workspace.run

    def sparse_product(self, x: Sparse, w: Tensor, dropout: Dropout | None) -> tuple[Tensor, object]:
        batch, (seeds, features, width) = _batch(x), w.shape
        rows, entries = len(x.nodes), batch[1].shape[1]
        parts = self._parts(seeds * entries * max(width, LANES))
        if dropout is not None:
            kept = (
                self._empty(seeds, rows + 1, dtype=np.uint32),
                self._empty(seeds, entries + LANES, dtype=np.uint32),
                self._empty(seeds, entries + LANES),
            )
            rule = dropout.keys, dropout.threshold, dropout.scale
            self._run(sparse.thin, min(parts, seeds), *batch, x.codes, *rule, *kept)
            batch = kept
        out = self._empty(seeds, rows, width)
        self._run(sparse.product, parts, *batch, _array(w), out)
        return from_numpy(out), (batch, features, parts)

    def sparse_product_t(self, saved: tuple[Batch, int, int], g: Tensor) -> Tensor:
        (batch, features, parts), (seeds, _, width) = saved, g.shape
        out = self._empty(seeds, features, width)
        self._run(sparse.product_t, parts, *batch, _array(g), out)
        return from_numpy(out)

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        left, right = a.numpy(), _array(b)
        rows, (seeds, steps, width) = left.shape[1], right.shape
        # A transposed left factor is read down its columns, so a block of it has to stay in the cache too.
        block = max(64, PANEL // width if left.strides[2] == 4 else PANEL // 4 // (width + rows))
        out = self._empty(seeds, rows, width)
        self._run(dense.matmul, self._parts(out.size * steps // 2), left, right, block, out)
        return from_numpy(out)

    def gate(self, x: Tensor, sign: Tensor | None, nodes: np.ndarray, dropout: Dropout | None) -> Tensor:
        values, rule = _array(x), dropout or NO_DROPOUT
        out = self._empty(max(len(values), len(rule.keys)), *values.shape[1:])
        signs = ABSENT if sign is None else _array(sign)
        parts = self._parts(8 * out.size)
        self._run(dense.gate, parts, values, signs, nodes, rule.keys, rule.threshold, rule.scale, out)
        return from_numpy(out)

    def clenshaw(self, operator: Sparse, sizes: Sequence[int], z: Tensor, coefs: Tensor) -> Tensor:
        seeds, _, _, width = z.shape
        out = self._empty(seeds, sizes[0], width)
        signals = _array(z).reshape(seeds, -1, width)
        self._run(sparse.clenshaw, *self._recurrence(operator, sizes, coefs, seeds, width), signals, out)
        return from_numpy(out)

    def clenshaw_t(
        self, operator: Sparse, sizes: Sequence[int], g: Tensor, coefs: Tensor, z: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        (seeds, _, width), (_, steps, terms) = g.shape, coefs.shape
        dz = self._empty(seeds, sizes[-1], terms, width)
        signals = dcoefs = ABSENT
        if z is not None:
            signals = _array(z).reshape(seeds, -1, width)
            dcoefs = np.empty((seeds * -(-width // LANES), steps, terms), np.float32)
        shared = self._recurrence(operator, sizes, coefs, seeds, width)
        self._run(sparse.clenshaw_t, *shared, _array(g), signals, dz.reshape(seeds, -1, width), dcoefs)
        return from_numpy(dz), None if z is None else from_numpy(dcoefs.reshape(seeds, -1, steps, terms).sum(1))

    def _recurrence(self, operator: Sparse, sizes: Sequence[int], coefs: Tensor, seeds: int, width: int) -> tuple:
        batch, tasks = _batch(operator), seeds * -(-width // LANES)
        entries = int(batch[0][0, sizes[-1]]) * (len(sizes) - 1)
        parts = min(tasks, self._parts(2 * LANES * tasks * entries))
        return parts, *batch, np.array(sizes), _array(coefs), self._empty(parts, 2, sizes[-1] + 1, LANES)

    def cross_entropy(self, logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        scores = _array(logits)
        loss, correct = np.empty((2, len(scores)), np.float32)
        slope = self._empty(*scores.shape)
        parts = min(len(scores), self._parts(100 * scores.size))
        self._run(learning.cross_entropy, parts, scores, labels.numpy(), loss, correct, slope)
        return from_numpy(loss), from_numpy(correct), from_numpy(slope)

    def adam(self, w: Tensor, g: Tensor, mean: Tensor, square: Tensor, step: AdamStep) -> Tensor:
        seeds = w.shape[0]
        flat = [a.reshape(seeds, -1) for a in (w.numpy(), _array(g), mean.numpy(), square.numpy())]
        constants = step.size, step.epsilon, step.decay, 1 - step.beta1, 1 - step.beta2
        self._run(learning.adam, self._parts(16 * flat[0].size), *flat, *constants)
        norms = np.empty(seeds, np.float32)
        self._run(learning.squared_norm, 1, flat[0], norms)
        return from_numpy(norms)
