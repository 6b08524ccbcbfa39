"""Any filter as U Σ_m b_m(Λ) Uᵀ Z_m. This shares no arithmetic with the recurrence, so each checks the other."""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_runner.ops.autograd import Ops, Product
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.operands import Sparse
from gcn_runner.propagation.interface import Cascade, mixture
from gcn_runner.propagation.learned import learned_coefficients, learned_values
from gcn_runner.spectral.eigenbasis import Eigenbasis
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.stored import table_grid


class Block(NamedTuple):
    """A dense matrix and its transpose, each with its rows in order in memory."""

    matrix: Tensor
    transposed: Tensor

    @classmethod
    def of(cls, matrix: Tensor) -> "Block":
        return cls(matrix, matrix.T.contiguous())


class Synthesis(NamedTuple):
    """Some rows of U, as gather @ block_diag(*blocks)."""

    gather: Sparse
    blocks: list[Block]


class Exact:
    """A `Propagator` for any filter. `Eigenbasis` says how U is kept."""

    engine: Literal["ops", "blas"] = "blas"

    def __init__(self, filter: Filter, basis: Eigenbasis, lambda_max: float, backend: Backend) -> None:
        self.filter = filter
        self.lambda_max = lambda_max
        self.frequencies = basis.frequencies
        self.rank = None if basis.exact else len(basis.spectrum)
        self._backend = backend
        lam = 2 * basis.frequencies / lambda_max
        self._table = None if filter.basis is None else backend.tensor(filter.sample(lam))[None]
        self.learned_table = learned_values(filter, lam, backend.device)
        if filter.degree is None:
            self.stored_table = learned_values(filter, table_grid(lam), backend.device)
        else:  # a polynomial is stored exactly, however it is computed
            self.stored_table = learned_coefficients(filter, backend.device)
        self._eigenspaces = backend.tensor(basis.eigenspace(basis.values))
        self._eigenspace_of_one = int(basis.eigenspace(1.0)) if basis.ones else None
        size = 2 * backend.dtype.itemsize * sum(block.size for block in basis.blocks)
        backend.require_memory(size, "The eigenbasis", "Keep only the lowest frequencies, with model.rank=200.")
        self._gather = basis.gather
        self._blocks = [Block.of(backend.tensor(block)) for block in basis.blocks]
        self._transposed_blocks = [Block(block.transposed, block.matrix) for block in self._blocks]

    def cascade(self, targets: np.ndarray, times: int) -> Cascade:
        """Every node can reach every other, so only the last pass's output is pruned."""
        others = np.setdiff1d(np.arange(self._gather.shape[0]), targets)
        nodes = np.concatenate([targets, others])
        gather = self._gather[nodes]
        scatter = Sparse(sp.csr_array(gather.T), np.arange(gather.shape[1]))
        to_all = partial(self._apply, scatter, Synthesis(Sparse(gather, nodes), self._blocks))
        to_targets = partial(self._apply, scatter, self._synthesis_for(targets))
        earlier_passes = [to_all] * (times - 1)
        return Cascade(nodes, [*earlier_passes, to_targets])

    def _synthesis_for(self, targets: np.ndarray) -> Synthesis:
        """Of each block, just the rows that the targets read."""
        gather = self._gather[targets]
        is_read = np.zeros(gather.shape[1], bool)
        is_read[gather.indices] = True
        if is_read.mean() > 0.5:  # a copy would save less than it costs
            return Synthesis(Sparse(gather, targets), self._blocks)
        borders = np.cumsum([len(block.matrix) for block in self._blocks])[:-1]
        blocks = []
        for block, mask in zip(self._blocks, np.split(is_read, borders), strict=True):
            rows = self._backend.tensor(np.flatnonzero(mask))
            blocks.append(Block.of(block.matrix[rows]))
        return Synthesis(Sparse(gather[:, np.flatnonzero(is_read)], targets), blocks)

    def _gains(self, theta: Tensor | None, table: Tensor | None) -> Tensor:
        """g_m at each of the frequencies, as `[seeds|1, frequencies, terms, channels|1]`."""
        if table is not None:
            return mixture(table, theta)
        if self._table is not None:
            return mixture(self._table, theta)
        assert theta is not None, "a free response has a scalar for each frequency"
        return theta[:, :, None]

    def _apply(
        self,
        scatter: Sparse,
        synthesis: Synthesis,
        ops: Ops,
        z: Tensor,
        theta: Tensor | None,
        table: Tensor | None = None,
    ) -> Tensor:
        """Σ_m g_m(1) Z_m + U (g_m(Λ) - g_m(1)) Uᵀ Z_m, with the shapes of a pass."""
        seeds, _, terms, channels = z.shape
        gains = self._gains(theta, table)
        if self._eigenspace_of_one is None:
            gain_at_one = torch.zeros_like(gains[:, :1])
        else:
            gain_at_one = gains[:, self._eigenspace_of_one, None]
        differences = gains.index_select(1, self._eigenspaces) - gain_at_one

        # Seeds become columns, so that U is read once for all of them.
        columns = ops.multiply(Product(scatter, z.flatten(2))).transpose(0, 1).flatten(1)
        amplitudes = _block_product(ops, self._transposed_blocks, columns).view(-1, seeds, terms, channels)
        amplitudes = (differences.transpose(0, 1) * amplitudes).sum(2)
        columns = _block_product(ops, synthesis.blocks, amplitudes.flatten(1))
        by_seed = columns.view(-1, seeds, channels).transpose(0, 1)
        filtered = ops.multiply(Product(synthesis.gather, by_seed))
        rows = filtered.shape[1]
        return filtered + (gain_at_one * z[:, :rows]).sum(2)


def _block_product(ops: Ops, blocks: list[Block], x: Tensor) -> Tensor:
    """block_diag(*blocks) @ x."""
    pieces = x.split([block.matrix.shape[1] for block in blocks])
    products = []
    for block, piece in zip(blocks, pieces, strict=True):
        products.append(ops.transform(block.matrix, block.transposed, piece))
    return torch.cat(products)
