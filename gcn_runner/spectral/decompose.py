"""Finds an eigenbasis, in float64 and a connected component at a time."""

import logging
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh

from gcn_runner import machine
from gcn_runner.errors import UserError
from gcn_runner.files import cached, fingerprint
from gcn_runner.spectral.eigenbasis import SAME, Eigenbasis, TooLarge
from gcn_runner.spectral.laplacian import normalized_adjacency

log = logging.getLogger(__name__)

SMALL_BLOCK = 256  # components share a block up to this many nodes, so that there are few blocks
LARGEST_BLOCK = 32_000  # past this, the size of LAPACK's workspace overflows its 32-bit integers
SLOW_BLOCK = 1000  # past this, a dense solve takes long enough to be announced
CORE_SECONDS = 2.5e-10  # for each n³ of a dense solve; only good for "seconds, or minutes?"
USEFUL_CORES = 8  # a dense solve gains little from more
SPARSE_SHARE = 0.2  # for more than this share of a block's eigenvectors, the dense solver is the quicker
SHIFT = 3  # the eigenvalues of 3I - L lie in [1, 3], and its highest are the lowest of L
ALTERNATIVES = (
    "Keep only the lowest frequencies with model.rank=200, or use a polynomial, as in model.method=chebyshev "
    "or model=cheb."
)


class Eigenpairs(NamedTuple):
    values: np.ndarray
    vectors: np.ndarray  # as columns

    def where(self, wanted: np.ndarray) -> "Eigenpairs":
        return Eigenpairs(self.values[wanted], self.vectors[:, wanted])


class BlockDiagonal(NamedTuple):
    """With its rows and columns in this `order`, a matrix is block_diag(*blocks)."""

    order: np.ndarray
    blocks: list[sp.csr_array]


def eigenbasis(
    adjacency: sp.csr_array, self_loops: float = 0.0, rank: int | None = None, cache_dir: Path | None = None
) -> Eigenbasis:
    """The exact basis or, with `rank`, the lowest eigenspaces that hold at least that many vectors."""
    if rank is not None and rank >= adjacency.shape[0]:
        rank = None

    def decompose() -> Eigenbasis:
        s = normalized_adjacency(adjacency, self_loops)
        return _exact(s) if rank is None else _lowest(s, rank)

    if cache_dir is None:
        return decompose()
    indptr = adjacency.indptr.astype(np.int64)
    indices = adjacency.indices.astype(np.int64)
    key = fingerprint(indptr, indices, adjacency.data, float(self_loops), rank)
    arrays = cached(cache_dir / "eigenbases" / f"{key}-1.safetensors", lambda: decompose().to_arrays())
    return Eigenbasis.from_arrays(arrays, exact=rank is None)


def all_eigenpairs(laplacian: sp.csr_array) -> Eigenpairs:
    """Every eigenvalue of a symmetric matrix in ascending order, and the square matrix U."""
    nodes = laplacian.shape[0]
    machine.require_memory(32 * nodes**2, f"The Fourier basis of {nodes:,} nodes", "Filter at an order K instead.")
    order, blocks = _block_diagonal(laplacian)
    _announce(blocks)
    solutions = [_dense(block) for block in blocks]
    values = np.concatenate([pairs.values for pairs in solutions])
    vectors = scipy.linalg.block_diag(*[pairs.vectors for pairs in solutions])
    ascending = np.argsort(values, kind="stable")
    by_node = np.argsort(order)
    return Eigenpairs(values[ascending], vectors[np.ix_(by_node, ascending)])


def _exact(s: sp.csr_array) -> Eigenbasis:
    """Decomposes I - QᵀSQ, where Q merges duplicate nodes, and keeps all but the eigenvalue 1."""
    merge = _merge_duplicates(s)
    merged_laplacian = sp.eye_array(merge.shape[1], format="csr") - merge.T @ s @ merge
    order, blocks = _block_diagonal(merged_laplacian)
    _announce(blocks)
    solutions = []
    for block in blocks:
        pairs = _dense(block)
        solutions.append(pairs.where(np.abs(pairs.values - 1) > SAME))
    return _assemble(merge[:, order], solutions, exact=True)


def _lowest(s: sp.csr_array, rank: int) -> Eigenbasis:
    """Any block could hold all the lowest frequencies, so each gives `rank` of them before the cut is known."""
    nodes = s.shape[0]
    machine.require_memory(64 * nodes * rank, f"model.rank={rank} on {nodes:,} nodes", "Lower model.rank.")
    log.info("Finding the %d lowest frequencies with a sparse solver. They are kept for later runs.", rank)
    identity = sp.eye_array(nodes, format="csr")
    order, blocks = _block_diagonal(identity - s)
    solutions = [_at_least(block, rank) for block in blocks]
    cut = _cut(np.concatenate([pairs.values for pairs in solutions]), rank)
    below_cut = [pairs.where(pairs.values <= cut) for pairs in solutions]
    return _assemble(identity[:, order], below_cut, exact=False)


def _cut(values: np.ndarray, count: int) -> float:
    """The frequency just above the `count` lowest values, and above any copies of the last."""
    return np.sort(values)[count - 1] + SAME


