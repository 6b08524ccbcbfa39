"""The built-in filters. A model's YAML file names one of these functions and gives its arguments.

S = D^-1/2 A D^-1/2 = I - L has the response 1 - λ. So has Â, which is S for the graph with self-loops.

Most return a `Filter`. Those at the end are functions of λ, as a user's own are, and their YAML files declare the rest.
"""

from math import comb, e
from typing import Annotated, Any, Literal

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from pydantic import Field

from gcn_runner.errors import UserError
from gcn_runner.settings.base import NonNegative, Positive
from gcn_runner.spectral.filter import Filter

__all__ = [
    "appnp",
    "bandpass",
    "bernnet",
    "cheb",
    "chebnet2",
    "chebyshev",
    "first_order",
    "gcn",
    "gpr",
    "grand",
    "heat",
    "jacobi",
    "mlp",
    "neighbors_only",
    "nonparam",
    "ppr",
    "sgc",
    "single_param",
    "spectral",
    "spline",
    "wavelets",
]

CUBIC = 3  # the degree of a spline's pieces


def spectral(response: Literal["free", "spline"] = "free", knots: int = 8, self_loops: float = 0.0) -> Filter:
    """U g_θ(Λ) Uᵀ X W (Kipf and Welling 2017, eq. 3), where g_θ starts as the low-pass (1 - λ/2)³.

    A free response has a value for each distinct eigenvalue. A spline is linear between even knots.
    """

    def low_pass(lam: np.ndarray) -> np.ndarray:
        return (1 - lam / 2) ** 3

    if response == "free":
        return Filter(None, None, self_loops, theta=low_pass)
    if not 2 <= knots <= 1000:
        raise UserError(f"model.knots={knots} should be from 2 to 1000.")
    positions = np.linspace(0, 2, knots)

    def hats(lam: np.ndarray) -> list[np.ndarray]:
        """For each knot, the spline that is 1 there and 0 at the others."""
        return [np.interp(lam, positions, heights) for heights in np.eye(knots)]

    return Filter(hats, None, self_loops, theta=low_pass(positions).tolist())


def cheb(K: int, lambda_max: float | None = None, self_loops: float = 0.0) -> Filter:
    """Σ_{k=0..K} T_k(2L/λmax - I) X W_k (eq. 5)."""
    return Filter(lambda lam: chebvander(lam - 1, K).T, K, self_loops, lambda_max)


def chebyshev(K: int, self_loops: float = 0.0) -> Filter:
    """Σ_{k=0..K} T_k(L - I) X W_k, which is `cheb` with λmax taken as 2 (Defferrard et al. 2016)."""
    return cheb(K, 2.0, self_loops)


def spline(K: int, self_loops: float = 0.0) -> Filter:
    """Σ_{m=0..K} B_m(L) X W_m, for cubic B-splines on even knots from 0 to λmax (Defferrard et al. 2016)."""
    from scipy.interpolate import BSpline

    if K < CUBIC:
        raise UserError(f"K={K} should be at least {CUBIC}: a cubic spline has {CUBIC + 1} terms or more.")
    knots = np.pad(np.linspace(0, 2, K - CUBIC + 2), CUBIC, mode="edge")
    splines = BSpline(knots, np.eye(K + 1), CUBIC)
    return Filter(lambda lam: splines(lam).T, None, self_loops, lambda_max=None)


def nonparam(self_loops: float = 0.0) -> Filter:
    """Σ_m P_m X W_m, where P_m projects on the m-th eigenspace (Defferrard et al. 2016). It is for signals only."""
    return Filter(None, None, self_loops)


def first_order() -> Filter:
    """X W_0 + S X W_1 (eq. 6)."""
    return Filter(lambda lam: [1, 1 - lam], degree=1)


def single_param() -> Filter:
    """(I + S) X W (eq. 7)."""
    return Filter(lambda lam: 2 - lam, degree=1)


def gcn(self_loops: float = 1.0) -> Filter:
    """Â X W (eq. 8)."""
    return Filter(lambda lam: 1 - lam, degree=1, self_loops=self_loops)


def neighbors_only() -> Filter:
    """S X W."""
    return Filter(lambda lam: 1 - lam, degree=1)


def mlp() -> Filter:
    """X W."""
    return Filter(lambda lam: 1, degree=0)


def sgc(K: int, self_loops: float = 1.0) -> Filter:
    """Â^K H (Wu et al. 2019)."""
    return Filter(lambda lam: (1 - lam) ** K, K, self_loops)


def _pagerank(K: int, alpha: float) -> list[float]:
    """The weight of each power of Â after K steps of Z ← (1 - α) Â Z + α H."""
    if not 0 <= alpha <= 1:
        raise UserError(f"model.alpha={alpha} should be from 0 to 1.")
    return [alpha * (1 - alpha) ** k for k in range(K)] + [(1 - alpha) ** K]


