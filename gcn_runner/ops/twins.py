"""Each primitive in plain torch: the specification of the CPU kernels, and the CUDA path.

Nothing here loops over seeds, reads a value back from the device, or builds an
`[entries, seeds, channels]` temporary.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_runner.ops.dropout import Dropout, mix, position_codes
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import AdamStep

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")


@dataclass(frozen=True)
class Twins:
    """See `Primitives` for what each method computes."""

    device: torch.device
    dtype: torch.dtype

    def sparse_product(self, x: Sparse, w: Tensor, dropout: Dropout | None) -> tuple[Tensor, object]:
        return self._times(x, False, w, dropout), (x, dropout)

    def sparse_product_t(self, saved: tuple[Sparse, Dropout | None], g: Tensor) -> Tensor:
        return self._times(saved[0], True, g, saved[1])

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        return a[0] @ b if len(a) == 1 else a @ b

    def gate(self, x: Tensor, sign: Tensor | None, nodes: np.ndarray, dropout: Dropout | None) -> Tensor:
        if sign is not None:
            x = torch.where(sign <= 0, 0, x)
        if dropout is None:
            return x
        _, rows, width = x.shape
        codes = position_codes(self._words(nodes[:rows])[:, None], torch.arange(width, device=self.device), width)
        return self._drop(x, codes, dropout)

    def clenshaw(self, operator: Sparse, sizes: Sequence[int], z: Tensor, coefs: Tensor) -> Tensor:
        def term(k: int) -> Tensor:
            return (coefs[None, :, k, :, None] * z[:, : sizes[k]].transpose(0, 1)).sum(2)

        order = len(sizes) - 1
        b, before = term(order), None  # nodes come first here, so that seeds are just more columns
        for k in reversed(range(order)):
            ahead = term(k) + (2 if k else 1) * self._hop(operator, sizes[k], b)
            b, before = ahead if before is None else ahead - before[: sizes[k]], b
        return b.transpose(0, 1).contiguous()

    def clenshaw_t(
        self, operator: Sparse, sizes: Sequence[int], g: Tensor, coefs: Tensor, z: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        seeds, _, width = g.shape
        dz = g.new_zeros(seeds, sizes[-1], coefs.shape[2], width)
        dcoefs = []
        t, before = g.transpose(0, 1), None
        for k, rows in enumerate(sizes):
            if k:
                ahead = (2 if k > 1 else 1) * self._hop(operator, rows, t)
                if before is not None:
                    ahead[: len(before)] -= before
                t, before = ahead, t
            signal = t.transpose(0, 1)[:, :, None]
            dz[:, :rows] += coefs[:, None, k, :, None] * signal
            if z is not None:
                dcoefs.append((signal * z[:, :rows]).sum((1, 3)))
        return dz, None if z is None else torch.stack(dcoefs, 1)

    def cross_entropy(self, logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        log_p = logits.log_softmax(2)
        truth = labels[:, None] == torch.arange(logits.shape[2], device=self.device)
        loss = -log_p.gather(2, labels.expand(len(logits), -1)[..., None]).mean((1, 2))
        correct = (logits.argmax(2) == labels).sum(1)
        return loss, correct.to(loss.dtype), (log_p.exp() - truth.to(loss.dtype)) / len(labels)

    def adam(self, w: Tensor, g: Tensor, mean: Tensor, square: Tensor, step: AdamStep) -> Tensor:
        g = g + step.decay * w
        mean.lerp_(g, 1 - step.beta1)
        square.lerp_(g * g, 1 - step.beta2)
        w -= step.size * mean / (square.sqrt() + step.epsilon)
        return w.flatten(1).square().sum(1)

    def _words(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.astype(np.int64)).to(self.device, non_blocking=True)

    def _drop(self, x: Tensor, codes: Tensor, dropout: Dropout) -> Tensor:
        keys = self._words(dropout.keys).view(-1, *[1] * codes.dim())
        return torch.where(mix(codes ^ keys) >= dropout.threshold, x * dropout.scale, 0)

    def _csr(self, matrix: sp.csr_array) -> Tensor:
        values = torch.tensor(matrix.data, dtype=self.dtype, device=self.device)
        return _assemble(self._words(matrix.indptr), self._words(matrix.indices), values, matrix.shape)

    def _hop(self, operator: Sparse, rows: int, signal: Tensor) -> Tensor:
        """The leading block of the operator, times a `[nodes, seeds, channels]` signal."""
        key = (self, rows, len(signal))
        if key not in operator.prepared:
            operator.prepared[key] = self._csr(operator.matrix[:rows, : len(signal)].sorted_indices())
        return (operator.prepared[key] @ signal.flatten(1).contiguous()).view(rows, *signal.shape[1:])

    def _times(self, x: Sparse, transposed: bool, dense: Tensor, dropout: Dropout | None) -> Tensor:
        """x or its transpose, after each seed's dropout, times each seed's dense matrix."""
        if (self, transposed) not in x.prepared:
            m = x.matrix
            order = sp.csr_array((np.arange(m.nnz), m.indices, m.indptr), m.shape)
            order = order.T.tocsr() if transposed else order.sorted_indices()
            values = sp.csr_array((m.data[order.data], order.indices, order.indptr), order.shape)
            x.prepared[self, transposed] = self._csr(values), self._words(x.codes[order.data])
        matrix, codes = x.prepared[self, transposed]
        (rows, columns), (seeds, _, width) = matrix.shape, dense.shape
        if dropout is None:
            product = matrix @ dense.transpose(0, 1).flatten(1).contiguous()
            return product.view(rows, seeds, width).transpose(0, 1).contiguous()

        # The seeds' thinned copies of the matrix are the blocks of one block-diagonal matrix.
        block = torch.arange(seeds, device=self.device)[:, None]
        ends = (matrix.crow_indices()[1:] + block * len(codes)).flatten()
        blocks = _assemble(
            torch.cat([ends.new_zeros(1), ends]),
            (matrix.col_indices() + block * columns).flatten(),
            self._drop(matrix.values(), codes, dropout).flatten(),
            (seeds * rows, seeds * columns),
        )
        return (blocks @ dense.flatten(0, 1).contiguous()).view(seeds, rows, width)


def _assemble(indptr: Tensor, indices: Tensor, values: Tensor, shape: tuple[int, int]) -> Tensor:
    return torch.sparse_csr_tensor(indptr, indices, values, shape, check_invariants=False)
