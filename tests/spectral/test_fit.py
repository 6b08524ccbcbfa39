"""Chebyshev fits of responses, against Bessel functions and dense grids."""

import numpy as np
import pytest
from numpy.polynomial.chebyshev import chebval
from numpy.testing import assert_allclose
from scipy.special import ive

from gcn_runner import UserError
from gcn_runner.spectral.fit import FALLBACK_ORDER, fit

LAM = np.linspace(0, 2, 100_003)


def polynomials(result):
    return chebval(LAM - 1, result.coefficients)


def test_the_series_of_the_heat_kernel_is_of_bessel_functions():
    """exp(-t (1 + x)) = exp(-t) (I_0(t) + 2 Σ_k (-1)^k I_k(t) T_k(x))."""
    k = np.arange(13)
    expected = np.where(k == 0, 1, 2) * (-1.0) ** k * ive(k, 5)
    assert_allclose(fit(lambda lam: np.exp(-5 * lam), 1e-4, order=12).coefficients[:, 0], expected, atol=1e-14)


@pytest.mark.parametrize("seed", range(8))
def test_the_order_is_the_lowest_that_meets_the_tolerance(seed):
    rng = np.random.default_rng(seed)
    t = rng.uniform(0.5, 40)
    size = 10 ** rng.uniform(-3, 3)
    tolerance = 10 ** rng.uniform(-8, -2)

    def response(lam):
        return [size * np.exp(-t * lam), size * np.sin(t * lam / 4) / 2]

    def error(result):
        return np.abs(polynomials(result) - response(LAM)).max() / size

    result = fit(response, tolerance)
    assert error(result) == pytest.approx(result.miss.error, rel=1e-2)
    assert result.miss.error <= tolerance < error(fit(response, tolerance, result.order - 1))
    assert not result.has_jump


@pytest.mark.parametrize(("response", "order"), [(lambda lam: 0, 0), (lambda lam: 3, 0), (lambda lam: lam**3, 3)])
def test_a_polynomial_is_its_own_fit(response, order):
    result = fit(response, 1e-4)
    assert result.order == order
    assert result.miss.error < 1e-12


@pytest.mark.parametrize("cutoff", [0.5, np.sqrt(2)])
def test_a_jump_is_damped_so_that_it_does_not_ring(cutoff):
    result = fit(lambda lam: [lam < cutoff, np.exp(-lam)], 1e-4)
    low_pass, smooth = polynomials(result)
    assert result.has_jump and result.order == FALLBACK_ORDER
    assert low_pass.min() > -1e-9 and low_pass.max() < 1 + 1e-9  # undamped, it would overshoot by 9%
    assert result.miss == pytest.approx((0.5, cutoff), abs=0.02)
    assert_allclose(smooth, np.exp(-LAM), atol=1e-12)


@pytest.mark.parametrize("response", [lambda lam: np.abs(lam - 0.7), np.sqrt, lambda lam: np.tanh(300 * (lam - 1))])
def test_a_corner_or_a_steep_slope_is_no_jump(response):
    result = fit(response, 1e-4)
    assert result.order == FALLBACK_ORDER and not result.has_jump


@pytest.mark.parametrize(
    ("response", "where"),
    [
        (lambda lam: 1 / lam, "0"),
        (lambda lam: np.log(2 - lam), "2"),
        (lambda lam: 1 / (lam**2 - 2), "1.414"),
        (lambda lam: 1 / (lam**2 - 0.5) ** 2, "0.7071"),
    ],
)
@pytest.mark.parametrize("order", [None, 5])
def test_a_pole_is_refused_with_its_frequency(response, where, order):
    with pytest.raises(UserError, match=rf"not finite at λ = {where}\. "):
        fit(response, 1e-4, order)
