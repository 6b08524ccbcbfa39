"""Pairs of nodes as single numbers, so that a split can hold them. The *code* of (u, v) is u · nodes + v."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp


def codes_of(sources: np.ndarray, targets: np.ndarray, nodes: int) -> np.ndarray:
    """A pair has no direction, so its lower end comes first.

    >>> codes_of(np.array([0, 7]), np.array([3, 2]), nodes=10)
    array([ 3, 27])
    """
    lower = np.minimum(sources, targets).astype(np.int64)
    return lower * nodes + np.maximum(sources, targets)


def ends_of(codes: np.ndarray, nodes: int) -> tuple[np.ndarray, np.ndarray]:
    return codes // nodes, codes % nodes


def edge_codes(adjacency: sp.csr_array) -> np.ndarray:
    """Sorted, with each edge once. A self-loop is no pair."""
    edges = sp.triu(adjacency, k=1, format="coo")
    return np.sort(codes_of(edges.row, edges.col, adjacency.shape[0]))


def is_among(codes: np.ndarray, sorted_codes: np.ndarray) -> np.ndarray:
    return np.searchsorted(sorted_codes, codes, "right") > np.searchsorted(sorted_codes, codes, "left")


def with_only(adjacency: sp.csr_array, codes: np.ndarray) -> sp.csr_array:
    """The graph with these of its edges, and its self-loops. The codes are sorted."""
    entries = adjacency.tocoo()
    is_listed = is_among(codes_of(entries.row, entries.col, adjacency.shape[0]), codes)
    is_kept = is_listed | (entries.row == entries.col)
    return sp.csr_array((entries.data[is_kept], (entries.row[is_kept], entries.col[is_kept])), adjacency.shape)


def neighbourhoods(adjacency: sp.csr_array) -> sp.csr_array:
    """1 where two different nodes are joined, whatever the weight."""
    above = sp.triu(adjacency != 0, k=1, format="csr")
    return sp.csr_array(above + above.T, dtype=np.float32)


def common_neighbours(neighbours: sp.csr_array, sources: np.ndarray, targets: np.ndarray) -> sp.csr_array:
    """`[pairs, nodes]`: 1 where a node is joined to both ends. `neighbours` is as `neighbourhoods` gives it."""
    return sp.csr_array(neighbours[sources] * neighbours[targets])


def rarities(neighbours: sp.csr_array) -> np.ndarray:
    """1 / ln(degree), which is what a common neighbour counts for Adamic and Adar (2003). It has at least 2 edges."""
    degrees = np.diff(neighbours.indptr)
    return 1 / np.log(np.maximum(degrees, 2))


class NonEdges(NamedTuple):
    """Numbers the ordered pairs of two nodes that no edge joins, in memory that grows with the edges alone.

    The one with the number r has the code r + (how many codes below it are of edges, or of a node with itself).
    So drawing numbers draws non-edges, and none has to be thrown back, however dense the graph.

    Attributes:
        before: For each of those other codes in order, how many non-edges come before it.
    """

    total: int
    before: np.ndarray

    @classmethod
    def of(cls, adjacency: sp.csr_array) -> "NonEdges":
        nodes = adjacency.shape[0]
        entries = (adjacency + sp.eye_array(nodes)).tocoo()
        taken = np.sort(entries.row.astype(np.int64) * nodes + entries.col)
        return cls(nodes**2 - len(taken), taken - np.arange(len(taken)))

    def codes(self, numbers: np.ndarray) -> np.ndarray:
        """
        >>> path = sp.csr_array(np.eye(3, k=1) + np.eye(3, k=-1))
        >>> ends_of(NonEdges.of(path).codes(np.array([0, 1])), nodes=3)
        (array([0, 2]), array([2, 0]))
        """
        return numbers + np.searchsorted(self.before, numbers, "right")
