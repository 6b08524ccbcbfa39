"""Each primitive's *twin* in plain torch: the specification of the CPU kernels, and the CUDA path.

Nothing here loops over seeds, reads a value back from the device, or builds an
`[entries, seeds, channels]` temporary.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_runner.ops.dropout import NODE_SITE, WORD_MASK, Draw, Dropout, mix, position_codes, threshold
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import AS_IT_IS, BETA1, BETA2, EPSILON, OPEN, Affine, Factor, Finish, Gate, Rates, T

warnings.filterwarnings("ignore", "Sparse (CSR tensor support is in beta|invariant checks are implicitly disabled)")


class _Saved(NamedTuple):
    """The factors of dropout(X), kept for the product with its transpose."""

    x: Sparse
    dropout: Dropout | None


class _Entries(NamedTuple):
    """A CSR tensor, with the position code and the node of each stored entry, by which dropout knows it."""

    matrix: Tensor
    codes: Tensor
    nodes: Tensor


@dataclass(frozen=True)
class Twins:
    """See `Primitives` for what each method computes."""

    device: torch.device
    dtype: torch.dtype

    def sparse_product(
        self, x: Sparse, w: Tensor, dropout: Dropout | None, finish: Finish = AS_IT_IS
    ) -> tuple[Tensor, _Saved]:
        product = self._times(self._entries(x, transposed=False), w, dropout)
        return self._finished(product, finish), _Saved(x, dropout)

    def sparse_product_t(self, saved: _Saved, g: Tensor) -> Tensor:
        return self._times(self._entries(saved.x, transposed=True), g, saved.dropout)

    def matmul(self, a: Tensor, b: Tensor, finish: Finish = AS_IT_IS) -> Tensor:
        if len(a) == 1:
            return self._finished(a[0] @ b, finish)
        return self._finished(a @ b, finish)

    def _finished(self, product: Tensor, finish: Finish) -> Tensor:
        if finish.does_nothing:
            return product
        return self.combine(finish.terms(product), finish.gate)

    def combine(self, terms: Affine, gate: Gate = OPEN, sign: Tensor | None = None) -> Tensor:
        values = _term(terms.x, terms.a, terms.rows)
        if terms.y is not None:
            values = values + _term(terms.y, terms.b, terms.rows)
        if terms.c is not None:
            values = values + terms.c[:, None]
        if sign is not None:
            if gate.dropout is not None:
                values = values * gate.dropout.scale
            return torch.where(sign <= 0, 0, values)
        if gate.relu:
            values = torch.where(values <= 0, 0, values)
        if gate.dropout is None:
            return values
        width = values.shape[2]
        nodes = self._integers(gate.nodes[: terms.rows])[:, None]
        codes = position_codes(nodes, torch.arange(width, device=self.device), width)
        return self._drop(values, codes, nodes, gate.dropout)

    def column_sums(self, x: Tensor, y: Tensor | None = None, centre: Tensor | None = None) -> Tensor:
        if y is None:
            return x.sum(1)
        rows = x.shape[1]
        shift = 0 if centre is None else centre[:, None]
        return ((x - shift) * (y[:, :rows] - shift)).sum(1)

    def clenshaw(self, operator: Sparse, sizes: Sequence[int], z: Tensor, coefs: Tensor) -> Tensor:
        """For k from K down, b_k = Σ_m coefs[k, m] ⊙ Z_m + 2 L b_{k+1} - b_{k+2}. The result is b_0, with L for 2 L.

        Each b is `[nodes, S, channels]`, so that to L the seeds are only more columns.
        """

        def mixed_terms(k: int) -> Tensor:
            terms = z[:, : sizes[k]].transpose(0, 1)
            return (coefs[None, :, k] * terms).sum(2)

        order = len(sizes) - 1
        previous = mixed_terms(order)
        before_previous = None
        for k in reversed(range(order)):
            hop_factor = 2 if k > 0 else 1
            b = mixed_terms(k) + hop_factor * self._hop(operator, sizes[k], previous)
            if before_previous is not None:
                b = b - before_previous[: sizes[k]]
            before_previous = previous
            previous = b
        return previous.transpose(0, 1).contiguous()

    def clenshaw_t(
        self, operator: Sparse, sizes: Sequence[int], g: Tensor, coefs: Tensor, z: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        """With t_k = T_k(L) g: dZ_m = Σ_k coefs[k, m] ⊙ t_k, and dcoefs[k, m] sums t_k ⊙ Z_m over the nodes."""
        seeds, _, width = g.shape
        _, _, terms, _ = coefs.shape
        dz = g.new_zeros(seeds, sizes[-1], terms, width)
        dcoefs = []
        t = g.transpose(0, 1)
        previous: Tensor | None = None
        for k, rows in enumerate(sizes):
            if k > 0:
                before_previous = previous
                previous = t
                hop_factor = 2 if k > 1 else 1
                t = hop_factor * self._hop(operator, rows, previous)
                if before_previous is not None:
                    t[: len(before_previous)] -= before_previous
            signal = t.transpose(0, 1)[:, :, None]
            dz[:, :rows] += coefs[:, None, k] * signal
            if z is not None:
                dcoefs.append((signal * z[:, :rows]).sum(1))
        if z is None:
            return dz, None
        return dz, torch.stack(dcoefs, 1)

    def cross_entropy(self, logits: Tensor, labels: Tensor, shares: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Row i of the gradient is shares_i · (p_i - onehot(labels_i))."""
        seeds, _, outputs = logits.shape
        log_p = logits.log_softmax(2)
        log_p_of_label = log_p.gather(2, labels.expand(seeds, -1)[..., None]).squeeze(2)
        loss = -(log_p_of_label * shares).sum(1)
        correct = (logits.argmax(2) == labels).sum(1)
        one_hot = labels[:, None] == torch.arange(outputs, device=self.device)
        gradient = (log_p.exp() - one_hot.to(loss.dtype)) * shares[:, None]
        return loss, correct.to(loss.dtype), gradient

    def disagreement(self, logits: Tensor, temperature: float) -> tuple[Tensor, Tensor]:
        """The gradient of ‖p - q‖² for the logits is 2 p ⊙ (p - q - ⟨p, p - q⟩)."""
        _, samples, nodes, _ = logits.shape
        count = samples * nodes
        p = logits.softmax(3)
        q = (p.mean(1, keepdim=True).log() / temperature).softmax(3)
        gap = p - q
        loss = gap.square().sum((1, 2, 3)) / count
        inner_product = (p * gap).sum(3, keepdim=True)
        return loss, 2 / count * p * (gap - inner_product)

    def random_words(self, draw: Draw, site: int, positions: np.ndarray) -> Tensor:
        return self._words(draw, site, mix(self._integers(positions) & WORD_MASK))

    def adam(
        self, w: Tensor, g: Tensor, mean: Tensor, square: Tensor, clock: np.ndarray, rates: Rates, penalty: Tensor
    ) -> None:
        """w ← w - lr · m̂ / (√v̂ + ε), where m̂ = mean / (1 - β₁ᵗ) and v̂ = square / (1 - β₂ᵗ)."""
        t = int(clock[0])
        mean_correction = 1 - BETA1**t
        root_correction = (1 - BETA2**t) ** 0.5
        step_size = rates.lr * root_correction / mean_correction
        gradient = g + rates.decay * w
        mean.lerp_(gradient, 1 - BETA1)
        square.lerp_(gradient * gradient, 1 - BETA2)
        w -= step_size * mean / (square.sqrt() + EPSILON * root_correction)
        if rates.decay:
            squared_norms = w.reshape(len(w), -1).square().sum(1)
            penalty.copy_(squared_norms * (rates.decay / 2))

    def repeated(self, step: Callable[[], T]) -> Callable[[], T]:
        return step

    def _integers(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.astype(np.int64)).to(self.device, non_blocking=True)

    def _words(self, draw: Draw, site: int, codes: Tensor) -> Tensor:
        """`[S, *codes.shape]`: mix(code ^ key)."""
        keys = self._integers(draw.keys_at(site))
        axes_of_codes = (1,) * codes.dim()
        return mix(codes ^ keys.view(-1, *axes_of_codes))

    def _drop(self, values: Tensor, codes: Tensor, nodes: Tensor, dropout: Dropout) -> Tensor:
        stays = self._words(dropout.draw, dropout.site, codes) >= threshold(dropout.rate)
        if dropout.node_rate:
            stays &= self._words(dropout.draw, NODE_SITE, mix(nodes)) >= threshold(dropout.node_rate)
        return torch.where(stays, values * dropout.scale, 0)

    def _csr(self, matrix: sp.csr_array) -> Tensor:
        values = torch.tensor(matrix.data, dtype=self.dtype, device=self.device)
        return _csr_tensor(self._integers(matrix.indptr), self._integers(matrix.indices), values, matrix.shape)

    def _hop(self, operator: Sparse, rows: int, signal: Tensor) -> Tensor:
        """The first `rows` rows of the operator, times a `[nodes, S, channels]` signal."""
        nodes, seeds, width = signal.shape
        key = (self, rows, nodes)
        if key not in operator.prepared:
            operator.prepared[key] = self._csr(operator.matrix[:rows, :nodes].sorted_indices())
        product = operator.prepared[key] @ signal.flatten(1).contiguous()
        return product.view(rows, seeds, width)

    def _entries(self, x: Sparse, transposed: bool) -> _Entries:
        """X or its transpose, with the sorted columns that torch wants."""
        key = (self, transposed)
        if key not in x.prepared:
            # A matrix of the entries' numbers shows where each of them goes.
            numbered = sp.csr_array((np.arange(x.matrix.nnz), x.matrix.indices, x.matrix.indptr), x.matrix.shape)
            numbered = numbered.T.tocsr() if transposed else numbered.sorted_indices()
            order = numbered.data
            matrix = sp.csr_array((x.matrix.data[order], numbered.indices, numbered.indptr), numbered.shape)
            x.prepared[key] = _Entries(
                matrix=self._csr(matrix),
                codes=self._integers(x.codes[order]),
                nodes=self._integers(x.entry_nodes()[order]),
            )
        return x.prepared[key]

    def _times(self, entries: _Entries, dense: Tensor, dropout: Dropout | None) -> Tensor:
        """The matrix after each seed's dropout, times that seed's part of `dense[S, columns, channels]`."""
        rows = entries.matrix.shape[0]
        seeds, _, width = dense.shape
        if dropout is None:
            side_by_side = dense.transpose(0, 1).flatten(1).contiguous()
            product = entries.matrix @ side_by_side
            return product.view(rows, seeds, width).transpose(0, 1).contiguous()
        values = self._drop(entries.matrix.values(), entries.codes, entries.nodes, dropout)
        stacked = dense.flatten(0, 1).contiguous()
        product = _block_diagonal(entries.matrix, values) @ stacked
        return product.view(seeds, rows, width)


