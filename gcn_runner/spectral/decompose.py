"""Finds an eigenbasis, in float64 and a connected component at a time."""

import logging
from itertools import pairwise
from pathlib import Path

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh

from gcn_runner import machine
from gcn_runner.errors import UserError
from gcn_runner.files import cached, fingerprint
from gcn_runner.spectral.eigenbasis import SAME, Eigenbasis
from gcn_runner.spectral.laplacian import normalized_adjacency

log = logging.getLogger(__name__)

Pairs = tuple[np.ndarray, np.ndarray]  # eigenvalues, and eigenvectors as columns
SMALL = 256  # components share a block up to this many nodes, so that there are few blocks
LARGEST = 32_000  # past this, the size of LAPACK's workspace overflows its 32-bit integers
CORE_SECONDS = 2.5e-10  # for each n³ of a dense solve; only good for "seconds, or minutes?"
ALTERNATIVES = "Keep only the lowest frequencies with model.rank=200, or use a polynomial filter such as model=cheb."


def eigenbasis(
    adjacency: sp.csr_array, self_loops: float = 0.0, rank: int | None = None, cache_dir: Path | None = None
) -> Eigenbasis:
    """The exact basis or, with `rank`, the lowest eigenspaces that hold at least that many vectors."""
    if rank is not None and rank >= adjacency.shape[0]:
        rank = None

    def build() -> Eigenbasis:
        s = normalized_adjacency(adjacency, self_loops)
        return _exact(s) if rank is None else _lowest(s, rank)

    if cache_dir is None:
        return build()
    content = adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int64), adjacency.data
    path = cache_dir / "eigenbases" / f"{fingerprint(*content, float(self_loops), rank)}-1.safetensors"
    return Eigenbasis.from_arrays(cached(path, lambda: build().to_arrays()), exact=rank is None)


def all_eigenpairs(laplacian: sp.csr_array) -> Pairs:
    """Every eigenvalue of a symmetric matrix in ascending order, and the square matrix U."""
    nodes = laplacian.shape[0]
    machine.require_memory(32 * nodes**2, f"The Fourier basis of {nodes:,} nodes", "Filter at an order K instead.")
    order, pieces = _components(laplacian)
    _announce(pieces)
    values, vectors = zip(*map(_dense, pieces), strict=True)
    ascending = np.argsort(np.concatenate(values), kind="stable")
    return np.concatenate(values)[ascending], scipy.linalg.block_diag(*vectors)[np.ix_(np.argsort(order), ascending)]


def _exact(s: sp.csr_array) -> Eigenbasis:
    merge = _merge_twins(s)
    order, pieces = _components(sp.eye_array(merge.shape[1], format="csr") - merge.T @ s @ merge)
    _announce(pieces)
    pairs = []
    for values, vectors in map(_dense, pieces):
        wanted = np.abs(values - 1) > SAME
        pairs.append((values[wanted], vectors[:, wanted]))
    return _assemble(merge[:, order], pairs, exact=True)


def _lowest(s: sp.csr_array, rank: int) -> Eigenbasis:
    nodes = s.shape[0]
    machine.require_memory(64 * nodes * rank, f"model.rank={rank} on {nodes:,} nodes", "Lower model.rank.")
    log.info("Finding the %d lowest frequencies with a sparse solver. They are kept for later runs.", rank)
    identity = sp.eye_array(nodes, format="csr")
    order, pieces = _components(identity - s)
    pairs = [_at_least(piece, rank) for piece in pieces]
    cut = np.sort(np.concatenate([values for values, _ in pairs]))[rank - 1] + SAME
    return _assemble(identity[:, order], [(v[v <= cut], u[:, v <= cut]) for v, u in pairs], exact=False)


def _assemble(gather: sp.csr_array, pairs: list[Pairs], exact: bool) -> Eigenbasis:
    values, blocks = zip(*pairs, strict=True)
    return Eigenbasis(sp.csr_array(gather), blocks, np.concatenate(values).clip(0, 2), exact)


