"""The Laplacians of a symmetric adjacency matrix, in float64."""

import numpy as np
import scipy.sparse as sp

BYTES_PER_ENTRY = 40  # of an adjacency matrix, while it is normalized
DENSE_NODES = 200  # up to here, finding every eigenvalue is the quickest way to λmax
PRECISE_NODES = 100_000  # past this the top of the spectrum is crowded, and each further digit costs many products
ARPACK_RESTARTS = 60
LANCZOS_STEPS = 4000
LANCZOS_CHECKS_EVERY = 100
LANCZOS_SETTLED = 1e-14  # λmax is found once it grows by less than this between two checks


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
    row_scales = np.repeat(scale, np.diff(s.indptr))
    column_scales = scale[s.indices]
    s.data *= row_scales * column_scales
    return s


def normalized_laplacian(adjacency: sp.csr_array, self_loops: float = 0.0) -> sp.csr_array:
    """L = I - S, whose eigenvalues lie in [0, 2]."""
    return sp.eye_array(adjacency.shape[0], format="csr") - normalized_adjacency(adjacency, self_loops)


def rescaled_laplacian(adjacency: sp.csr_array, self_loops: float, lambda_max: float) -> sp.csr_array:
    """2L/λmax - I, whose eigenvalues lie in [-1, 1], where the Chebyshev polynomials are bounded."""
    operator = normalized_adjacency(adjacency, self_loops)
    operator.data *= -2 / lambda_max
    if lambda_max == 2:  # then it is -S, and needs no diagonal
        return operator
    return operator + (2 / lambda_max - 1) * sp.eye_array(operator.shape[0], format="csr")


def largest_eigenvalue(adjacency: sp.csr_array, self_loops: float = 0.0) -> float:
    """λmax of the normalized Laplacian."""
    if not self_loops and _has_bipartite_component(adjacency):
        return 2.0
    laplacian = normalized_laplacian(adjacency, self_loops)
    if adjacency.shape[0] <= DENSE_NODES:
        return float(np.linalg.eigvalsh(laplacian.toarray())[-1])
    off_diagonal = laplacian - sp.diags_array(laplacian.diagonal())
    if off_diagonal.count_nonzero() == 0:
        return float(laplacian.diagonal().max())
    return _sparse_top(laplacian)


def computed_lambda_max(adjacency: sp.csr_array, self_loops: float) -> float:
    """Rounded, so that the solver's last digits do not vary the results from machine to machine."""
    lambda_max = round(largest_eigenvalue(adjacency, self_loops), 12)
    if lambda_max == 0:  # a graph of nothing but self-loops has L = 0, which any scale suits
        return 2.0
    return lambda_max


def _sparse_top(laplacian: sp.csr_array) -> float:
    """The largest eigenvalue by ARPACK or, where that does not converge, by plain Lanczos."""
    from scipy.sparse.linalg import ArpackNoConvergence, eigsh

    nodes = laplacian.shape[0]
    tolerance = 1e-8 if nodes <= PRECISE_NODES else 1e-3
    start = np.random.default_rng(0).standard_normal(nodes)
    try:
        (top,) = eigsh(
            laplacian, 1, which="LA", v0=start, tol=tolerance, maxiter=ARPACK_RESTARTS, return_eigenvectors=False
        )
    except ArpackNoConvergence:
        return _lanczos_top(laplacian, start)
    return float(top)


def _lanczos_top(matrix: sp.csr_array, start: np.ndarray) -> float:
    """The largest eigenvalue, where others crowd it as they do on a long thin graph.

    Telling their vectors apart takes cubic time there. The value alone needs no vector, and after m steps
    its error is about 1/m² at most, whatever the gap. The steps are β_{j+1} v_{j+1} = M v_j - α_j v_j - β_j v_{j-1},
    and the estimate is the largest eigenvalue of the tridiagonal matrix of the α and β.
    """
    from scipy.linalg import eigvalsh_tridiagonal

    previous = np.zeros_like(start)
    vector = start / np.linalg.norm(start)
    alphas = []
    betas = [0.0]
    top = -np.inf
    for step in range(LANCZOS_STEPS):
        following = matrix @ vector - betas[-1] * previous
        alphas.append(_dot(vector, following))
        following -= alphas[-1] * vector
        betas.append(np.sqrt(_dot(following, following)))
        exhausted = betas[-1] == 0
        if exhausted or (step + 1) % LANCZOS_CHECKS_EVERY == 0:
            last_top = top
            (top,) = eigvalsh_tridiagonal(alphas, betas[1:-1], select="i", select_range=(step, step))
            if exhausted or top - last_top < LANCZOS_SETTLED:
                break
        previous = vector
        vector = following / betas[-1]
    return float(top)


def _dot(x: np.ndarray, y: np.ndarray) -> float:
    """Not by BLAS, whose sums depend on its threads."""
    return np.einsum("i,i", x, y)


def _has_bipartite_component(adjacency: sp.csr_array) -> bool:
    """Such a component, and no other, has the eigenvalue 2.

    The double cover has two copies of each node, and its edges cross between them. A node's copies are
    connected there if and only if it reaches an odd cycle.
    """
    from scipy.sparse.csgraph import connected_components

    cover = sp.block_array([[None, adjacency], [adjacency, None]], format="csr")
    _, components = connected_components(cover, connection="strong")
    first_copies, second_copies = np.split(components, 2)
    has_edges = np.diff(adjacency.indptr) > 0
    return bool((has_edges & (first_copies != second_copies)).any())