def _term(x: Tensor, factor: Factor, rows: int) -> Tensor:
    """factor ⊙ x, cut or padded with zeros to `rows` rows."""
    missing_rows = rows - x.shape[1]
    if missing_rows != 0:
        x = torch.nn.functional.pad(x, (0, 0, 0, missing_rows))
    if factor is None:
        return x
    if isinstance(factor, Tensor):
        return x * factor[:, None]
    return x * factor


def _block_diagonal(pattern: Tensor, values: Tensor) -> Tensor:
    """A CSR matrix with a block for each seed, which has that seed's `values[S, entries]` where `pattern` has its."""
    rows, columns = pattern.shape
    seeds, entries = values.shape
    block = torch.arange(seeds, device=values.device)[:, None]
    row_ends = (pattern.crow_indices()[1:] + block * entries).flatten()
    indptr = torch.cat([row_ends.new_zeros(1), row_ends])
    indices = (pattern.col_indices() + block * columns).flatten()
    return _csr_tensor(indptr, indices, values.flatten(), (seeds * rows, seeds * columns))


def _csr_tensor(indptr: Tensor, indices: Tensor, values: Tensor, shape: tuple[int, int]) -> Tensor:
    return torch.sparse_csr_tensor(indptr, indices, values, shape, check_invariants=False)
