"""A graph as the tensors that a user's code takes."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_runner import machine
from gcn_runner.ops.backend import Backend


@dataclass(frozen=True, eq=False)
class Edges:
    """`index` is `[2, edges]`, with sources above targets, and has each edge both ways. `weight` is `[edges]`.

    Or else `index` is the sparse adjacency matrix, which holds the weights itself.
    """

    index: Tensor
    weight: Tensor | None = None

    @classmethod
    def of(cls, adjacency: sp.csr_array, backend: Backend) -> "Edges":
        """In order of their sources."""
        entries = adjacency.tocoo()
        return cls(backend.tensor(np.stack([entries.row, entries.col])), backend.tensor(entries.data))

    @property
    def are_weighted(self) -> bool:
        return self.weight is not None and bool((self.weight != 1).any())

    def in_order_of_targets(self) -> "Edges":
        if self.weight is None:  # a matrix has a row for each target
            return self
        order = self.index[1].argsort(stable=True)
        return Edges(self.index[:, order], self.weight[order])


def csr_tensor(matrix: sp.csr_array | np.ndarray, backend: Backend) -> Tensor:
    matrix = sp.csr_array(matrix)
    indptr, indices, values = map(backend.tensor, (matrix.indptr, matrix.indices, matrix.data))
    return torch.sparse_csr_tensor(indptr, indices, values, matrix.shape, check_invariants=False)


def dense_features(features: sp.csr_array | np.ndarray, backend: Backend, taker: str) -> Tensor:
    """`[nodes, features]`, for the code that is called `taker`."""
    nodes, width = features.shape
    needed = backend.dtype.itemsize * nodes * width
    machine.require_memory(needed, f"{taker} takes dense features, and this graph's", "Use fewer.")
    return backend.tensor(features if isinstance(features, np.ndarray) else features.toarray())
