"""Fits any response by its Chebyshev series, so that it runs with no eigenvectors (Hammond et al. 2011)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from gcn_runner.errors import UserError
from gcn_runner.spectral import chebyshev
from gcn_runner.spectral.response import Response, sample

HIGHEST_ORDER = 200  # that is tried for a tolerance
FALLBACK_ORDER = 50  # for a response that none of those fits

SERIES_POINTS = chebyshev.points(2048)  # where a response is read for its coefficients: twice the largest K
# Where a fit is checked: evenly, and more closely near 0 and 2, where a polynomial changes fastest.
CHECK_POINTS = np.union1d(np.linspace(0, 2, 4001), chebyshev.points(1000))

HALVINGS = 40  # these narrow the gap between two check points to the last digits of a float
SMALLEST_JUMP = 1e-4  # as a share of the response's size
UNBOUNDED = 1e3  # a peak that is this many times higher than at any check point is a pole


class Miss(NamedTuple):
    """A polynomial's largest error on [0, 2], as a share of the response's largest size, and its frequency."""

    error: float
    lam: float


@dataclass(frozen=True, eq=False)
class Fit:
    """p_m(λ) = Σ_k d[k, m] c[k, m] T_k(λ - 1), where c is the Chebyshev series of the term b_m.

    Attributes:
        coefficients: d ⊙ c, as `[order + 1, terms]`.
        damping: d, which is Jackson's for a term with a jump and 1 for any other.
        miss: How far the p_m are from the b_m.
        has_jump: Whether any term has one.
    """

    coefficients: np.ndarray
    damping: np.ndarray
    miss: Miss
    has_jump: bool

    @property
    def order(self) -> int:
        return len(self.coefficients) - 1

    def polynomials(self, lam: np.ndarray) -> np.ndarray:
        """The p_m as a response."""
        return chebyshev.evaluate(self.coefficients, lam).T


def series_matrix(order: int) -> np.ndarray:
    """The matrix that maps a response at `SERIES_POINTS` to the first order + 1 coefficients of its series."""
    return chebyshev.analysis(order, len(SERIES_POINTS))


def series(response: Response, order: int) -> np.ndarray:
    """c, as `[order + 1, terms]`. The series of a lower order is its first rows."""
    return series_matrix(order) @ sample(response, SERIES_POINTS)


def fit(response: Response, tolerance: float, order: int | None = None) -> Fit:
    """The fit of this `order` or, without one, of the lowest that meets the tolerance.

    >>> heat = fit(lambda lam: np.exp(-2 * lam), tolerance=1e-4)
    >>> heat.order, f"{heat.miss.error:.1e}"
    (6, '6.9e-05')
    """
    if order is None:
        order = lowest_order(response, tolerance)
    if order is None:
        order = FALLBACK_ORDER
    return fits(response, tolerance, [order])[order]


def fits(response: Response, tolerance: float, orders: Iterable[int]) -> dict[int, Fit]:
    """The fit of each order. Only a response that never meets the tolerance is searched for poles and jumps."""
    if lowest_order(response, tolerance) is None:
        _require_bounded(response)
        jumps = _jumps(response)
    else:
        jumps = np.zeros(sample(response, CHECK_POINTS).shape[1], bool)
    return {order: _fit_at(response, order, jumps) for order in orders}


def _fit_at(response: Response, order: int, jumps: np.ndarray) -> Fit:
    damping = np.where(jumps, chebyshev.jackson_damping(order)[:, None], 1.0)
    coefficients = damping * series(response, order)
    return Fit(coefficients, damping, miss_of(response, coefficients), bool(jumps.any()))


def miss_of(response: Response, coefficients: np.ndarray) -> Miss:
    """max |p_m(λ) - b_m(λ)| / max |b_m(λ)|, each over all terms and frequencies."""
    truth = sample(response, CHECK_POINTS)
    errors = np.abs(chebyshev.evaluate(coefficients, CHECK_POINTS) - truth).max(axis=1)
    worst = errors.argmax()
    return Miss(float(errors[worst] / _size(truth)), float(CHECK_POINTS[worst]))


def lowest_order(response: Response, tolerance: float) -> int | None:
    """None if no order up to `HIGHEST_ORDER` meets the tolerance.

    Each is tried in turn, since the error need not fall at every step.
    """
    truth = sample(response, CHECK_POINTS)
    allowed = tolerance * _size(truth)
    polynomials = chebvander(CHECK_POINTS - 1, HIGHEST_ORDER)
    remainder = truth.copy()
    for order, coefficients in enumerate(series(response, HIGHEST_ORDER)):
        remainder -= np.outer(polynomials[:, order], coefficients)
        if np.abs(remainder).max() <= allowed:
            return order
    return None


def _size(values: np.ndarray) -> float:
    """A response that is zero everywhere counts as 1, so that errors can be shares of it."""
    return float(np.abs(values).max()) or 1.0


def _jumps(response: Response) -> np.ndarray:
    """For each term, whether it has a jump.

    Each gap between check points is halved again and again, keeping the half in which the response changes more.
    Across a slope the change vanishes with the gap, and across a jump it stays.
    """
    left = CHECK_POINTS[:-1].copy()
    right = CHECK_POINTS[1:].copy()
    values = sample(response, CHECK_POINTS)
    left_values = values[:-1].copy()
    right_values = values[1:].copy()
    for _ in range(HALVINGS):
        middle = (left + right) / 2
        middle_values = sample(response, middle)
        left_change = np.abs(middle_values - left_values).max(axis=1)
        right_change = np.abs(right_values - middle_values).max(axis=1)
        in_left = left_change >= right_change
        right[in_left] = middle[in_left]
        right_values[in_left] = middle_values[in_left]
        left[~in_left] = middle[~in_left]
        left_values[~in_left] = middle_values[~in_left]
    return np.abs(right_values - left_values).max(axis=0) > SMALLEST_JUMP * _size(values)


def _require_bounded(response: Response) -> None:
    """A pole can hide between two check points, so close in on the highest peak."""
    lam = CHECK_POINTS
    heights = np.abs(sample(response, lam)).max(axis=1)
    limit = UNBOUNDED * heights.max()
    for _ in range(HALVINGS):
        peak = int(heights.argmax())
        if heights[peak] > limit:
            raise UserError(f"The filter is not finite at λ = {lam[peak]:.4g}. It has to be, on [0, 2].")
        around_peak = lam[max(peak - 1, 0) : peak + 2]
        lam = np.linspace(around_peak[0], around_peak[-1], 9)
        heights = np.abs(sample(response, lam)).max(axis=1)
