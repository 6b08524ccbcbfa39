"""A graph with something taken out of it. It keeps its nodes, their order and their labels."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.graph import Graph


def usual_values(graph: Graph) -> np.ndarray:
    """`[features]`: the median of each. Unlike a mean, it is a value that some node has, and often 0."""
    if isinstance(graph.features, np.ndarray):
        return np.quantile(graph.features, 0.5, axis=0, method="lower")
    medians = np.zeros(graph.features.shape[1], np.float32)
    is_common = (graph.features != 0).sum(axis=0) >= graph.nodes / 2
    medians[is_common] = np.quantile(graph.features[:, is_common].toarray(), 0.5, axis=0, method="lower")
    return medians


def with_values(graph: Graph, nodes: np.ndarray, features: np.ndarray, values: np.ndarray) -> Graph:
    """X_ij = values_j, wherever the masks `nodes[i]` and `features[j]` both hold."""
    if isinstance(graph.features, np.ndarray):
        return replace(graph, features=np.where(np.outer(nodes, features), values, graph.features))
    old = _diagonal(nodes) @ graph.features @ _diagonal(features)
    new = sp.csr_array(nodes[:, None]) @ sp.csr_array((values * features)[None])
    return replace(graph, features=_tidy(graph.features - old + new))


def with_shuffled(graph: Graph, features: np.ndarray, order: np.ndarray) -> Graph:
    """Node i takes the values of node `order[i]`, in the features of this mask."""
    if isinstance(graph.features, np.ndarray):
        return replace(graph, features=np.where(features, graph.features[order], graph.features))
    old = graph.features @ _diagonal(features)
    return replace(graph, features=_tidy(graph.features - old + old[order]))


def without_edges_of(graph: Graph, nodes: np.ndarray) -> Graph:
    """`nodes` is a mask."""
    others = _diagonal(~nodes)
    return replace(graph, adjacency=_tidy(others @ graph.adjacency @ others))


def _diagonal(mask: np.ndarray) -> sp.csr_array:
    """Multiplying by it keeps the rows, or the columns, of the mask."""
    return sp.diags_array(mask.astype(np.float32), format="csr")


def _tidy(matrix: sp.csr_array) -> sp.csr_array:
    """As a Graph holds it."""
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix
