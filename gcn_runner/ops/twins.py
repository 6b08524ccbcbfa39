"""Each primitive in plain torch: the specification of the CPU kernels, and the CUDA path.

Nothing here loops over seeds, reads a value back from the device, or builds an
`[entries, seeds, channels]` temporary.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_runner.ops.dropout import NODE_SITE, Dropout, mix, position_codes, threshold
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import BETA1, BETA2, EPSILON, OPEN, Affine, Factor, Gate, Rates, T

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

    def combine(self, terms: Affine, gate: Gate = OPEN, sign: Tensor | None = None) -> Tensor:
        x = _term(terms.x, terms.a, terms.rows)
        if terms.y is not None:
            x = x + _term(terms.y, terms.b, terms.rows)
        if terms.c is not None:
            x = x + terms.c[:, None]
        if sign is not None:
            return torch.where(sign <= 0, 0, x * gate.dropout.scale if gate.dropout else x)
        if gate.relu:
            x = torch.where(x <= 0, 0, x)
        if gate.dropout is None:
            return x
        nodes, width = self._words(gate.nodes[: terms.rows])[:, None], x.shape[2]
        return self._drop(x, position_codes(nodes, torch.arange(width, device=self.device), width), nodes, gate.dropout)

    def column_sums(self, x: Tensor, y: Tensor | None = None, centre: Tensor | None = None) -> Tensor:
        if y is None:
            return x.sum(1)
        shift = 0 if centre is None else centre[:, None]
        return ((x - shift) * (y[:, : x.shape[1]] - shift)).sum(1)

    def clenshaw(self, operator: Sparse, sizes: Sequence[int], z: Tensor, coefs: Tensor) -> Tensor:
        def term(k: int) -> Tensor:
            return (coefs[None, :, k] * z[:, : sizes[k]].transpose(0, 1)).sum(2)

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
            dz[:, :rows] += coefs[:, None, k] * signal
            if z is not None:
                dcoefs.append((signal * z[:, :rows]).sum(1))
        return dz, None if z is None else torch.stack(dcoefs, 1)

    def cross_entropy(self, logits: Tensor, labels: Tensor, shares: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        log_p = logits.log_softmax(2)
        truth = labels[:, None] == torch.arange(logits.shape[2], device=self.device)
        loss = -(log_p.gather(2, labels.expand(len(logits), -1)[..., None])[..., 0] * shares).sum(1)
        correct = (logits.argmax(2) == labels).sum(1)
        return loss, correct.to(loss.dtype), (log_p.exp() - truth.to(loss.dtype)) * shares[:, None]

    def disagreement(self, logits: Tensor, temperature: float) -> tuple[Tensor, Tensor]:
        p, count = logits.softmax(3), logits.shape[1] * logits.shape[2]
        gap = p - (p.mean(1, keepdim=True).log() / temperature).softmax(3)
        return gap.square().sum((1, 2, 3)) / count, 2 / count * p * (gap - (p * gap).sum(3, keepdim=True))

    def adam(
        self, w: Tensor, g: Tensor, mean: Tensor, square: Tensor, clock: np.ndarray, rates: Rates, penalty: Tensor
    ) -> None:
        first, second = 1 - BETA1 ** int(clock[0]), (1 - BETA2 ** int(clock[0])) ** 0.5
        g = g + rates.decay * w
        mean.lerp_(g, 1 - BETA1)
        square.lerp_(g * g, 1 - BETA2)
        w -= rates.lr * second / first * mean / (square.sqrt() + EPSILON * second)
        if rates.decay:
            penalty.copy_(w.reshape(len(w), -1).square().sum(1) * (rates.decay / 2))

    def repeated(self, step: Callable[[], T]) -> Callable[[], T]:
        return step

    def _words(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.astype(np.int64)).to(self.device, non_blocking=True)

    def _drop(self, x: Tensor, codes: Tensor, nodes: Tensor, dropout: Dropout) -> Tensor:
        def stays(codes: Tensor, site: int, rate: float) -> Tensor:
            keys = self._words(dropout.draw.keys_at(site)).view(-1, *[1] * codes.dim())
            return mix(codes ^ keys) >= threshold(rate)

        kept = stays(codes, dropout.site, dropout.rate)
        if dropout.node_rate:
            kept &= stays(mix(nodes), NODE_SITE, dropout.node_rate)
        return torch.where(kept, x * dropout.scale, 0)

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
            places = (self._words(own[order.data]) for own in (x.codes, x.entry_nodes()))
            x.prepared[self, transposed] = self._csr(values), *places
        matrix, codes, nodes = x.prepared[self, transposed]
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
            self._drop(matrix.values(), codes, nodes, dropout).flatten(),
            (seeds * rows, seeds * columns),
        )
        return (blocks @ dense.flatten(0, 1).contiguous()).view(seeds, rows, width)


def _term(x: Tensor, factor: Factor, rows: int) -> Tensor:
    x = x if x.shape[1] == rows else torch.nn.functional.pad(x, (0, 0, 0, rows - x.shape[1]))
    return x if factor is None else x * (factor[:, None] if isinstance(factor, Tensor) else factor)


def _assemble(indptr: Tensor, indices: Tensor, values: Tensor, shape: tuple[int, int]) -> Tensor:
    return torch.sparse_csr_tensor(indptr, indices, values, shape, check_invariants=False)
