"""What the Chebyshev recurrence tells about a signal on a graph, without any eigenvector."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from gcn_runner.spectral.chebyshev import jackson_damping
from gcn_runner.spectral.laplacian import rescaled_laplacian

MOMENTS = 200  # these resolve frequencies about π / MOMENTS apart


def chebyshev_terms(operator: sp.csr_array, order: int, signal: np.ndarray) -> Iterator[np.ndarray]:
    """T_k(M) f for k = 0..order, by T_k(M) f = 2 M T_{k-1}(M) f - T_{k-2}(M) f."""
    yield signal
    if order == 0:
        return
    previous = signal
    current = operator @ signal
    yield current
    for _ in range(2, order + 1):
        following = 2 * (operator @ current) - previous
        previous, current = current, following
        yield current


def apply_series(operator: sp.csr_array, coefficients: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """Σ_k c[k, m] T_k(M) f for each term m, as `[terms, *signal.shape]`."""
    order = len(coefficients) - 1
    filtered = np.zeros((coefficients.shape[1], *signal.shape))
    for k, term in enumerate(chebyshev_terms(operator, order, signal)):
        filtered += np.multiply.outer(coefficients[k], term)
    return filtered


def energy_below(adjacency: sp.csr_array, self_loops: float, signal: np.ndarray, lam: np.ndarray) -> np.ndarray:
    """An estimate of the share of a signal's energy below each frequency in `lam`.

    It is 1 - (θ + 2 Σ_{k≥1} d_k μ_k sin(kθ) / k) / π, the Chebyshev series of a step at λ = 1 + cos θ.
    The moments are μ_k = fᵀ T_k(L - I) f / fᵀf, and d is Jackson's damping.
    """
    operator = rescaled_laplacian(adjacency, self_loops, 2.0)
    moments = np.array([np.vdot(signal, term) for term in chebyshev_terms(operator, MOMENTS, signal)])
    damped = jackson_damping(MOMENTS) * moments / moments[0]
    k = np.arange(1, MOMENTS + 1)
    angles = np.arccos(np.clip(lam - 1, -1, 1))
    series = np.sin(np.outer(angles, k)) @ (damped[1:] / k)
    return 1 - (angles + 2 * series) / np.pi