def _assemble(gather: sp.csr_array, solutions: list[Eigenpairs], exact: bool) -> Eigenbasis:
    values = np.concatenate([pairs.values for pairs in solutions])
    blocks = tuple(pairs.vectors for pairs in solutions)
    return Eigenbasis(sp.csr_array(gather), blocks, values.clip(0, 2), exact)


def _merge_duplicates(s: sp.csr_array) -> sp.csr_array:
    """Q, as `[nodes, groups]`: orthonormal columns, each constant on one group of duplicate nodes.

    Nodes are duplicates if their rows of S are the same. S sends the difference of two such nodes to zero,
    so all that is lost belongs to the eigenvalue 1.
    """
    nodes = s.shape[0]
    # Only equal rows have equal products with two random vectors. As one complex number, the pair sorts quickly.
    products = s.sorted_indices() @ np.random.default_rng(0).standard_normal((nodes, 2))
    signatures = products.view(np.complex128).ravel()
    _, groups, sizes = np.unique(signatures, return_inverse=True, return_counts=True)
    return sp.csr_array((1 / np.sqrt(sizes[groups]), (np.arange(nodes), groups)))


def _block_diagonal(matrix: sp.csr_array) -> BlockDiagonal:
    """Orders the connected components by size. Each large one is a block, and small ones share."""
    _, components = connected_components(matrix, directed=False)
    sizes = np.bincount(components)
    order = np.lexsort((components, sizes[components]))
    component_borders = [0, *np.cumsum(np.sort(sizes)).tolist()]
    block_starts = [0]
    for start, stop in pairwise(component_borders):
        overflows = stop - block_starts[-1] > SMALL_BLOCK
        if overflows and start > block_starts[-1]:
            block_starts.append(start)
    ordered = sp.csr_array(matrix)[order][:, order]
    block_borders = [*block_starts, len(order)]
    return BlockDiagonal(order, [ordered[start:stop, start:stop] for start, stop in pairwise(block_borders)])


def _announce(blocks: list[sp.csr_array]) -> None:
    """Refuse a dense solve that cannot fit, and say how long one that can will take."""
    sizes = np.array([block.shape[0] for block in blocks], np.float64)
    largest = sizes.max()
    memory = 16 * (sizes**2).sum() + 10 * largest**2  # two copies of each block, and the solver's workspace
    subject = f"The exact eigenbasis, with {largest:,.0f} nodes in one block,"
    try:
        machine.require_memory(memory, subject, ALTERNATIVES)
    except UserError as error:
        raise TooLarge(str(error)) from None
    if largest > LARGEST_BLOCK:
        raise TooLarge(
            f"{subject} needs {memory / 1e9:.0f} GB and is past the limit of {LARGEST_BLOCK:,}.\n{ALTERNATIVES}"
        )
    if largest > SLOW_BLOCK:
        seconds = 1 + CORE_SECONDS * (sizes**3).sum() / min(machine.cores(), USEFUL_CORES)
        duration = f"{seconds:.0f} seconds" if seconds < 100 else f"{seconds / 60:.0f} minutes"
        log.info("Decomposing the Laplacian, once for this graph: roughly %s and %.1f GB.", duration, memory / 1e9)


def _dense(laplacian: sp.csr_array) -> Eigenpairs:
    matrix = laplacian.toarray(order="F")
    return Eigenpairs(*scipy.linalg.eigh(matrix, overwrite_a=True, check_finite=False, driver="evd"))


def _at_least(laplacian: sp.csr_array, count: int) -> Eigenpairs:
    """The `count` lowest eigenpairs with every copy of the last eigenvalue, and perhaps some more.

    Lanczos can miss copies of a repeated eigenvalue. So it runs again with the known pairs taken out,
    until the lowest that remains lies above the cut.
    """
    nodes = laplacian.shape[0]
    rng = np.random.default_rng(0)
    known = Eigenpairs(np.empty(0), np.empty((nodes, 0)))
    wanted = count
    while nodes > SMALL_BLOCK and len(known.values) + wanted < SPARSE_SHARE * nodes:
        new = _next_lowest(laplacian, known, wanted, rng.standard_normal(nodes))
        if len(known.values) and new.values.min() > _cut(known.values, count):
            return known
        known = Eigenpairs(np.concatenate([known.values, new.values]), np.hstack([known.vectors, new.vectors]))
        wanted = max(4, len(known.values) - count)  # the more copies were missed, the more may remain
    _announce([laplacian])
    return _dense(laplacian)


def _next_lowest(laplacian: sp.csr_array, known: Eigenpairs, count: int, start: np.ndarray) -> Eigenpairs:
    """The `count` lowest eigenpairs that are not `known`: the highest of 3I - L - V (3I - Λ) Vᵀ."""

    def product(x: np.ndarray) -> np.ndarray:
        known_part = known.vectors @ ((SHIFT - known.values) * (known.vectors.T @ x))
        return SHIFT * x - laplacian @ x - known_part

    operator = LinearOperator(laplacian.shape, product, dtype=np.float64)
    shifted_values, vectors = eigsh(operator, count, which="LA", v0=start, tol=1e-12)
    return Eigenpairs(SHIFT - shifted_values, vectors)
