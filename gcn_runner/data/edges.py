"""From a list of edges, as people have them, to a symmetric adjacency matrix."""

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.limits import LARGEST_VALUE, SMALLER, require_within
from gcn_runner.data.wording import Caution, Place, counted
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

BYTES_PER_EDGE = 90
MOSTLY_ISOLATED = 0.75  # a larger share of isolated nodes is a sign of a misread file
WEIGHT_RULE = f"A weight must be a number from 0 to {LARGEST_VALUE:g}."


def bad_weights(weights: np.ndarray) -> np.ndarray:
    return ~((weights >= 0) & (weights <= LARGEST_VALUE))


def checked_ends(ends: np.ndarray, nodes: int, place: Place) -> np.ndarray:
    """`[2, edges]` node numbers as integers. Floats pass if they are whole, as `np.loadtxt` leaves them."""
    bad = ~((ends >= 0) & (ends < nodes))
    if ends.dtype.kind == "f":
        bad |= ends != np.floor(ends)
    if bad.any():
        edge = int(bad.any(axis=0).argmax())
        raise UserError(
            f"{place(edge)}: there is no node {ends[bad[:, edge].argmax(), edge]}.\n"
            f"The {nodes:,} nodes must be numbered 0 to {nodes - 1}."
        )
    return ends.astype(np.int32)


def symmetrized(
    ends: np.ndarray,
    weights: np.ndarray | None,
    nodes: int,
    place: Place,
    notes: list[str],
    dtype: type[np.floating] = np.float32,
) -> sp.csr_array:
    """Join each listed pair once, with the largest weight that it has in either direction.

    The largest, unlike the sum, gives one graph whether a file lists each edge one way or both ways.

    >>> ends, weights = np.array([[0, 1, 0], [1, 0, 1]]), np.array([2, 5, 3])
    >>> symmetrized(ends, weights, 2, str, []).toarray().tolist()
    [[0.0, 5.0], [5.0, 0.0]]
    """
    require_within(nodes, "nodes", "The graph")
    require_within(ends.shape[1], "edges", "The graph")
    require_memory(BYTES_PER_EDGE * ends.shape[1], f"A graph of {ends.shape[1]:,} edges", SMALLER)
    ends = checked_ends(ends, nodes, place)
    if weights is not None:
        ends, weights = _positive(ends, weights.astype(np.float64), dtype, place, notes)

    # Sorted by this key, the listings of a pair lie side by side. Its bits: low end, high end, direction.
    keys = np.minimum(*ends).astype(np.int64) << 32 | np.maximum(*ends) << 1 | (ends[0] > ends[1])
    if weights is None:
        keys.sort()
    else:
        order = keys.argsort()
        keys, weights = keys[order], weights[order]
    directed = int(np.count_nonzero(np.diff(keys, prepend=-1)))
    keys >>= 1
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    pairs = keys[firsts]
    low, high = (pairs >> 31).astype(np.int32), (pairs & (2**31 - 1)).astype(np.int32)
    values = np.ones(len(firsts), dtype) if weights is None else _largest(weights, firsts, notes).astype(dtype)

    upper = sp.csr_array((values, (low, high)), shape=(nodes, nodes))
    adjacency = sp.csr_array(upper.maximum(upper.T))
    adjacency.sort_indices()
    notes += _report(adjacency, len(keys), directed, len(firsts))
    return adjacency


def _positive(
    ends: np.ndarray, weights: np.ndarray, dtype: type[np.floating], place: Place, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    if (bad := bad_weights(weights)).any():
        edge = int(bad.argmax())
        raise UserError(f"{place(edge)}: the weight is {weights[edge]:g}.\n{WEIGHT_RULE}")
    kept = weights >= np.finfo(dtype).tiny
    if kept.all():
        return ends, weights
    notes.append(f"Left out {counted(int((~kept).sum()), 'edge')} of weight 0.")
    return ends[:, kept], weights[kept]


def _largest(weights: np.ndarray, firsts: np.ndarray, notes: list[str]) -> np.ndarray:
    largest = np.maximum.reduceat(weights, firsts)
    if differing := int((largest != np.minimum.reduceat(weights, firsts)).sum()):
        notes.append(f"Kept the largest weight for {counted(differing, 'pair')} listed with several weights.")
    return largest


def _report(adjacency: sp.csr_array, listed: int, directed: int, pairs: int) -> list[str]:
    if not pairs:
        return ["The graph has no edges, so each node is classified by its own features."]
    looped = adjacency.diagonal() != 0
    loops, both_ways = int(looped.sum()), directed - pairs
    isolated = int((np.diff(adjacency.indptr) == looped).sum())
    counts = [
        (listed - directed, "repeat", "merged"),
        (both_ways, "pair", "listed both ways and merged"),
        (pairs - loops - both_ways, "one-way edge", "symmetrized"),
        (loops, "self-loop", "kept"),
        (isolated, "isolated node", "kept"),
    ]
    details = ", ".join(f"{counted(count, noun)} {fate}" for count, noun, fate in counts if count)
    report = f"{counted(listed, 'listed edge')} became {counted(pairs - loops, 'undirected edge')}: {details}."
    if isolated > max(10, MOSTLY_ISOLATED * len(looped)):
        doubt = f"{isolated:,} of the {len(looped):,} nodes have no neighbour. Check that the edges were read as meant."
        return [report, Caution(doubt)]
    return [report]
