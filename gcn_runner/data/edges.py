"""From a list of edges, as people have them, to a symmetric adjacency matrix."""

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.limits import LARGEST_VALUE, SMALLER, require_within
from gcn_runner.data.wording import Caution, Place, counted
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

BYTES_PER_EDGE = 90
NODE_BITS = 31
# Isolated nodes are a sign of a misread file, if they are more than this number and this share.
FEW_ISOLATED = 10
MOSTLY_ISOLATED = 0.75
WEIGHT_RULE = f"A weight must be a number from 0 to {LARGEST_VALUE:g}."


def bad_weights(weights: np.ndarray) -> np.ndarray:
    return ~((weights >= 0) & (weights <= LARGEST_VALUE))  # NaN fails both


def checked_ends(ends: np.ndarray, nodes: int, place: Place) -> np.ndarray:
    """`[2, edges]` node numbers as integers. Floats pass if they are whole, as `np.loadtxt` leaves them."""
    bad = ~((ends >= 0) & (ends < nodes))
    if ends.dtype.kind == "f":
        bad |= ends != np.floor(ends)
    if bad.any():
        edge = int(bad.any(axis=0).argmax())
        end = bad[:, edge].argmax()
        raise UserError(
            f"{place(edge)}: there is no node {ends[end, edge]}.\n"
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
    """A_ij = A_ji = the largest weight that the pair is listed with, from `[2, edges]` ends and `[edges]` weights.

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

    keys, weights = _sorted_keys(ends, weights)
    directed = len(_run_starts(keys))
    keys >>= 1  # forgets the direction
    starts = _run_starts(keys)
    pairs = keys[starts]
    low = (pairs >> NODE_BITS).astype(np.int32)
    high = (pairs & (2**NODE_BITS - 1)).astype(np.int32)
    values = np.ones(len(pairs), dtype) if weights is None else _largest(weights, starts, notes).astype(dtype)

    upper = sp.csr_array((values, (low, high)), shape=(nodes, nodes))
    adjacency = sp.csr_array(upper.maximum(upper.T))
    adjacency.sort_indices()
    notes += _report(adjacency, listed=len(keys), directed=directed, pairs=len(pairs))
    return adjacency


def _positive(
    ends: np.ndarray, weights: np.ndarray, dtype: type[np.floating], place: Place, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    bad = bad_weights(weights)
    if bad.any():
        edge = int(bad.argmax())
        raise UserError(f"{place(edge)}: the weight is {weights[edge]:g}.\n{WEIGHT_RULE}")
    kept = weights >= np.finfo(dtype).tiny
    if kept.all():
        return ends, weights
    notes.append(f"Left out {counted(int((~kept).sum()), 'edge')} of weight 0.")
    return ends[:, kept], weights[kept]


def _sorted_keys(ends: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    """A key for each edge, whose bits are its low end, its high end and its direction; and the weights in their order.

    Once they are sorted, the listings of a pair lie side by side.
    """
    sources, targets = ends
    keys = np.minimum(sources, targets).astype(np.int64)
    keys <<= NODE_BITS
    keys |= np.maximum(sources, targets)
    keys <<= 1
    keys |= sources > targets
    if weights is None:
        keys.sort()
        return keys, None
    order = keys.argsort()
    return keys[order], weights[order]


def _run_starts(keys: np.ndarray) -> np.ndarray:
    """Where each run of equal keys begins."""
    return np.flatnonzero(np.diff(keys, prepend=-1))


def _largest(weights: np.ndarray, starts: np.ndarray, notes: list[str]) -> np.ndarray:
    largest = np.maximum.reduceat(weights, starts)
    smallest = np.minimum.reduceat(weights, starts)
    differing = int((largest != smallest).sum())
    if differing:
        notes.append(f"Kept the largest weight for {counted(differing, 'pair')} listed with several weights.")
    return largest


def _report(adjacency: sp.csr_array, listed: int, directed: int, pairs: int) -> list[str]:
    """What became of the `listed` edges, of which `directed` differ, and `pairs` differ in more than direction."""
    if not pairs:
        return ["The graph has no edges, so each node is judged by its own features."]
    nodes = adjacency.shape[0]
    looped = adjacency.diagonal() != 0
    loops = int(looped.sum())
    both_ways = directed - pairs
    isolated = int((np.diff(adjacency.indptr) == looped).sum())
    fates = [
        (listed - directed, "repeat", "merged"),
        (both_ways, "pair", "listed both ways and merged"),
        (pairs - loops - both_ways, "one-way edge", "symmetrized"),
        (loops, "self-loop", "kept"),
        (isolated, "isolated node", "kept"),
    ]
    details = ", ".join(f"{counted(count, noun)} {fate}" for count, noun, fate in fates if count)
    notes = [f"{counted(listed, 'listed edge')} became {counted(pairs - loops, 'undirected edge')}: {details}."]
    if isolated > max(FEW_ISOLATED, MOSTLY_ISOLATED * nodes):
        notes.append(
            Caution(f"{isolated:,} of the {nodes:,} nodes have no neighbour. Check that the edges were read as meant.")
        )
    return notes
