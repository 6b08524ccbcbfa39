"""The Laplacians of a symmetric adjacency matrix, in float64."""

import numpy as np
import scipy.sparse as sp


def combinatorial_laplacian(adjacency: sp.csr_array) -> sp.csr_array:
    """D - A."""
    return sp.csr_array(sp.diags_array(adjacency.sum(axis=1, dtype=np.float64)) - adjacency)


def normalized_adjacency(adjacency: sp.csr_array, self_loops: float = 0.0) -> sp.csr_array:
    """S = D^-1/2 A D^-1/2, for A + self_loops · I. An isolated node has a row of zeros."""
    s = adjacency.astype(np.float64)
    if self_loops:
        s = s + self_loops * sp.eye_array(s.shape[0], format="csr")
    degrees = s.sum(axis=1)
    scale = 1 / np.sqrt(np.where(degrees > 0, degrees, 1))
    s.data *= np.repeat(scale, np.diff(s.indptr)) * scale[s.indices]
    return s


def normalized_laplacian(adjacency: sp.csr_array, self_loops: float = 0.0) -> sp.csr_array:
    """L = I - S, whose eigenvalues lie in [0, 2]."""
    return sp.eye_array(adjacency.shape[0], format="csr") - normalized_adjacency(adjacency, self_loops)


def rescaled_laplacian(adjacency: sp.csr_array, self_loops: float, lambda_max: float) -> sp.csr_array:
    """2L/λmax - I, whose eigenvalues lie in [-1, 1], where the Chebyshev polynomials are bounded."""
    s = normalized_adjacency(adjacency, self_loops)
    s.data *= -2 / lambda_max
    return s if lambda_max == 2 else s + (2 / lambda_max - 1) * sp.eye_array(s.shape[0], format="csr")


def largest_eigenvalue(adjacency: sp.csr_array, self_loops: float = 0.0) -> float:
    """λmax of the normalized Laplacian."""
    from scipy.sparse.linalg import eigsh

    nodes = adjacency.shape[0]
    if not self_loops and _has_bipartite_component(adjacency):
        return 2.0
    laplacian = normalized_laplacian(adjacency, self_loops)
    if nodes <= 200:
        return float(np.linalg.eigvalsh(laplacian.toarray())[-1])
    if (laplacian - sp.diags_array(laplacian.diagonal())).count_nonzero() == 0:
        return float(laplacian.diagonal().max())
    # The top of a large graph's spectrum is crowded, and each further digit costs many products.
    tolerance = 1e-8 if nodes <= 100_000 else 1e-3
    start = np.random.default_rng(0).standard_normal(nodes)
    return float(eigsh(laplacian, 1, which="LA", v0=start, tol=tolerance, return_eigenvectors=False)[0])


def _has_bipartite_component(adjacency: sp.csr_array) -> bool:
    """Such a component, and no other, has the eigenvalue 2. Its two copies stay apart in the double cover."""
    from scipy.sparse.csgraph import connected_components

    cover = sp.block_array([[None, adjacency], [adjacency, None]], format="csr")
    first, second = np.split(connected_components(cover, connection="strong")[1], 2)
    return bool(((first != second) & (np.diff(adjacency.indptr) > 0)).any())
