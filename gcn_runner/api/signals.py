"""Signal processing on a graph, in float64.

A graph is a PyG `Data`, a networkx graph, a SciPy sparse matrix or a square array, and is made undirected.
A signal is `[nodes]` or `[nodes, channels]`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from gcn_runner.data.readers.in_memory import adjacency_of
from gcn_runner.errors import UserError
from gcn_runner.spectral.chebyshev import interpolate
from gcn_runner.spectral.decompose import all_eigenpairs, eigenbasis
from gcn_runner.spectral.laplacian import combinatorial_laplacian, normalized_laplacian, rescaled_laplacian
from gcn_runner.spectral.recurrence import apply_series
from gcn_runner.spectral.response import Response, sample


def laplacian(graph: Any, *, normalized: bool = True, self_loops: float = 0.0) -> sp.csr_array:
    """I - D^-1/2 A D^-1/2 for A + self_loops · I or, if not `normalized`, D - A.

    >>> laplacian([[0, 1], [1, 0]], self_loops=1).toarray().round(2).tolist()
    [[0.5, -0.5], [-0.5, 0.5]]
    """
    adjacency = _adjacency(graph, self_loops)
    return normalized_laplacian(adjacency, self_loops) if normalized else combinatorial_laplacian(adjacency)


@dataclass(frozen=True, eq=False)
class FourierBasis:
    """L = U Λ Uᵀ, with ascending `eigenvalues` and U as `eigenvectors`."""

    eigenvalues: np.ndarray
    eigenvectors: np.ndarray

    def transform(self, signal: ArrayLike) -> np.ndarray:
        """Uᵀ f."""
        return self.eigenvectors.T @ _signal(signal, len(self.eigenvalues))

    def inverse(self, amplitudes: ArrayLike) -> np.ndarray:
        """U f̂."""
        return self.eigenvectors @ _signal(amplitudes, len(self.eigenvalues))

    def convolve(self, kernel: ArrayLike, signal: ArrayLike) -> np.ndarray:
        """U((Uᵀg) ⊙ (Uᵀf)). It depends on the choice of U, which `apply_filter` does not."""
        # With the nodes on the last axis, a kernel of one channel serves all the signal's.
        product = self.transform(kernel).T * self.transform(signal).T
        return self.inverse(product.T)


def fourier_basis(graph: Any, *, normalized: bool = True, self_loops: float = 0.0) -> FourierBasis:
    """The eigenvectors of `laplacian(graph)`, as one dense matrix.

    >>> fourier_basis(np.ones((3, 3)) - np.eye(3), normalized=False).eigenvalues.round(6)[1:]
    array([3., 3.])
    """
    return FourierBasis(*all_eigenpairs(laplacian(graph, normalized=normalized, self_loops=self_loops)))


def apply_filter(
    graph: Any,
    response: Callable[[np.ndarray], ArrayLike],
    signal: ArrayLike,
    *,
    K: int | None = None,
    self_loops: float = 0.0,
) -> np.ndarray:
    """g(L) f for the normalized Laplacian: exactly or, with `K`, by a polynomial in K sparse products.

    A response that returns a list of several terms gives one result for each, along a new first axis.

    >>> apply_filter([[0, 1], [1, 0]], lambda lam: 1 - lam, [3, 5], K=1).round(6)
    array([5., 3.])
    """
    adjacency = _adjacency(graph, self_loops)
    values = _signal(signal, adjacency.shape[0])
    if K is None:
        by_term = _filter_exactly(adjacency, self_loops, response, values)
    elif K < 0 or int(K) != K:
        raise UserError(f"K={K} should be a whole number of 0 or more.")
    else:
        operator = rescaled_laplacian(adjacency, self_loops, 2.0)
        by_term = apply_series(operator, interpolate(response, int(K)), values)
    return by_term[0] if len(by_term) == 1 else by_term


def _filter_exactly(adjacency: sp.csr_array, self_loops: float, response: Response, signal: np.ndarray) -> np.ndarray:
    """U b_m(Λ) Uᵀ f for each term m, as `[terms, *signal.shape]`."""
    basis = eigenbasis(adjacency, self_loops)
    columns = signal.reshape(len(signal), -1)
    gains_by_term = sample(response, basis.frequencies).T
    return np.stack([basis.apply(gains, columns).reshape(signal.shape) for gains in gains_by_term])


def _adjacency(graph: Any, self_loops: float) -> sp.csr_array:
    if not 0 <= self_loops < np.inf:
        raise UserError(f"self_loops={self_loops} should be a finite weight of 0 or more.")
    return adjacency_of(graph)


def _signal(signal: Any, nodes: int) -> np.ndarray:
    is_tensor = hasattr(signal, "detach")
    if is_tensor:
        signal = signal.numpy(force=True)
    values = np.asarray(signal, np.float64)
    if values.ndim not in (1, 2) or len(values) != nodes:
        raise UserError(f"The signal has shape {values.shape}. It needs a row for each of the {nodes} nodes.")
    return values
