"""Any polynomial filter as Σ_k T_k(2L/λmax - I) Y_k, computed on the nodes within reach only."""

from functools import cache, partial
from typing import Literal

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from gcn_runner.ops.autograd import Ops, Product
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.operands import Sparse
from gcn_runner.propagation.hops import corner, hop_order, renumbered
from gcn_runner.propagation.interface import Cascade, Pass, mixture
from gcn_runner.propagation.learned import learned_coefficients
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.laplacian import rescaled_laplacian


class Polynomial:
    """A `Propagator` for a filter that has a degree."""

    engine: Literal["ops", "blas"] = "ops"
    rank: int | None = None

    def __init__(self, filter: Filter, adjacency: sp.csr_array, lambda_max: float, backend: Backend) -> None:
        self.filter = filter
        self.lambda_max = lambda_max
        self.frequencies = np.empty(0)
        self._coefficients = backend.tensor(filter.coefficients)[None]
        self.learned_table = learned_coefficients(filter, backend.device)
        self.stored_table = self.learned_table
        # A fixed filter of one hop is a sparse matrix itself, and needs no recurrence.
        is_fixed = not filter.has_scalars and not filter.learned
        self._is_matrix = is_fixed and filter.degree == 1 and filter.terms == 1
        # Normalized on the whole graph, before any pruning.
        operator = rescaled_laplacian(adjacency, filter.self_loops, lambda_max)
        if self._is_matrix:
            constant, slope = filter.coefficients[:, 0]
            operator = _affine(operator, constant, slope)
        self._operator = operator.astype(f"f{backend.dtype.itemsize}")

    def cascade(self, targets: np.ndarray, times: int) -> Cascade:
        """Each pass uses up K hops, so the first reads the nodes within `times` · K hops of the targets."""
        order = len(self.filter.coefficients) - 1
        nodes, within = hop_order(self._operator, targets, order * times)
        sizes_by_pass = []  # the numbers of nodes, from those that a pass writes to those that it reads
        for passes_left in reversed(range(times)):
            radius = passes_left * order
            sizes_by_pass.append(within[radius : radius + order + 1])
        matrix = renumbered(self._operator, nodes)
        if self._is_matrix:
            block = cache(partial(_block, matrix, nodes))  # passes share theirs, once no further node is in reach
            return Cascade(nodes, [partial(_product, block(*sizes)) for sizes in sizes_by_pass])
        operator = Sparse(matrix, nodes)
        passes: list[Pass] = [partial(self._recurrence, operator, sizes) for sizes in sizes_by_pass]
        if not passes:
            return Cascade(nodes, passes)
        return Cascade(nodes, passes, self._term_rows(sizes_by_pass[0]))

    def _term_rows(self, sizes: list[int]) -> tuple[int, ...]:
        """A term of degree k is read within k hops of a pass's result. A step that uses no term reads the last."""
        if self.filter.matrices == 1 or self.filter.learned:
            return ()
        degrees = [max(np.flatnonzero(term), default=0) for term in self.filter.coefficients.T]
        degrees[-1] = len(sizes) - 1
        return tuple(sizes[degree] for degree in degrees)

    def _recurrence(
        self, operator: Sparse, sizes: list[int], ops: Ops, z: Tensor, theta: Tensor | None, table: Tensor | None = None
    ) -> Tensor:
        coefficients = self._coefficients if table is None else table
        return ops.chebyshev_sum(operator, sizes, z, mixture(coefficients, theta))


def _affine(operator: sp.csr_array, constant: float, slope: float) -> sp.csr_array:
    """constant · I + slope · operator, in the operator's own memory where it can be."""
    operator.data *= slope
    if constant == 0:
        return operator
    return operator + constant * sp.eye_array(operator.shape[0], format="csr")


def _block(matrix: sp.csr_array, nodes: np.ndarray, outputs: int, inputs: int) -> Sparse:
    """The part of a symmetric matrix that maps the first `inputs` nodes to the first `outputs`."""
    block = corner(matrix, outputs, inputs)

    def transposed() -> sp.csr_array:
        return block if outputs == inputs else matrix[:inputs, :outputs]

    return Sparse(block, nodes[:outputs], transposed)


def _product(matrix: Sparse, ops: Ops, z: Tensor, theta: Tensor | None, table: Tensor | None = None) -> Product:
    return Product(matrix, z.squeeze(2))
