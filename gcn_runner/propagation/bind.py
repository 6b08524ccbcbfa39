"""Chooses how a filter is computed on a graph."""

import logging
from pathlib import Path

import scipy.sparse as sp

from gcn_runner.errors import OutOfMemory
from gcn_runner.ops.backend import Backend
from gcn_runner.propagation.exact import Exact
from gcn_runner.propagation.interface import Propagator
from gcn_runner.propagation.polynomial import Polynomial
from gcn_runner.settings.model import Design
from gcn_runner.spectral.eigenbasis import TooLarge
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.laplacian import computed_lambda_max

log = logging.getLogger(__name__)


def bind(
    filter: Filter,
    adjacency: sp.csr_array,
    backend: Backend,
    design: Design,
    cache_dir: Path | None = None,
    lambda_max: float | None = None,
) -> Propagator:
    """A polynomial takes the recurrence and any other filter the eigenbasis, unless the design says otherwise.

    `lambda_max` is the graph's, where that is known already.
    """
    scale = filter.lambda_max or lambda_max or computed_lambda_max(adjacency, filter.self_loops)

    def in_eigenbasis() -> Propagator:
        from gcn_runner.spectral.decompose import eigenbasis  # it takes long to import

        return Exact(filter, eigenbasis(adjacency, filter.self_loops, design.rank, cache_dir), scale, backend)

    def fitted() -> Propagator:
        return Polynomial(filter.fitted(design.tolerance), adjacency, scale, backend)

    if design.method == "exact" or design.rank is not None:
        return in_eigenbasis()
    if design.method == "chebyshev":
        return fitted()
    if filter.degree is not None:
        return Polynomial(filter, adjacency, scale, backend)
    if filter.basis is None:  # a free response, which cannot be fitted
        return in_eigenbasis()
    try:
        return in_eigenbasis()
    except (TooLarge, OutOfMemory):
        log.info("The graph is too large for its eigenbasis, so the filter is fitted, as with model.method=chebyshev.")
    return fitted()
