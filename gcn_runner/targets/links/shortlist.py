"""Finds each node's best new links without a score for all N² pairs in memory."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from gcn_runner.data import pairs

CELLS_AT_ONCE = 2**22  # of the matrix of all pairs


class ScoredPairs(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    logits: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        """Between 0 and 1."""
        return expit(self.logits)

    @property
    def ranks(self) -> np.ndarray:
        """Each pair's place among those of its source, from 1. They have to be in order of their sources."""
        return 1 + np.arange(len(self.sources)) - np.searchsorted(self.sources, self.sources)

    def at(self, places: np.ndarray) -> "ScoredPairs":
        return ScoredPairs(self.sources[places], self.targets[places], self.logits[places])


def shortlist(embeddings: np.ndarray, adjacency: sp.csr_array, length: int) -> np.ndarray:
    """The codes of some non-edges: each node's `length` best by z_u · z_v, and as many by Adamic-Adar."""
    nodes = len(embeddings)
    neighbours = pairs.neighbourhoods(adjacency)
    worths = sp.csr_array(sp.diags_array(pairs.rarities(neighbours)) @ neighbours)
    taken = neighbours + sp.eye_array(nodes, format="csr")
    codes = []
    for block in np.array_split(np.arange(nodes), min(nodes, 1 + nodes**2 // CELLS_AT_ONCE)):
        inner_products = embeddings[block] @ embeddings.T
        inner_products[taken[block].nonzero()] = -np.inf
        closest = np.argpartition(-inner_products, min(length, nodes) - 1, axis=1)[:, :length]
        codes.append(pairs.codes_of(block[:, None], closest, nodes).ravel())

        overlaps = neighbours[block] @ worths
        of_non_edges = sp.coo_array(overlaps - overlaps * taken[block])
        best = _best_of_each_source(ScoredPairs(block[of_non_edges.row], of_non_edges.col, of_non_edges.data), length)
        codes.append(pairs.codes_of(best.sources, best.targets, nodes))
    listed = np.unique(np.concatenate(codes))
    return listed[taken[pairs.ends_of(listed, nodes)] == 0]  # a node may have fewer non-edges than it asked for


def best_of_each_node(codes: np.ndarray, logits: np.ndarray, nodes: int, top: int) -> ScoredPairs:
    """In order of the nodes, and for each its best pair first. A pair may be among the best of both its ends."""
    lower, higher = pairs.ends_of(codes, nodes)
    both_ways = ScoredPairs(np.concatenate([lower, higher]), np.concatenate([higher, lower]), np.tile(logits, 2))
    return _best_of_each_source(both_ways, top)


def _best_of_each_source(scored: ScoredPairs, count: int) -> ScoredPairs:
    ordered = scored.at(np.lexsort((scored.targets, -scored.logits, scored.sources)))
    return ordered.at(ordered.ranks <= count)
