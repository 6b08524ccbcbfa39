"""A filter is its frequency response."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gcn_runner.errors import UserError
from gcn_runner.spectral import chebyshev
from gcn_runner.spectral.fit import Fit, fit
from gcn_runner.spectral.learned import LearnedResponse
from gcn_runner.spectral.response import Response, sample

ROUNDING = 1e-12  # a Chebyshev coefficient this far below the largest is a zero
NEGLIGIBLE = 1e-8  # a difference this far below the response's size does not tell two polynomials apart


@dataclass(frozen=True, eq=False)
class Filter:
    """The functions b_m in Σ_m b_m(L) Z_m, where L is the normalized Laplacian of A + self_loops · I.

    Attributes:
        basis: Maps an array of λ to b(λ), or to a list of b_m(λ). None stands for one term per eigenspace.
        degree: The highest power of λ, which is the reach in hops. None if it is no polynomial.
        self_loops: The weight added to each node's edge to itself.
        lambda_max: The basis is read at 2λ / lambda_max. None computes it from the graph.
        theta: Without it, a layer learns a matrix for each term. With it, a layer learns a scalar for
            each term, starting here. For one term per eigenspace, it is a function of λ.
        nonnegative: Whether the scalars pass through ReLU.
        per_channel: Whether each channel learns scalars of its own.
        gains: Maps a tensor of learned scalars, which start as `eta`, to a factor for each term.
        learned: The basis as a function of its learned arguments too. Then `basis` is where it starts.
        fit_order: The order at which to fit a filter that has no degree. None leaves it to the tolerance.
        fit: How this polynomial came about, if it stands for a filter that has no degree.

    >>> Filter(lambda lam: 1 - lam, degree=1).coefficients  # 1 - λ = -T_1(λ - 1)
    array([[ 0.],
           [-1.]])
    """

    basis: Response | None
    degree: int | None
    self_loops: float = 0.0
    lambda_max: float | None = 2.0
    theta: Sequence[float] | Response | None = None
    nonnegative: bool = False
    per_channel: bool = False
    gains: Callable[[Any], Any] | None = None
    eta: Sequence[float] = ()
    learned: LearnedResponse | None = None
    fit_order: int | None = None
    fit: Fit | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.self_loops < np.inf:
            raise UserError(f"model.self_loops={self.self_loops} should be a finite weight of 0 or more.")
        if self.lambda_max is not None and not 0 < self.lambda_max < np.inf:
            raise UserError(f"model.lambda_max={self.lambda_max} should be above 0, or null to compute it.")
        if isinstance(self.theta, Sequence) and len(self.theta) != self.terms:
            raise UserError(f"model.theta has {len(self.theta)} values for a filter of {self.terms} terms.")
        if self.per_channel and self.theta is None:
            raise UserError("model.per_channel needs model.theta, the scalars that each channel starts with.")
        if bool(self.gains) != bool(self.eta):
            raise UserError("model.gains and model.eta go together: a function, and where its argument starts.")

    @property
    def has_scalars(self) -> bool:
        return self.theta is not None or self.gains is not None

    @property
    def matrices(self) -> int:
        """How many a layer learns."""
        return 1 if self.has_scalars else self.terms

    @cached_property
    def terms(self) -> int:
        any_frequencies = np.array([0.5, 1.5])
        return self.sample(any_frequencies).shape[1]

    def sample(self, lam: np.ndarray) -> np.ndarray:
        """b_m(λ), as `[len(lam), terms]`."""
        assert self.basis is not None
        return sample(self.basis, lam)

    def start(self, lam: np.ndarray) -> np.ndarray | None:
        """The first values of the learned scalars, on a graph whose distinct eigenvalues are `lam`."""
        if self.theta is None:
            return None
        if callable(self.theta):
            return np.array(self.theta(lam), np.float64)
        return np.array(self.theta, np.float64)

    def fitted(self, tolerance: float) -> "Filter":
        """The polynomial filter that stands in for this one."""
        if self.basis is None:
            raise UserError(
                "A free response has a value for each eigenvalue, so no polynomial fits it.\n"
                "Set model.response=spline, or model.method=auto."
            )
        polynomial = fit(self.basis, tolerance, self.fit_order)
        return replace(self, basis=polynomial.polynomials, degree=polynomial.order, fit=polynomial)

    @cached_property
    def coefficients(self) -> np.ndarray:
        """c, as `[degree + 1, terms]`, such that b_m(λ) = Σ_k c[k, m] T_k(λ - 1)."""
        assert self.basis is not None and self.degree is not None
        coefficients = chebyshev.interpolate(self.basis, self.degree)
        self._require_match(coefficients)
        sizes = np.abs(coefficients)
        return np.where(sizes > ROUNDING * sizes.max(axis=0), coefficients, 0.0)

    def _require_match(self, coefficients: np.ndarray) -> None:
        """Any function equals its interpolant at the Chebyshev points. Only a polynomial does so between them."""
        lam = np.linspace(0, 2, 4 * len(coefficients) + 5)
        truth = self.sample(lam)
        error = np.abs(chebyshev.evaluate(coefficients, lam) - truth).max()
        if error > NEGLIGIBLE * np.abs(truth).max():
            raise UserError(
                f"The filter is not a polynomial of degree {self.degree}: the closest is off by {error:.2g}.\n"
                "Declare its true degree, degree: auto to fit it, or degree: null to apply it in the eigenbasis."
            )

    @property
    def true_degree(self) -> int:
        """The degree at which the coefficients end. Ones that only fade into rounding do not end."""
        sizes = np.abs(self.coefficients).max(axis=1)
        last = int(np.flatnonzero(sizes).max(initial=0))
        if sizes[last] < NEGLIGIBLE * sizes.max():
            return len(sizes) - 1
        return last
