"""From a list of edges, as people have them, to a symmetric adjacency matrix."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from gcn_runner import mapped
from gcn_runner.data.disk import NO_DISK, Disk
from gcn_runner.data.edge_lists import Listing, Merged
from gcn_runner.data.limits import LARGEST_VALUE, SMALLER, require_within
from gcn_runner.data.wording import Caution, Place, counted
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

BYTES_PER_EDGE = 90  # while edges are merged in memory
BYTES_PER_STORED_EDGE = 16  # in the matrix, which holds it both ways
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
    disk: Disk = NO_DISK,
) -> sp.csr_array:
    """A_ij = A_ji = the largest weight that the pair is listed with, from `[2, edges]` ends and `[edges]` weights.

    The largest, unlike the sum, gives one graph whether a file lists each edge one way or both ways.

    >>> ends, weights = np.array([[0, 1, 0], [1, 0, 1]]), np.array([2, 5, 3])
    >>> symmetrized(ends, weights, 2, str, []).toarray().tolist()
    [[0.0, 5.0], [5.0, 0.0]]
    """
    count = ends.shape[1]
    require_within(nodes, "nodes", "The graph")
    require_within(count, "edges", "The graph")
    given = Listing(ends, weights)
    if disk.takes(BYTES_PER_STORED_EDGE * count):
        from gcn_runner.data.merging import merged_on_disk  # imports DuckDB

        listings = _checked_blocks(given, nodes, dtype, place)
        merged = merged_on_disk(listings, weights is not None, nodes, dtype, disk)
    else:
        require_memory(BYTES_PER_EDGE * count, f"A graph of {count:,} edges", SMALLER)
        merged = _merged_in_memory(_checked(given, slice(0, count), nodes, dtype, place), nodes, dtype)

    if merged.listed < count:
        notes.append(f"Left out {counted(count - merged.listed, 'edge')} of weight 0.")
    if merged.differing:
        notes.append(f"Kept the largest weight for {counted(merged.differing, 'pair')} listed with several weights.")
    notes += _report(merged)
    return merged.adjacency


def _checked_blocks(given: Listing, nodes: int, dtype: type[np.floating], place: Place) -> Iterator[Listing]:
    for edges in mapped.spans(given.ends.shape[1], BYTES_PER_STORED_EDGE):
        yield _checked(given, edges, nodes, dtype, place)
        mapped.release(*given)


def _checked(given: Listing, edges: slice, nodes: int, dtype: type[np.floating], place: Place) -> Listing:
    """Some of the given edges, without those of weight 0."""
    ends = checked_ends(given.ends[:, edges], nodes, lambda edge: place(edges.start + edge))
    if given.weights is None:
        return Listing(ends, None)
    weights = given.weights[edges].astype(np.float64)
    bad = bad_weights(weights)
    if bad.any():
        edge = int(bad.argmax())
        raise UserError(f"{place(edges.start + edge)}: the weight is {weights[edge]:g}.\n{WEIGHT_RULE}")
    kept = weights >= np.finfo(dtype).tiny
    if kept.all():
        return Listing(ends, weights)
    return Listing(ends[:, kept], weights[kept])


def _merged_in_memory(listing: Listing, nodes: int, dtype: type[np.floating]) -> Merged:
    keys, weights = _sorted_keys(*listing)
    directed = len(_run_starts(keys))
    keys >>= 1  # forgets the direction
    starts = _run_starts(keys)
    pairs = keys[starts]
    low = (pairs >> NODE_BITS).astype(np.int32)
    high = (pairs & (2**NODE_BITS - 1)).astype(np.int32)
    values = np.ones(len(pairs), dtype)
    differing = 0
    if weights is not None:
        largest = np.maximum.reduceat(weights, starts)
        values = largest.astype(dtype)
        differing = int((largest != np.minimum.reduceat(weights, starts)).sum())

    upper = sp.csr_array((values, (low, high)), shape=(nodes, nodes))
    adjacency = sp.csr_array(upper.maximum(upper.T))
    adjacency.sort_indices()
    return Merged(adjacency, len(keys), directed, len(pairs), differing)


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


def _report(merged: Merged) -> list[str]:
    """What became of the listed edges."""
    adjacency, listed, directed, pairs, _ = merged
    if not pairs:
        return ["The graph has no edges, so each node is judged by its own features."]
    nodes = adjacency.shape[0]
    looped = adjacency.diagonal() != 0
    mapped.release(adjacency.indices, adjacency.data)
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
