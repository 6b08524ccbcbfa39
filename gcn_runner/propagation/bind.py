"""Chooses how a filter is computed on a graph."""

from pathlib import Path

import scipy.sparse as sp

from gcn_runner.ops.backend import Backend
from gcn_runner.propagation.exact import Exact
from gcn_runner.propagation.interface import Propagator
from gcn_runner.propagation.polynomial import Polynomial
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.laplacian import largest_eigenvalue


def bind(
    filter: Filter,
    adjacency: sp.csr_array,
    backend: Backend,
    exact: bool = False,
    rank: int | None = None,
    cache_dir: Path | None = None,
    lambda_max: float | None = None,
) -> Propagator:
    """A polynomial takes the recurrence, unless `exact` or `rank` asks for the eigenbasis.

    `lambda_max` is the graph's, where that is known already.
    """
    lambda_max = filter.lambda_max or lambda_max or computed_lambda_max(adjacency, filter.self_loops)
    if filter.degree is not None and not exact and rank is None:
        return Polynomial(filter, adjacency, lambda_max, backend)
    from gcn_runner.spectral.decompose import eigenbasis

    basis = eigenbasis(adjacency, filter.self_loops, rank, cache_dir)
    return Exact(filter, basis, lambda_max, backend)


def computed_lambda_max(adjacency: sp.csr_array, self_loops: float) -> float:
    """Rounded, so that the solver's last digits do not vary the results from machine to machine."""
    lambda_max = round(largest_eigenvalue(adjacency, self_loops), 12)
    if lambda_max == 0:  # a graph of nothing but self-loops has L = 0, which any scale suits
        return 2.0
    return lambda_max
