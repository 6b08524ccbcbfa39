"""What Chebyshev polynomials tell about a graph without its eigenvectors."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from gcn_runner.spectral.filter import Response, interpolate
from gcn_runner.spectral.laplacian import rescaled_laplacian

MOMENTS = 200  # these resolve frequencies about π / MOMENTS apart


def _terms(adjacency: sp.csr_array, self_loops: float, order: int, signal: np.ndarray) -> Iterator[np.ndarray]:
    """T_k(L - I) signal, for k = 0..order."""
    operator = rescaled_laplacian(adjacency, self_loops, 2.0)
    before = now = signal
    yield now
    for k in range(order):
        before, now = now, 2 * (operator @ now) - before if k else operator @ now
        yield now


def approximate(
    adjacency: sp.csr_array, self_loops: float, response: Response, order: int, signal: np.ndarray
) -> np.ndarray:
    """p(L) signal, for the polynomial p that meets `response` at order + 1 Chebyshev points of [0, 2]."""
    pairs = zip(interpolate(response, order)[:, 0], _terms(adjacency, self_loops, order, signal), strict=True)
    return sum((coef * term for coef, term in pairs), np.zeros_like(signal))


def energy_below(adjacency: sp.csr_array, self_loops: float, signal: np.ndarray, at: np.ndarray) -> np.ndarray:
    """An estimate of the share of a signal's energy below each frequency in `at`.

    It sums the Chebyshev series of a step function, under Jackson's damping, which stops the ringing.
    """
    moments = np.array([np.vdot(signal, term) for term in _terms(adjacency, self_loops, MOMENTS, signal)])
    k, step = np.arange(1, MOMENTS + 1), np.pi / (MOMENTS + 2)
    damping = ((MOMENTS + 2 - k) * np.cos(k * step) + np.sin(k * step) / np.tan(step)) / (MOMENTS + 2)
    angles = np.arccos(np.clip(at - 1, -1, 1))
    return 1 - (angles + 2 * np.sin(np.outer(angles, k)) @ (damping * moments[1:] / moments[0] / k)) / np.pi
