"""The table that the trees read: a row for each node, about itself and its neighbours."""

from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.graph import Graph, divide_rows
from gcn_runner.data.signals import Signals
from gcn_runner.spectral.laplacian import normalized_adjacency
from gcn_runner.spectral.subspace import leading_subspace

Matrix: TypeAlias = np.ndarray | sp.csr_array

SPARE_DIRECTIONS = 8  # which make the last wanted ones more exact


def projection_of(graph: Graph, components: int, hops: int) -> np.ndarray | None:
    """`[features, components]`, the directions in which the features are largest. Few features need none.

    The mean of sparse rows is not sparse, so neighbours are summarised in these directions alone.
    Identity features have no such directions, and take those of the edges.
    """
    if isinstance(graph, Signals):  # they have no neighbours, and their test rows must stay unseen
        return None
    if graph.has_identity_features:
        return _leading_directions(normalized_adjacency(graph.adjacency, 1.0), components) if hops else None
    if graph.features.shape[1] <= components:
        return None
    return _leading_directions(graph.features, components)


def table_of(graph: Graph, projection: np.ndarray | None, hops: int) -> Matrix:
    """[X, X V, d, P Z, min Z, max Z, P² Z], where Z = [X V, d] and P = D⁻¹ A.

    X is the features, V their projection and d the degree. The least and the greatest are over a node's neighbours.
    Without a projection, Z = [X, d]. One hop leaves out P² Z, and none leaves out all from d on.
    """
    blocks: list[Matrix] = []
    if not graph.has_identity_features:  # a column for each node says nothing of any other node
        blocks.append(graph.features)
    if projection is not None:
        blocks.append(graph.features @ projection)
    if hops:
        blocks += _neighbourhoods(graph.adjacency, _dense(blocks[-1]), hops)
    if not blocks:
        return np.zeros((len(graph.labels), 1), np.float32)
    is_wide_and_sparse = sp.issparse(blocks[0]) and (projection is not None or not hops)
    if is_wide_and_sparse:
        return sp.hstack([sp.csr_array(block) for block in blocks], format="csr", dtype=np.float32)
    return np.hstack([_dense(block) for block in blocks], dtype=np.float32)


def _neighbourhoods(adjacency: sp.csr_array, features: np.ndarray, hops: int) -> list[np.ndarray]:
    degrees = adjacency.sum(axis=1, dtype=np.float32)[:, None]
    values = np.hstack([features, degrees])
    averaging = divide_rows(adjacency)
    means = averaging @ values
    blocks = [degrees, means, *_extremes(adjacency, values)]
    if hops > 1:
        blocks.append(averaging @ means)
    return blocks


def _extremes(adjacency: sp.csr_array, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest value among a node's neighbours. A node with none has 0."""
    has_neighbours = np.diff(adjacency.indptr) > 0
    starts = adjacency.indptr[:-1][has_neighbours]
    least = np.zeros_like(values)
    greatest = np.zeros_like(values)
    for column in range(values.shape[1]):  # all at once would take edges × columns of memory
        by_edge = np.ascontiguousarray(values[:, column])[adjacency.indices]
        least[has_neighbours, column] = np.minimum.reduceat(by_edge, starts)
        greatest[has_neighbours, column] = np.maximum.reduceat(by_edge, starts)
    return least, greatest


def _leading_directions(matrix: Matrix, count: int) -> np.ndarray:
    """The first right singular vectors of the matrix, as `[columns, count]`."""
    directions = leading_subspace(matrix, count + SPARE_DIRECTIONS)
    _, _, rotation = np.linalg.svd(matrix @ directions, full_matrices=False)
    return (directions @ rotation[:count].T).astype(np.float32)


def _dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
