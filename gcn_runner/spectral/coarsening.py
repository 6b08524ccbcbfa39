"""Graclus coarsening (Dhillon et al. 2007), and the binary tree that pooling follows (Defferrard et al. 2016)."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gcn_runner.files import Arrays

MISSING = -1  # stands for a child that a node of the tree lacks
UNMATCHED = -1


@dataclass(frozen=True, eq=False)
class Coarsening:
    """A graph at level 0, and ever coarser ones above it.

    Node i of level l is merged into node `parents[l][i]` of level l + 1, alone or with one neighbour.

    >>> path = sp.csr_array(np.eye(3, k=1) + np.eye(3, k=-1))
    >>> Coarsening(path, (np.array([0, 0, 1]),)).descendants(0, 1)
    array([[ 0,  1],
           [ 2, -1]])
    """

    adjacency: sp.csr_array
    parents: tuple[np.ndarray, ...]

    def graph(self, level: int) -> sp.csr_array:
        """A coarse edge weighs the sum of the fine ones. Those within a merged pair are left out."""
        if level == 0:
            return self.adjacency
        adjacency = self.adjacency
        for parents in self.parents[:level]:
            adjacency = _merged(adjacency, parents)
        return _without_loops(adjacency)

    def descendants(self, fine: int, coarse: int) -> np.ndarray:
        """`[nodes of the coarse level, 2^(coarse - fine)]`: the nodes of the fine level under each, or `MISSING`.

        Read row by row, this is the tree order. The first in a row is never missing.
        """
        table = _children(self.parents[coarse - 1])
        for parents in reversed(self.parents[fine : coarse - 1]):
            children = _children(parents)[table]
            children[table == MISSING] = MISSING
            table = children.reshape(len(table), -1)
        return table

    def to_arrays(self) -> Arrays:
        return {f"parents.{level}": parents for level, parents in enumerate(self.parents)}

    @classmethod
    def from_arrays(cls, adjacency: sp.csr_array, arrays: Arrays) -> "Coarsening":
        levels = sum(name.startswith("parents.") for name in arrays)
        return cls(adjacency, tuple(arrays[f"parents.{level}"] for level in range(levels)))


def graclus(adjacency: sp.csr_array, levels: int, seed: int) -> Coarsening:
    """Match the nodes in pairs, `levels` times over. They are visited at random first, and then by rising degree."""
    graph = _without_loops(adjacency)
    order = np.random.default_rng(seed).permutation(graph.shape[0])
    parents = []
    for _ in range(levels):
        parents.append(_match(graph, order))
        graph = _merged(graph, parents[-1])  # its loops count in the degrees, which holds large clusters back
        order = np.argsort(graph.sum(axis=1), kind="stable")
    return Coarsening(adjacency, tuple(parents))


def _match(adjacency: sp.csr_array, order: np.ndarray) -> np.ndarray:
    """Each node's parent. Node i joins the unmatched neighbour j with the largest w_ij (1/d_i + 1/d_j), if any."""
    degrees = adjacency.sum(axis=1)
    parents = np.full(len(order), UNMATCHED)
    clusters = 0
    for node in order:
        if parents[node] != UNMATCHED:
            continue
        parents[node] = clusters
        row = slice(adjacency.indptr[node], adjacency.indptr[node + 1])
        is_free = parents[adjacency.indices[row]] == UNMATCHED
        if is_free.any():
            neighbours = adjacency.indices[row][is_free]
            cuts = adjacency.data[row][is_free] * (1 / degrees[node] + 1 / degrees[neighbours])
            parents[neighbours[cuts.argmax()]] = clusters
        clusters += 1
    return parents


def _merged(adjacency: sp.csr_array, parents: np.ndarray) -> sp.csr_array:
    """Pᵀ A P, where P[i, parents[i]] = 1."""
    nodes = len(parents)
    membership = sp.csr_array((np.ones(nodes), (np.arange(nodes), parents)))
    return sp.csr_array(membership.T @ adjacency @ membership).sorted_indices()


def _without_loops(adjacency: sp.csr_array) -> sp.csr_array:
    return sp.csr_array(sp.triu(adjacency, 1) + sp.tril(adjacency, -1), dtype=np.float64)


def _children(parents: np.ndarray) -> np.ndarray:
    """`[parents, 2]`, where the second of a node that was not matched is `MISSING`."""
    _, firsts = np.unique(parents, return_index=True)
    seconds = np.setdiff1d(np.arange(len(parents)), firsts)
    children = np.full((len(firsts), 2), MISSING)
    children[:, 0] = firsts
    children[parents[seconds], 1] = seconds
    return children
