"""The *hops* P X, ..., P^K X of a fixed filter P of one hop, computed once and kept in files (Frasca et al. 2020).

A hop is computed a *strip* of its columns at a time. One strip of the hop before it is all that has to be in memory.
"""

import logging
import math
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import scipy.sparse as sp

from gcn_runner import machine, mapped
from gcn_runner.data.disk import NO_DISK, Disk
from gcn_runner.data.features import Matrix
from gcn_runner.data.graph import Graph
from gcn_runner.errors import UserError
from gcn_runner.files import cached_matrix, fingerprint, intact_matrix, unfinished_bytes, writable
from gcn_runner.ops.autograd import Ops, Product
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.operands import Sparse
from gcn_runner.propagation.interface import Cascade
from gcn_runner.propagation.learned import LearnedTable
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.laplacian import computed_lambda_max

log = logging.getLogger(__name__)

COPIES_IN_MEMORY = 3  # of a hop: its strips, its blocks of rows, and the whole
DECIMALS = 10  # of α and β
LARGE_ARRAYS_IN_STRIP = 2  # each strip takes a pass over the edges, so a strip is as wide as memory allows


class Precomputed:
    """The `Propagator` of a network that reads [X, P X, ..., P^K X]. No row of that depends on another.

    It is also that matrix, as far as a network needs one: it has a `shape`, and gives rows by their numbers.
    """

    engine: Literal["ops", "blas"] = "ops"
    rank: int | None = None
    learned_table: LearnedTable | None = None
    stored_table: LearnedTable | None = None

    def __init__(self, filter: Filter, graph: Graph, count: int, backend: Backend, cache_dir: Path | None) -> None:
        """Without a `cache_dir`, the hops stay in memory."""
        if filter.degree != 1 or filter.terms != 1 or filter.has_scalars or filter.learned:
            raise UserError("Hops are computed in advance for a fixed filter of one hop and one term, such as gcn.")
        self.filter = filter
        self.lambda_max = filter.lambda_max or computed_lambda_max(graph.adjacency, filter.self_loops)
        self.frequencies = np.empty(0)
        self.shape = (graph.nodes, (count + 1) * graph.features.shape[1])
        self._graph = graph
        self._backend = backend
        self._hops = _hops(Hop(filter, self.lambda_max, graph.adjacency, backend), graph, count, cache_dir)

    def cascade(self, targets: np.ndarray, times: int) -> Cascade:
        return Cascade(targets, [])

    def rewired(self, adjacency: sp.csr_array) -> "Precomputed":
        """With other edges. It serves one step, so its hops stay in memory."""
        graph = replace(self._graph, adjacency=adjacency)
        return Precomputed(self.filter, graph, len(self._hops) - 1, self._backend, cache_dir=None)

    def __getitem__(self, nodes: np.ndarray) -> np.ndarray:
        """`[nodes, (K + 1) · features]`."""
        rows = np.empty((len(nodes), self.shape[1]), self._hops[-1].dtype)
        for hop, columns in zip(self._hops, np.hsplit(rows, len(self._hops)), strict=True):
            if isinstance(hop, np.ndarray):
                mapped.take(hop, nodes, out=columns)
            else:
                columns[:] = hop[nodes].toarray()
        return rows


