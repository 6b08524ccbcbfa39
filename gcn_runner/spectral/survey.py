"""The facts about a graph's spectrum that `task=spectrum` reports, in plain JSON values."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.spectral import chebyshev
from gcn_runner.spectral.eigenbasis import SAME, Eigenbasis
from gcn_runner.spectral.laplacian import largest_eigenvalue, normalized_adjacency, normalized_laplacian
from gcn_runner.spectral.recurrence import energy_below

BAND_WIDTH = 0.05
BANDS = np.linspace(0, 2, 41)  # their centres, so that the common eigenvalues 0, 1 and 2 are on no border
BORDERS = np.append(BANDS - BAND_WIDTH / 2, 2 + BAND_WIDTH / 2)
HEAT_TIMES = (1, 5, 20)
STEPS = 20
PROBE_VALUES = 1_000_000  # in all the random signals that estimate the eigenvalues


def eigenvalues(adjacency: sp.csr_array, self_loops: float, basis: Eigenbasis | None) -> dict[str, Any]:
    """λmax, and each band's share of the eigenvalues."""
    if basis is None:
        return _estimated_eigenvalues(adjacency, self_loops)
    values = basis.spectrum
    counts, _ = np.histogram(values, BORDERS)
    multiplicity = {}
    for lam in (0, 1, 2):
        multiplicity[str(lam)] = int(np.count_nonzero(np.abs(values - lam) <= SAME))
    return {
        "exact": True,
        "max": float(values[-1]),
        "shares": (counts / len(values)).tolist(),
        "distinct": len(basis.frequencies),
        "multiplicity": multiplicity,
        "values": values.tolist(),
    }


def _estimated_eigenvalues(adjacency: sp.csr_array, self_loops: float) -> dict[str, Any]:
    """On average a signal of random signs has equal energy in each eigenvector, so its energy counts them."""
    nodes = adjacency.shape[0]
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (nodes, max(1, PROBE_VALUES // nodes)))
    shares = np.diff(energy_below(adjacency, self_loops, probes, BORDERS))
    return {"exact": False, "max": largest_eigenvalue(adjacency, self_loops), "shares": shares.tolist()}


def first_order_filters(adjacency: sp.csr_array) -> dict[str, sp.csr_array]:
    """S, I + S and Â, by the names of their models. first_order has θ = (0, 1)."""
    s = normalized_adjacency(adjacency)
    return {
        "first_order": s,
        "single_param": s + sp.eye_array(adjacency.shape[0]),
        "gcn": normalized_adjacency(adjacency, 1),
    }


def growth(adjacency: sp.csr_array) -> dict[str, list[float]]:
    """‖M^k f‖ for k = 0..STEPS, a random unit signal f, and each first-order filter M."""
    norms = {}
    for name, operator in first_order_filters(adjacency).items():
        signal = np.random.default_rng(0).standard_normal(adjacency.shape[0])
        signal /= np.linalg.norm(signal)
        norms[name] = [1.0]
        for _ in range(STEPS):
            signal = operator @ signal
            norms[name].append(float(np.linalg.norm(signal)))
    return norms


def heat_errors(frequencies: np.ndarray) -> dict[str, list[float]]:
    """‖exp(-tL) - p_K(L)‖₂ for K = 0..STEPS, which is the largest error at an eigenvalue."""

    def error(t: float, order: int) -> float:
        coefficients = chebyshev.interpolate(lambda lam: np.exp(-t * lam), order)
        polynomial = chebyshev.evaluate(coefficients, frequencies)[:, 0]
        return float(np.abs(polynomial - np.exp(-t * frequencies)).max())

    errors = {}
    for t in HEAT_TIMES:
        errors[str(t)] = [error(t, order) for order in range(STEPS + 1)]
    return errors


def centred(columns: np.ndarray) -> np.ndarray:
    """Each column less its mean, with 0 in place of NaN."""
    known = np.ma.masked_invalid(columns)
    return (known - known.mean(axis=0)).filled(0)


def label_energy(adjacency: sp.csr_array, columns: np.ndarray, basis: Eigenbasis | None) -> dict[str, Any]:
    """How the centred labels Y spread over the bands, and their mean frequency tr(YᵀLY) / tr(YᵀY).

    `columns` is `[nodes, columns]`, in which NaN adds nothing.
    """
    signal = centred(columns)
    signal /= np.linalg.norm(signal)
    mean_frequency = float(np.vdot(signal, normalized_laplacian(adjacency) @ signal))
    return {"shares": _energy_shares(adjacency, signal, basis).tolist(), "mean_frequency": mean_frequency}


def _energy_shares(adjacency: sp.csr_array, signal: np.ndarray, basis: Eigenbasis | None) -> np.ndarray:
    """Σ ‖uᵀF‖² over each band's eigenvectors u, for a `[nodes, channels]` signal F of norm 1."""
    if basis is None:
        return np.diff(energy_below(adjacency, 0.0, signal, BORDERS))
    energy = (basis.analyse(signal) ** 2).sum(axis=1)
    energy_at_one = max(0.0, 1 - energy.sum())  # in the eigenspace that the basis leaves out
    shares, _ = np.histogram([*basis.values, 1.0], BORDERS, weights=[*energy, energy_at_one])
    return shares
