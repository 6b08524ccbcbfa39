"""The steps from one response to a filter on a graph, for `task=spectrum` to draw. All are plain JSON values."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components, shortest_path

from gcn_runner.spectral.decompose import all_eigenpairs
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.fit import Fit, fit, fits
from gcn_runner.spectral.laplacian import normalized_laplacian, rescaled_laplacian
from gcn_runner.spectral.recurrence import apply_series
from gcn_runner.spectral.survey import STEPS

CURVE = np.linspace(0, 2, 401)
FEWER_ORDERS = 3  # that are drawn beside the model's own
MOST_ERRORS = 60  # orders in the plot of error against K
EIGENVECTORS = 5  # of the lowest frequencies, which are drawn beside that of the highest
IMPULSE_ORDERS = (1, 2, 4, 8, 16, 32)


def polynomial_of(filter: Filter, tolerance: float) -> Fit:
    """The polynomial that the filter is, or else the one that would stand for it."""
    assert filter.basis is not None
    order = filter.fit_order if filter.degree is None else filter.degree
    return fit(filter.basis, tolerance, order)


def response_and_fits(filter: Filter, tolerance: float) -> dict[str, Any]:
    """The terms b_m(λ), their fits at a few orders, and the largest error for each order."""
    assert filter.basis is not None
    polynomial = polynomial_of(filter, tolerance)
    lower_orders = [order for order in (0, *IMPULSE_ORDERS) if order < polynomial.order]
    drawn_orders = [*lower_orders[-FEWER_ORDERS:], polynomial.order]
    highest_order = max(STEPS, polynomial.order * 3 // 2)
    orders = np.unique(np.linspace(0, highest_order, MOST_ERRORS).round()).astype(int).tolist()
    by_order = fits(filter.basis, tolerance, {*drawn_orders, *orders})
    return {
        "lambda": CURVE.tolist(),
        "terms": filter.sample(CURVE).T.tolist(),
        "fits": {str(order): by_order[order].polynomials(CURVE).tolist() for order in drawn_orders},
        "errors": {str(order): by_order[order].miss.error for order in sorted(by_order)},
        "order": polynomial.order,
        "is_polynomial": filter.degree is not None,
        "damped": polynomial.has_jump,
        "tolerance": tolerance,
    }


def operator_of(filter: Filter, adjacency: sp.csr_array) -> sp.csr_array:
    """2L/λmax - I, for a filter whose λmax is known."""
    assert filter.lambda_max is not None
    return rescaled_laplacian(adjacency, filter.self_loops, filter.lambda_max)


def apply_sum(operator: sp.csr_array, coefficients: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """Σ_m p_m(L) f, which is what a layer does if every W_m is I."""
    return apply_series(operator, coefficients.sum(axis=1, keepdims=True), signal)[0]


def merging(filter: Filter, tolerance: float, adjacency: sp.csr_array, columns: np.ndarray) -> list[float]:
    """How alike the labels look after k = 0..STEPS passes: from 0, for not at all, to 1.

    It is the mean of |cos(g(L)^k y_a, g(L)^k y_b)| over the pairs of `columns[nodes, columns]`, in which NaN is 0.
    """
    operator = operator_of(filter, adjacency)
    coefficients = polynomial_of(filter, tolerance).coefficients
    signals = _unit_columns(np.nan_to_num(columns))
    likeness = [_mean_cosine(signals)]
    for _ in range(STEPS):
        signals = _unit_columns(apply_sum(operator, coefficients, signals))
        likeness.append(_mean_cosine(signals))
    return likeness


def _unit_columns(signals: np.ndarray) -> np.ndarray:
    norms = np.linalg.norm(signals, axis=0)
    return signals / np.where(norms > 0, norms, 1)


def _mean_cosine(unit_columns: np.ndarray) -> float:
    cosines = unit_columns.T @ unit_columns
    pairs = np.triu_indices(len(cosines), 1)
    return float(np.abs(cosines[pairs]).mean())


def largest_component(adjacency: sp.csr_array) -> np.ndarray:
    """Its nodes. No filter crosses between components, so one can be studied alone."""
    _, components = connected_components(adjacency, directed=False)
    return np.flatnonzero(components == np.bincount(components).argmax())


def drawing(adjacency: sp.csr_array) -> dict[str, Any]:
    """A place for each node of a small connected graph, its edges, and some of its eigenvectors."""
    import networkx as nx

    nodes = adjacency.shape[0]
    edges = np.transpose(sp.triu(adjacency, 1).nonzero()).tolist()
    graph = nx.empty_graph(nodes)
    graph.add_edges_from(edges)
    places = nx.kamada_kawai_layout(graph)
    values, vectors = all_eigenpairs(normalized_laplacian(adjacency))
    eigenvectors = []
    for index in sorted({*range(min(EIGENVECTORS, nodes)), nodes - 1}):
        vector = vectors[:, index]
        sign = np.sign(vector[np.abs(vector).argmax()])  # either would do, so make the largest entry positive
        eigenvectors.append({"index": index, "lambda": max(0.0, values[index]), "values": (sign * vector).tolist()})
    return {"places": [places[node].tolist() for node in range(nodes)], "edges": edges, "eigenvectors": eigenvectors}


def impulse(filter: Filter, tolerance: float, adjacency: sp.csr_array) -> dict[str, Any]:
    """A signal that is 1 at one node of a connected graph, filtered at the orders K = 1, 2, 4, ...

    Up to the filter's degree, order K is its fit. Past that it is as many whole passes as K allows.
    """
    assert filter.basis is not None
    source = int(_hops_from(adjacency, 0).argmax())  # on the rim, so that there is far to go
    hops = _hops_from(adjacency, source)
    operator = operator_of(filter, adjacency)
    by_order = fits(filter.basis, tolerance, IMPULSE_ORDERS)
    steps = []
    for order in IMPULSE_ORDERS:
        if filter.degree is not None and filter.degree <= order:
            coefficients = filter.coefficients
            passes = order // max(filter.degree, 1)
        else:
            coefficients = by_order[order].coefficients
            passes = 1
        signal = np.zeros(len(hops))
        signal[source] = 1
        for _ in range(passes):
            signal = apply_sum(operator, coefficients, signal)
        reach = int(hops[signal != 0].max(initial=0))
        steps.append({"K": order, "passes": passes, "reach": reach, "values": signal.tolist()})
        if order >= max(4, hops.max()):
            break
    return {"source": source, "steps": steps}


def _hops_from(adjacency: sp.csr_array, node: int) -> np.ndarray:
    return shortest_path(adjacency, unweighted=True, indices=node)