class Hop:
    """X ↦ P X, for P = α I + β D^-1/2 (A + w I) D^-1/2, where D holds the degrees of A + w I."""

    def __init__(self, filter: Filter, lambda_max: float, adjacency: sp.csr_array, backend: Backend) -> None:
        constant, slope = filter.coefficients[:, 0].tolist()  # of the Chebyshev polynomials of 2L/λmax - I
        self.alpha = _rounded(constant + slope * (2 / lambda_max - 1))
        self.beta = _rounded(-slope * 2 / lambda_max)
        self.self_loops = filter.self_loops
        self.adjacency = adjacency
        self.backend = backend
        self.dtype = np.dtype(f"f{backend.dtype.itemsize}")

    @property
    def identity(self) -> list[object]:
        """All but the graph that its results depend on."""
        return [self.alpha, self.beta, self.self_loops, self.backend.arithmetic, self.dtype.name]

    def of(self, x: Matrix, disk: Disk) -> Iterator[np.ndarray]:
        """P X, a block of rows at a time."""
        nodes, width = x.shape
        column_bytes = nodes * self.dtype.itemsize
        strip_count = math.ceil(width * column_bytes / (LARGE_ARRAYS_IN_STRIP * mapped.LARGE))
        scale = self._inverse_root_degrees()
        strips = []
        with self.backend.ops() as ops:
            for columns in np.array_split(np.arange(width), min(width, strip_count)):
                span = slice(columns[0], columns[-1] + 1)
                strips.append(disk.stacked(self._times_strip(ops, scale, _dense_columns(x, span))))
        for rows in mapped.spans(nodes, width * self.dtype.itemsize):
            yield np.hstack([strip[rows] for strip in strips])
            mapped.release(*strips)

    def _inverse_root_degrees(self) -> np.ndarray:
        blocks = mapped.sparse_row_blocks(self.adjacency)
        degrees = np.concatenate([block.sum(axis=1, dtype=np.float64) for _, block in blocks])
        degrees += self.self_loops
        return 1 / np.sqrt(np.where(degrees > 0, degrees, 1))

    def _times_strip(self, ops: Ops, scale: np.ndarray, strip: np.ndarray) -> Iterator[np.ndarray]:
        """Row i of the result is (α + β w s_i²) X_i + Σ_j β s_i A_ij s_j X_j, where s is the `scale`."""
        tensor = self.backend.tensor
        x = tensor(strip)
        for rows, block in mapped.sparse_row_blocks(self.adjacency):
            row_scales = np.repeat(self.beta * scale[rows], np.diff(block.indptr))
            block.data = block.data * row_scales * scale[block.indices]
            neighbours = ops.multiply(Product(Sparse(block, np.arange(rows.start, rows.stop)), x[None]))[0]
            own_share = tensor(self.alpha + self.beta * self.self_loops * scale[rows] ** 2)
            yield (neighbours + own_share[:, None] * x[rows]).cpu().numpy()


def _rounded(coefficient: float) -> float:
    """So that a filter that comes from a checkpoint finds the files that it was trained on."""
    return round(coefficient, DECIMALS) + 0.0  # which turns -0.0 into 0.0


def _dense_columns(x: Matrix, span: slice) -> np.ndarray:
    if isinstance(x, np.ndarray):
        return mapped.columns(x, span)
    return x[:, span].toarray()


def _hops(hop: Hop, graph: Graph, count: int, cache_dir: Path | None) -> list[Matrix]:
    """X, and then each hop from its file, which is written if it is missing or damaged."""
    hops = [graph.features]
    if cache_dir is None:
        for _ in range(count):
            hops.append(_in_memory(hop, hops[-1]))
        return hops

    shape = graph.features.shape
    size = math.prod(shape) * hop.dtype.itemsize
    key = fingerprint(graph.input_hash, hop.identity)
    paths = [cache_dir / "hops" / f"{key}.{power}.bin" for power in range(1, count + 1)]
    if not writable(cache_dir / "hops"):
        for path in paths:
            stored = intact_matrix(path, shape, hop.dtype)
            hops.append(_in_memory(hop, hops[-1]) if stored is None else stored)
        return hops

    _require_room([path for path in paths if not path.exists()], size)
    for power, path in enumerate(paths, start=1):
        if size > mapped.LARGE and not path.exists():
            log.info("Computing hop %d of %d, into %s", power, count, path)
        hops.append(cached_matrix(path, shape, hop.dtype, hop.of(hops[-1], Disk.in_cache(cache_dir))))
    return hops


def _in_memory(hop: Hop, x: Matrix) -> np.ndarray:
    needed = COPIES_IN_MEMORY * math.prod(x.shape) * hop.dtype.itemsize
    machine.require_memory(needed, "Holding a hop", "Lower K, or set cache_dir= to a folder that can be written.")
    return NO_DISK.stacked(hop.of(x, NO_DISK))


def _require_room(missing: list[Path], size: int) -> None:
    """The strips of the last hop take as much again, until it is written."""
    if not missing:
        return
    folder = missing[0].parent
    needed = (len(missing) + 1) * size - sum(map(unfinished_bytes, missing))
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise UserError(
            f"The hops need about {needed / machine.GB:,.1f} GB in {folder}, and {free / machine.GB:,.1f} GB is free.\n"
            "Lower K, delete the files that earlier runs left there, or set cache_dir= to a folder on a larger disk."
        )
