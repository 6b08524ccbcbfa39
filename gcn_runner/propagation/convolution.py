"""Y = Σ_m b_m(L) X W_m for a batch of signals on one graph, by the recurrence or in the eigenbasis.

Signals are `[seeds|1, nodes, channels, examples]`. With the examples last, a product on the graph sees one wide
matrix, and mixing the channels is a small product at each node. Neither has to move the values about.
"""

from typing import Protocol

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_runner import machine
from gcn_runner.errors import UserError
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.terms import chebyshev_terms
from gcn_runner.spectral.decompose import LARGEST_BLOCK
from gcn_runner.spectral.eigenbasis import SAME
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.laplacian import computed_lambda_max, normalized_laplacian, rescaled_laplacian

SPARSE_COST = 8  # dense multiply-adds that take as long as a sparse one
FLOAT64_BYTES = 8
EIGH_COPIES = 5  # float64 matrices of the Laplacian's size that decomposing it holds


class Convolution(Protocol):
    frequencies: np.ndarray  # the distinct eigenvalues, where they are known

    def size(self, inputs: int, outputs: int) -> int:
        """How many values it holds for each example."""

    def __call__(self, ops: Ops, x: Tensor, w: Tensor) -> Tensor:
        """`[seeds, nodes, outputs, examples]`, for the matrices `w[seeds, terms, inputs, outputs]`."""


class ByRecurrence:
    """Filters the inputs, which are fewer than the outputs and in a first layer need no gradient, and then mixes."""

    def __init__(self, filter: Filter, adjacency: sp.csr_array, lambda_max: float, backend: Backend) -> None:
        self.frequencies = np.empty(0)
        self._terms = filter.terms
        self._coefs = backend.tensor(filter.coefficients)
        operator = rescaled_laplacian(adjacency, filter.self_loops, lambda_max)
        self._operator = Sparse(operator.astype(f"f{backend.dtype.itemsize}"), np.arange(adjacency.shape[0]))

    def size(self, inputs: int, outputs: int) -> int:
        return len(self._operator.nodes) * (self._terms * inputs + outputs)

    def __call__(self, ops: Ops, x: Tensor, w: Tensor) -> Tensor:
        seeds, nodes, _, examples = x.shape
        filtered = chebyshev_terms(ops, self._operator, x.flatten(2), self._coefs)
        return w.flatten(1, 2).mT[:, None] @ filtered.view(seeds, nodes, -1, examples)


class InEigenbasis:
    """U [x̂_j W(λ_j)]_j, where x̂ = Uᵀ X and W(λ) = Σ_m b_m(λ) W_m. Its cost hardly grows with the number of terms."""

    def __init__(
        self, filter: Filter, adjacency: sp.csr_array, lambda_max: float, backend: Backend, rank: int | None
    ) -> None:
        nodes = adjacency.shape[0]
        cure = "Use a polynomial filter, or fit one with model.method=chebyshev."
        if nodes > LARGEST_BLOCK:
            raise UserError(f"The exact eigenbasis is for up to {LARGEST_BLOCK:,} nodes, not {nodes:,}.\n{cure}")
        machine.require_memory(EIGH_COPIES * FLOAT64_BYTES * nodes**2, f"The eigenbasis of {nodes:,} nodes", cure)
        values, vectors = np.linalg.eigh(normalized_laplacian(adjacency, filter.self_loops).toarray())
        starts_an_eigenspace = np.diff(values, prepend=-1) > SAME
        eigenspaces = np.cumsum(starts_an_eigenspace) - 1  # the number of each eigenvector's
        if rank is not None and rank < nodes:  # half an eigenspace would depend on the solver's choice of vectors
            is_kept = eigenspaces <= eigenspaces[rank - 1]
            values = values[is_kept]
            vectors = vectors[:, is_kept]
            eigenspaces = eigenspaces[is_kept]

        _, firsts = np.unique(eigenspaces, return_index=True)
        self.frequencies = values[firsts]
        self._vectors = backend.tensor(vectors)
        self._eigenspaces = backend.tensor(eigenspaces)
        self._table = backend.tensor(filter.sample(2 * values / lambda_max)) if filter.basis else None

    def size(self, inputs: int, outputs: int) -> int:
        return len(self._vectors) * (inputs + 2 * outputs)

    def __call__(self, ops: Ops, x: Tensor, w: Tensor) -> Tensor:
        amplitudes = self._times(self._vectors.T, x)
        return self._times(self._vectors, self._by_frequency(w).mT @ amplitudes)

    def _by_frequency(self, w: Tensor) -> Tensor:
        """W(λ_j), as `[seeds, eigenvectors, inputs, outputs]`."""
        if self._table is None:
            return w.index_select(1, self._eigenspaces)
        return self._times(self._table, w)

    @staticmethod
    def _times(matrix: Tensor, x: Tensor) -> Tensor:
        """The matrix times x, along x's second axis. `matmul` would make transposed copies of x."""
        return torch.bmm(matrix.expand(len(x), -1, -1), x.flatten(2)).unflatten(2, x.shape[2:])


def convolution(
    filter: Filter,
    adjacency: sp.csr_array,
    inputs: int,
    outputs: int,
    backend: Backend,
    exact: bool = False,
    rank: int | None = None,
) -> Convolution:
    """A polynomial takes the way with less arithmetic, unless `exact` or `rank` asks for the eigenbasis."""
    lambda_max = filter.lambda_max or computed_lambda_max(adjacency, filter.self_loops)
    if filter.degree is None or exact or rank is not None:
        return InEigenbasis(filter, adjacency, lambda_max, backend, rank)
    nodes = adjacency.shape[0]
    recurrence_cost = SPARSE_COST * filter.degree * adjacency.nnz * inputs + nodes * filter.terms * inputs * outputs
    eigenbasis_cost = nodes**2 * (inputs + outputs) + nodes * inputs * outputs
    if eigenbasis_cost < recurrence_cost:
        return InEigenbasis(filter, adjacency, lambda_max, backend, rank)
    return ByRecurrence(filter, adjacency, lambda_max, backend)
