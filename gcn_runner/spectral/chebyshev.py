"""Chebyshev series on the frequencies [0, 2]: p(λ) = Σ_k c_k T_k(λ - 1), where T_k(cos θ) = cos kθ."""

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from gcn_runner.spectral.response import Response, sample


def _angles(count: int) -> np.ndarray:
    """θ_j = π (j + ½) / count, at which T_count is zero."""
    return np.pi * (np.arange(count) + 0.5) / count


def points(count: int) -> np.ndarray:
    """The Chebyshev points λ_j = 1 + cos θ_j, which crowd towards 0 and 2."""
    return np.cos(_angles(count)) + 1


def analysis(order: int, count: int) -> np.ndarray:
    """The `[order + 1, count]` matrix that maps a response g at n = `count` Chebyshev points to its coefficients.

    c_k = (2/n) Σ_j g(λ_j) cos kθ_j, and c_0 is half of that.
    """
    matrix = np.cos(np.outer(np.arange(order + 1), _angles(count))) * 2 / count
    matrix[0] /= 2
    return matrix


def interpolate(response: Response, order: int) -> np.ndarray:
    """The `[order + 1, terms]` coefficients of the polynomials that equal a response at order + 1 points."""
    return analysis(order, order + 1) @ sample(response, points(order + 1))


def evaluate(coefficients: np.ndarray, lam: np.ndarray) -> np.ndarray:
    """Σ_k c[k, m] T_k(λ - 1), as `[len(lam), terms]`."""
    return chebvander(lam - 1, len(coefficients) - 1) @ coefficients


def jackson_damping(order: int) -> np.ndarray:
    """The factors for c_0..c_order under which a series does not ring at a jump, but slopes across it.

    With n = order + 2, they are ((n - k) cos(kπ/n) + sin(kπ/n) cot(π/n)) / n.
    """
    k = np.arange(order + 1)
    n = order + 2
    step = np.pi / n
    return ((n - k) * np.cos(k * step) + np.sin(k * step) / np.tan(step)) / n