def _merge_twins(s: sp.csr_array) -> sp.csr_array:
    """Orthonormal columns, each constant on one set of nodes whose rows of S are the same.

    S sends the difference of two such nodes to zero, so all that is lost belongs to the eigenvalue 1.
    """
    nodes = s.shape[0]
    signature = s.sorted_indices() @ np.random.default_rng(0).standard_normal((nodes, 2))
    _, group, sizes = np.unique(signature.view(np.complex128).ravel(), return_inverse=True, return_counts=True)
    return sp.csr_array((1 / np.sqrt(sizes[group]), (np.arange(nodes), group)))


def _components(matrix: sp.csr_array) -> tuple[np.ndarray, list[sp.csr_array]]:
    """An order of the nodes that makes the matrix block-diagonal, and those blocks."""
    _, component = connected_components(matrix, directed=False)
    sizes = np.bincount(component)
    order = np.lexsort((component, sizes[component]))
    cuts = [0]
    for start, stop in pairwise([0, *np.cumsum(np.sort(sizes)).tolist()]):
        if stop - cuts[-1] > SMALL and start > cuts[-1]:
            cuts.append(start)
    matrix = sp.csr_array(matrix)[order][:, order]
    return order, [matrix[start:stop, start:stop] for start, stop in pairwise([*cuts, len(order)])]


def _announce(pieces: list[sp.csr_array]) -> None:
    """Refuse a dense solve that cannot fit, and say how long one that can will take."""
    sizes = np.array([piece.shape[0] for piece in pieces], np.float64)
    memory = 16 * (sizes**2).sum() + 10 * sizes.max() ** 2
    what = f"The exact eigenbasis, with {sizes.max():,.0f} nodes in one block,"
    machine.require_memory(memory, what, ALTERNATIVES)
    if sizes.max() > LARGEST:
        raise UserError(f"{what} needs {memory / 1e9:.0f} GB and is past the limit of {LARGEST:,}.\n{ALTERNATIVES}")
    if sizes.max() > 1000:
        seconds = 1 + CORE_SECONDS * (sizes**3).sum() / min(machine.cores(), 8)
        time = f"{seconds:.0f} seconds" if seconds < 100 else f"{seconds / 60:.0f} minutes"
        log.info("Decomposing the Laplacian, once for this graph: roughly %s and %.1f GB.", time, memory / 1e9)


def _dense(laplacian: sp.csr_array) -> Pairs:
    return scipy.linalg.eigh(laplacian.toarray(order="F"), overwrite_a=True, check_finite=False, driver="evd")


def _at_least(laplacian: sp.csr_array, count: int) -> Pairs:
    """The `count` lowest eigenpairs with every copy of the last eigenvalue, and perhaps some more.

    Lanczos can miss copies of a repeated eigenvalue. So it runs again with what it has found taken out,
    until the lowest that remains lies above the cut.
    """
    nodes = laplacian.shape[0]
    values, vectors = np.empty(0), np.empty((nodes, 0))
    rng = np.random.default_rng(0)

    def flipped(x: np.ndarray) -> np.ndarray:
        """3I - L, whose eigenvalues lie in [1, 3], with those already found moved to 0."""
        return 3 * x - laplacian @ x - vectors @ ((3 - values) * (vectors.T @ x))

    wanted = count
    while nodes > SMALL and len(values) + wanted < nodes / 5:
        operator = LinearOperator((nodes, nodes), flipped, dtype=np.float64)
        tops, found = eigsh(operator, wanted, which="LA", v0=rng.standard_normal(nodes), tol=1e-12)
        if len(values) and 3 - tops.max() > np.sort(values)[count - 1] + SAME:
            return values, vectors
        values, vectors = np.concatenate([values, 3 - tops]), np.hstack([vectors, found])
        wanted = max(4, len(values) - count)
    _announce([laplacian])
    return _dense(laplacian)
