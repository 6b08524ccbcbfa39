"""Any polynomial filter as Σ_k T_k(2L/λmax - I) Y_k, computed on the nodes within reach only."""

from functools import partial

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.operands import Sparse
from gcn_runner.propagation.hops import hop_order, renumbered
from gcn_runner.propagation.interface import Plan, mixture
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.laplacian import rescaled_laplacian


class Polynomial:
    rank: int | None = None

    def __init__(self, filter: Filter, adjacency: sp.csr_array, lambda_max: float, backend: Backend) -> None:
        self.filter, self.lambda_max, self.frequencies = filter, lambda_max, np.empty(0)
        self._coefs = backend.tensor(filter.coefficients)
        # Normalized on the whole graph, before any pruning.
        operator = rescaled_laplacian(adjacency, filter.self_loops, lambda_max)
        self._operator = operator.astype(f"f{backend.dtype.itemsize}")

    def plan(self, targets: np.ndarray, times: int) -> Plan:
        order = len(self._coefs) - 1
        nodes, within = hop_order(self._operator, targets, order * times)
        operator = Sparse(renumbered(self._operator, nodes), nodes)
        reaches = [within[left * order : (left + 1) * order + 1] for left in reversed(range(times))]
        return Plan(nodes, [partial(self._apply, operator, sizes) for sizes in reaches])

    def _apply(self, operator: Sparse, sizes: list[int], ops: Ops, z: Tensor, theta: Tensor | None) -> Tensor:
        return ops.chebyshev_sum(operator, sizes, z, mixture(self._coefs, theta))
