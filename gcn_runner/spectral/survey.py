"""The facts about a graph's spectrum that `task=spectrum` reports, in plain JSON values."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.polynomial.chebyshev import chebval

from gcn_runner.spectral.chebyshev import energy_below
from gcn_runner.spectral.eigenbasis import SAME, Eigenbasis
from gcn_runner.spectral.filter import interpolate
from gcn_runner.spectral.laplacian import largest_eigenvalue, normalized_adjacency, normalized_laplacian

BANDS = np.linspace(0, 2, 41)  # their centres, so that the common eigenvalues 0, 1 and 2 are on no border
BORDERS = np.append(BANDS - 0.025, 2.025)
HEAT_TIMES = (1, 5, 20)
STEPS = 20


def eigenvalues(adjacency: sp.csr_array, self_loops: float, basis: Eigenbasis | None) -> dict[str, Any]:
    """λmax, and each band's share of the eigenvalues. Without a basis, random signals estimate the shares."""
    if basis is None:
        nodes = adjacency.shape[0]
        probes = np.random.default_rng(0).choice([-1.0, 1.0], (nodes, max(1, 1_000_000 // nodes)))
        shares = np.diff(energy_below(adjacency, self_loops, probes, BORDERS))
        return {"exact": False, "max": largest_eigenvalue(adjacency, self_loops), "shares": shares.tolist()}
    values = basis.spectrum
    return {
        "exact": True,
        "max": float(values[-1]),
        "shares": (np.histogram(values, BORDERS)[0] / len(values)).tolist(),
        "distinct": len(basis.frequencies),
        "multiplicity": {str(at): int((np.abs(values - at) <= SAME).sum()) for at in (0, 1, 2)},
        "values": values.tolist(),
    }


def growth(adjacency: sp.csr_array) -> dict[str, list[float]]:
    """The norm of a random unit signal after 0..STEPS passes of each filter. first_order has θ = (0, 1)."""
    s, nodes = normalized_adjacency(adjacency), adjacency.shape[0]
    operators = {
        "first_order": s,
        "single_param": s + sp.eye_array(nodes),
        "gcn": normalized_adjacency(adjacency, 1),
    }
    norms = {}
    for name, operator in operators.items():
        signal = np.random.default_rng(0).standard_normal(nodes)
        signal /= np.linalg.norm(signal)
        norms[name] = [1.0]
        for _ in range(STEPS):
            signal = operator @ signal
            norms[name].append(float(np.linalg.norm(signal)))
    return norms


def heat_errors(frequencies: np.ndarray) -> dict[str, list[float]]:
    """‖exp(-tL) - p_K(L)‖₂ for K = 0..STEPS, which is the largest error at an eigenvalue."""

    def error(t: float, order: int) -> float:
        coefs = interpolate(lambda lam: np.exp(-t * lam), order)[:, 0]
        return float(np.abs(chebval(frequencies - 1, coefs) - np.exp(-t * frequencies)).max())

    return {str(t): [error(t, order) for order in range(STEPS + 1)] for t in HEAT_TIMES}


def label_energy(adjacency: sp.csr_array, labels: np.ndarray, basis: Eigenbasis | None) -> dict[str, Any]:
    """How the centred one-hot labels spread over the bands. A negative label adds nothing."""
    known = labels >= 0
    signal = (labels[:, None] == np.unique(labels[known])).astype(np.float64)
    signal[known] -= signal[known].mean(axis=0)
    signal /= np.linalg.norm(signal)
    if basis is None:
        shares = np.diff(energy_below(adjacency, 0.0, signal, BORDERS))
    else:
        energy = (basis.analyse(signal) ** 2).sum(axis=1)
        at_one = max(0.0, 1 - energy.sum())  # the eigenspace that the basis leaves out
        shares = np.histogram([*basis.values, 1.0], BORDERS, weights=[*energy, at_one])[0]
    mean = float(np.vdot(signal, normalized_laplacian(adjacency) @ signal))
    return {"shares": shares.tolist(), "mean_frequency": mean}
