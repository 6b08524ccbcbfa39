"""Orders nodes by their distance from the targets, so that every neighbourhood is a prefix."""

import numpy as np
import scipy.sparse as sp


def hop_order(matrix: sp.csr_array, targets: np.ndarray, radius: int) -> tuple[np.ndarray, list[int]]:
    """The nodes within `radius` hops, nearest first, and how many lie within 0, 1, ... `radius` hops.

    >>> path = sp.csr_array(np.eye(5, k=1) + np.eye(5, k=-1))
    >>> hop_order(path, np.array([4]), 2)
    (array([4, 3, 2]), [1, 2, 3])
    """
    degrees = np.diff(matrix.indptr)
    unseen = np.ones(matrix.shape[0], bool)
    shells = [targets.astype(np.int64)]
    for _ in range(radius):
        frontier = shells[-1]
        if len(frontier) == 0:  # nothing further can be reached
            shells.append(frontier)
            continue
        unseen[frontier] = False
        touched = np.zeros_like(unseen)
        touched[matrix[frontier].indices] = True
        shell = np.flatnonzero(touched & unseen)
        # With rows of equal length side by side, the processor predicts where each ends.
        shells.append(shell[np.argsort(degrees[shell], kind="stable")])
    within = np.cumsum([len(shell) for shell in shells]).tolist()
    return np.concatenate(shells), within


def renumbered(matrix: sp.csr_array, nodes: np.ndarray) -> sp.csr_array:
    """The rows of `nodes`, with columns in the same order and one more column for all other nodes.

    A row's entries keep their order, so its sum rounds the same way under any pruning.
    """
    position = np.full(matrix.shape[0], len(nodes), np.int32)
    position[nodes] = np.arange(len(nodes))
    rows = matrix[nodes]
    return sp.csr_array((rows.data, position[rows.indices], rows.indptr), (len(nodes), len(nodes) + 1))


def corner(matrix: sp.csr_array, rows: int, columns: int) -> sp.csr_array:
    """The first rows, on the same memory. They must have entries in the first `columns` only."""
    end = matrix.indptr[rows]
    return sp.csr_array((matrix.data[:end], matrix.indices[:end], matrix.indptr[: rows + 1]), (rows, columns))
