"""Graphs for nodes that come without edges."""

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.graph import undirected

BLOCK = 2**22  # distances that are held at a time
LIGHTEST = 1e-30  # an outlier's edges stay above zero in float32


def nearest_neighbours(points: np.ndarray, count: int) -> sp.csr_array:
    """Join each row of `points[nodes, coordinates]` to its `count` nearest (Defferrard et al. 2016).

    w_ij = exp(-d_ij² / σ²), where σ is the mean distance to the last of a node's neighbours. An edge that
    either end chooses is kept.

    >>> nearest_neighbours(np.array([[0.0], [1], [3]]), 1).toarray().round(2)
    array([[0.  , 0.57, 0.  ],
           [0.57, 0.  , 0.11],
           [0.  , 0.11, 0.  ]], dtype=float32)
    """
    nodes = len(points)
    count = min(count, nodes - 1)
    if count == 0:
        return sp.csr_array((nodes, nodes), dtype=np.float32)
    neighbours, squares = _nearest(points.astype(np.float64), count)
    sigma = np.sqrt(squares.max(axis=1)).mean()
    weights = np.exp(-squares / sigma**2) if sigma else np.ones_like(squares)
    choosers = np.repeat(np.arange(nodes), count)
    chosen = sp.csr_array((weights.clip(LIGHTEST).ravel(), (choosers, neighbours.ravel())), shape=(nodes, nodes))
    return sp.csr_array(chosen.maximum(chosen.T), dtype=np.float32).sorted_indices()


def _nearest(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's neighbours and its squared distances to them, both as `[nodes, count]`."""
    nodes = len(points)
    lengths = np.einsum("ij,ij->i", points, points)
    neighbours = np.empty((nodes, count), np.int64)
    squares = np.empty((nodes, count))
    for rows in np.array_split(np.arange(nodes), min(nodes, 1 + nodes**2 // BLOCK)):
        to_all = (lengths[rows, None] + lengths - 2 * points[rows] @ points.T).clip(0)
        to_all[np.arange(len(rows)), rows] = np.inf
        neighbours[rows] = _smallest(to_all, count)
        squares[rows] = np.take_along_axis(to_all, neighbours[rows], axis=1)
    return neighbours, squares


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's `count` smallest values. A tie goes to the earlier column, on every machine."""
    limit = np.partition(values, count - 1, axis=1)[:, count - 1, None]
    is_below = values < limit
    is_tied = values == limit
    places_left = count - is_below.sum(axis=1, keepdims=True)
    is_chosen = is_below | (is_tied & (is_tied.cumsum(axis=1) <= places_left))
    return np.nonzero(is_chosen)[1].reshape(-1, count)


def random_like(adjacency: sp.csr_array) -> sp.csr_array:
    """As many edges between the same nodes, drawn uniformly and always alike. It shows what the true ones are worth."""
    nodes = adjacency.shape[0]
    pairs = np.random.default_rng(0).choice(nodes * (nodes - 1) // 2, sp.triu(adjacency, 1).nnz, replace=False)
    pairs_before = np.arange(nodes) * (np.arange(nodes) - 1) // 2  # pair (i, j) with j < i is number i(i - 1)/2 + j
    sources = np.searchsorted(pairs_before, pairs, side="right") - 1
    return undirected(sources, pairs - pairs_before[sources], nodes)
