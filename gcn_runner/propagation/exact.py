"""Any filter as U Σ_m b_m(Λ) Uᵀ Z_m. This shares no arithmetic with the recurrence, so each checks the other."""

from functools import partial
from typing import Literal

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.operands import Sparse
from gcn_runner.propagation.interface import Plan, mixture
from gcn_runner.spectral.eigenbasis import Eigenbasis
from gcn_runner.spectral.filter import Filter

Blocks = list[tuple[Tensor, Tensor]]  # a block-diagonal matrix: each block, and its transpose


class Exact:
    engine: Literal["ops", "blas"] = "blas"

    def __init__(self, filter: Filter, basis: Eigenbasis, lambda_max: float, backend: Backend) -> None:
        self.filter, self.lambda_max, self.frequencies = filter, lambda_max, basis.frequencies
        self.rank = None if basis.exact else len(basis.spectrum)
        self._table = backend.tensor(filter.sample(2 * basis.frequencies / lambda_max)) if filter.basis else None
        self._eigenspace = backend.tensor(basis.eigenspace(basis.values))
        self._one = int(basis.eigenspace(1.0)) if basis.ones else None
        self._gather = basis.gather
        self._backend = backend
        size = 2 * backend.dtype.itemsize * sum(block.size for block in basis.blocks)
        backend.require_memory(size, "The eigenbasis", "Keep only the lowest frequencies, with model.rank=200.")
        self._synthesis = [_both_ways(backend.tensor(block)) for block in basis.blocks]
        self._analysis = [(u_t, u) for u, u_t in self._synthesis]

    def plan(self, targets: np.ndarray, times: int) -> Plan:
        """Every node can reach every other, so only the last pass's output is pruned."""
        nodes = np.concatenate([targets, np.setdiff1d(np.arange(self._gather.shape[0]), targets)])
        gather = self._gather[nodes]
        into = Sparse(sp.csr_array(gather.T), np.arange(gather.shape[1]))
        outs = [(self._synthesis, Sparse(gather, nodes))] * (times - 1) + [self._synthesis_for(targets)]
        return Plan(nodes, [partial(self._apply, into, *out) for out in outs])

    def _synthesis_for(self, targets: np.ndarray) -> tuple[Blocks, Sparse]:
        """Of each block, just the rows that the targets read."""
        gather = self._gather[targets]
        read = np.zeros(gather.shape[1], bool)
        read[gather.indices] = True
        if read.mean() > 0.5:
            return self._synthesis, Sparse(gather, targets)
        masks = np.split(read, np.cumsum([len(u) for u, _ in self._synthesis])[:-1])
        rows = [self._backend.tensor(np.flatnonzero(mask)) for mask in masks]
        blocks = [_both_ways(u[own]) for (u, _), own in zip(self._synthesis, rows, strict=True)]
        return blocks, Sparse(gather[:, np.flatnonzero(read)], targets)

    def _apply(self, into: Sparse, synthesis: Blocks, out: Sparse, ops: Ops, z: Tensor, theta: Tensor | None) -> Tensor:
        seeds, _, terms, width = z.shape
        if self._table is None:
            assert theta is not None
            gains = theta[:, :, None]
        else:
            gains = mixture(self._table, theta)
        rest = torch.zeros_like(gains[:, :1]) if self._one is None else gains[:, self._one, None]
        own = (gains.index_select(1, self._eigenspace) - rest).transpose(0, 1)

        # Seeds become columns, so that U is read once for all of them.
        columns = ops.project(into, z.flatten(2)).transpose(0, 1).flatten(1)
        amplitudes = _blockwise(ops, self._analysis, columns).view(-1, seeds, terms, width)
        columns = _blockwise(ops, synthesis, (own * amplitudes).sum(2).flatten(1))
        filtered = ops.project(out, columns.view(-1, seeds, width).transpose(0, 1))
        return filtered + (rest * z[:, : len(out.nodes)]).sum(2)


def _both_ways(matrix: Tensor) -> tuple[Tensor, Tensor]:
    return matrix, matrix.T.contiguous()


def _blockwise(ops: Ops, blocks: Blocks, x: Tensor) -> Tensor:
    pieces = x.split([matrix.shape[1] for matrix, _ in blocks])
    return torch.cat([ops.transform(*block, piece) for block, piece in zip(blocks, pieces, strict=True)])
