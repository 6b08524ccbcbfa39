"""The Laplacians of a symmetric adjacency matrix, in float64."""

import numpy as np
import scipy.sparse as sp

MOST_RESTARTS, MOST_STEPS = 60, 4000  # of ARPACK, and then of the plain Lanczos recurrence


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
    from scipy.sparse.linalg import ArpackNoConvergence, eigsh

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
    try:
        return float(
            eigsh(laplacian, 1, which="LA", v0=start, tol=tolerance, maxiter=MOST_RESTARTS, return_eigenvectors=False)[
                0
            ]
        )
    except ArpackNoConvergence:
        return _lanczos_top(laplacian, start)


def _lanczos_top(matrix: sp.csr_array, start: np.ndarray) -> float:
    """The largest eigenvalue, where others crowd it as they do on a long thin graph.

    Telling their vectors apart takes cubic time there. The value alone needs no vector, and after m steps
    its error is about 1/m² at most, whatever the gap.
    """
    from scipy.linalg import eigvalsh_tridiagonal

    previous, vector = np.zeros_like(start), start / np.linalg.norm(start)
    alphas, betas, top = [], [0.0], -np.inf
    for step in range(MOST_STEPS):
        following = matrix @ vector - betas[-1] * previous
        alphas.append(np.einsum("i,i", vector, following))  # not BLAS, whose sums depend on its threads
        following -= alphas[-1] * vector
        betas.append(np.sqrt(np.einsum("i,i", following, following)))
        if step % 100 == 99 or not betas[-1]:
            before, (top,) = top, eigvalsh_tridiagonal(alphas, betas[1:-1], select="i", select_range=(step, step))
            if top - before < 1e-14 or not betas[-1]:
                break
        previous, vector = vector, following / betas[-1]
    return float(top)


def _has_bipartite_component(adjacency: sp.csr_array) -> bool:
    """Such a component, and no other, has the eigenvalue 2. Its two copies stay apart in the double cover."""
    from scipy.sparse.csgraph import connected_components

    cover = sp.block_array([[None, adjacency], [adjacency, None]], format="csr")
    first, second = np.split(connected_components(cover, connection="strong")[1], 2)
    return bool(((first != second) & (np.diff(adjacency.indptr) > 0)).any())
