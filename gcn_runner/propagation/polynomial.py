"""Any polynomial filter as Σ_k T_k(2L/λmax - I) Y_k, computed on the nodes within reach only."""

from functools import cache, partial
from typing import Literal

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.operands import Sparse
from gcn_runner.propagation.hops import corner, hop_order, renumbered
from gcn_runner.propagation.interface import Plan, mixture
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.laplacian import rescaled_laplacian


class Polynomial:
    engine: Literal["ops", "blas"] = "ops"
    rank: int | None = None

    def __init__(self, filter: Filter, adjacency: sp.csr_array, lambda_max: float, backend: Backend) -> None:
        self.filter, self.lambda_max, self.frequencies = filter, lambda_max, np.empty(0)
        self._coefs = backend.tensor(filter.coefficients)
        # Normalized on the whole graph, before any pruning.
        operator = rescaled_laplacian(adjacency, filter.self_loops, lambda_max)
        # A fixed filter of one hop is a sparse matrix itself, and needs no recurrence.
        self._direct = filter.coefficients.shape == (2, 1) and not filter.has_scalars
        if self._direct:
            constant, slope = filter.coefficients[:, 0]
            operator.data *= slope
            operator = operator + constant * sp.eye_array(operator.shape[0], format="csr") if constant else operator
        self._operator = operator.astype(f"f{backend.dtype.itemsize}")

    def plan(self, targets: np.ndarray, times: int) -> Plan:
        order = len(self._coefs) - 1
        nodes, within = hop_order(self._operator, targets, order * times)
        reaches = [within[left * order : (left + 1) * order + 1] for left in reversed(range(times))]
        matrix = renumbered(self._operator, nodes)
        if self._direct:
            block = cache(partial(_block, matrix, nodes))
            return Plan(nodes, [partial(_product, block(*sizes)) for sizes in reaches])
        operator = Sparse(matrix, nodes)
        return Plan(nodes, [partial(self._recurrence, operator, sizes) for sizes in reaches])

    def _recurrence(self, operator: Sparse, sizes: list[int], ops: Ops, z: Tensor, theta: Tensor | None) -> Tensor:
        return ops.chebyshev_sum(operator, sizes, z, mixture(self._coefs, theta))


def _block(matrix: sp.csr_array, nodes: np.ndarray, outputs: int, inputs: int) -> Sparse:
    """From the first `inputs` nodes to the first `outputs`. The matrix is symmetric, so a block mirrors it."""
    block = corner(matrix, outputs, inputs)
    return Sparse(block, nodes[:outputs], lambda: block if outputs == inputs else matrix[:inputs, :outputs])


def _product(matrix: Sparse, ops: Ops, z: Tensor, theta: Tensor | None) -> Tensor:
    return ops.project(matrix, z.squeeze(2))