def appnp(K: int, alpha: float = 0.1, self_loops: float = 1.0) -> Filter:
    """K steps of personalized PageRank (Gasteiger et al. 2019)."""
    weights = _pagerank(K, alpha)
    return Filter(lambda lam: sum(w * (1 - lam) ** k for k, w in enumerate(weights)), K, self_loops)


def gpr(K: int, alpha: float = 0.1, self_loops: float = 1.0) -> Filter:
    """Σ_k γ_k Â^k H, where the learned γ starts as PageRank's (Chien et al. 2021)."""
    return Filter(lambda lam: [(1 - lam) ** k for k in range(K + 1)], K, self_loops, theta=_pagerank(K, alpha))


def bernnet(K: int) -> Filter:
    """Σ_k θ_k C(K, k) (L/2)^k (I - L/2)^(K - k) H, with θ ≥ 0 (He et al. 2021)."""

    def bernstein(lam: np.ndarray) -> list[np.ndarray]:
        return [float(comb(K, k)) * (lam / 2) ** k * (1 - lam / 2) ** (K - k) for k in range(K + 1)]

    return Filter(bernstein, K, theta=[1.0] * (K + 1), nonnegative=True)


def chebnet2(K: int) -> Filter:
    """2/(K + 1) Σ_j γ_j Σ'_k T_k(x_j) T_k(L - I) H, where Σ' halves its first term (He et al. 2022).

    This is the polynomial whose value at the j-th Chebyshev point x_j is γ_j ≥ 0.
    """
    coefficients = chebvander(chebpts1(K + 1), K) * 2 / (K + 1)  # row j is for the polynomial that is 1 at x_j
    coefficients[:, 0] /= 2
    return Filter(lambda lam: coefficients @ chebvander(lam - 1, K).T, K, theta=[1.0] * (K + 1), nonnegative=True)


def jacobi(K: int, a: float = 1.0, b: float = 1.0, bound: float = 1.0) -> Filter:
    """Σ_k θ_kc γ_1 ⋯ γ_k J_k(S) H_c for each channel c, with γ = bound · tanh(η) (Wang and Zhang 2022).

    J_k follows the recurrence of their code, whose sign before a² - b² is not that of the Jacobi polynomials.
    """
    if min(a, b) < -1 or a + b <= -2 or bound <= 0:
        raise UserError("model.a and model.b should be at least -1, and not both -1. model.bound should be above 0.")

    def polynomials(lam: np.ndarray) -> list[np.ndarray]:
        s = 1 - lam
        terms = [np.ones_like(s), (a - b) / 2 + (a + b + 2) * s / 2]
        for k in range(2, K + 1):
            t = 2 * k + a + b
            from_last = (t - 1) * (t * (t - 2) * s - (a * a - b * b)) * terms[-1]
            from_second_last = 2 * (k + a - 1) * (k + b - 1) * t * terms[-2]
            terms.append((from_last - from_second_last) / (2 * k * (k + a + b) * (t - 2)))
        return terms[: K + 1]

    def products(eta: Any) -> Any:
        """1, γ_1, γ_1 γ_2, ... The first η only holds the place of the 1."""
        gamma = bound * eta.tanh()
        gamma[0] = 1
        return gamma.cumprod(0)

    theta = [1.0] * (K + 1)
    eta = [min(1, 1 / bound)] * (K + 1)
    return Filter(polynomials, K, theta=theta, per_channel=True, gains=products, eta=eta)


def grand(K: int, gain: float = 0.5, self_loops: float = 1.0) -> Filter:
    """gain · the mean of Â^k X over k = 0..K (Feng et al. 2020).

    They drop half the nodes and halve X for testing. Our dropout doubles what it keeps, and the gain undoes that.
    """
    return Filter(lambda lam: gain * sum((1 - lam) ** k for k in range(K + 1)) / (K + 1), K, self_loops)


# These write e ** x for exp(x). It serves NumPy and torch alike, so `learn:` can name any of their arguments.


def heat(lam: Any, t: NonNegative) -> Any:
    """exp(-tL), which is diffusion for a time t."""
    return e ** (-t * lam)


def ppr(lam: Any, alpha: Annotated[Positive, Field(le=1)]) -> Any:
    """α (I - (1 - α) Â)⁻¹, which is personalized PageRank, and the limit of `appnp` as K grows."""
    return alpha / (1 - (1 - alpha) * (1 - lam))


def bandpass(lam: Any, centre: float, width: Positive) -> Any:
    """A Gaussian around the frequency `centre`, whose standard deviation is `width`."""
    return e ** (-(((lam - centre) / width) ** 2) / 2)


def wavelets(lam: Any, scales: Annotated[list[Positive], Field(min_length=1)]) -> Any:
    """A Mexican hat for each scale s, which is 1 at its peak λ = 1/s, and a low-pass for what lies below them all."""
    return [e ** (-max(scales) * lam), *(s * lam * e ** (1 - s * lam) for s in scales)]
