"""Graphs in NumPy archives: gnn-benchmark's CSR arrays, or an edge list with masks. Never with pickle."""

import math
import zipfile
import zlib
from pathlib import Path
from typing import BinaryIO

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.labels import PARTS, texts
from gcn_runner.data.limits import SMALLER, require_within
from gcn_runner.data.readers.arrays import Edges, Named, RawGraph, assemble
from gcn_runner.data.wording import some
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory
from gcn_runner.settings.datasets import Npz

CSR_PARTS = ("data", "indices", "indptr", "shape")


def read_npz(dataset: Npz, treatment: Treatment | None) -> Graph:
    if dataset.path is None:
        raise UserError("dataset=npz needs a file.\nSet dataset.path=graph.npz.")
    return assemble(raw_npz(dataset.path), dataset.scaling, treatment)


def raw_npz(path: Path, content: BinaryIO | None = None) -> RawGraph:
    try:
        with zipfile.ZipFile(content or path) as archive:
            return _raw_graph(_Archive(path, archive))
    except UserError:
        raise
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.\nCheck dataset.path.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise UserError(
            f"{path} is damaged, or is not an .npz file ({error}).\nSave it again with numpy.savez."
        ) from error


class _Archive:
    """Loads only the arrays that are asked for, each after a look at its header."""

    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self.path, self.archive = path, archive
        self.keys = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]

    def header(self, key: str) -> tuple[tuple[int, ...], np.dtype]:
        with self.archive.open(f"{key}.npy") as file:
            old = np.lib.format.read_magic(file) == (1, 0)
            read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
            shape, _, dtype = read(file)
        return shape, dtype

    def array(self, key: str) -> np.ndarray:
        if key not in self.keys:
            raise UserError(f"{self.path} has no array {key!r}.\nIt has {some(self.keys, 20)}.")
        shape, dtype = self.header(key)
        if dtype.hasobject:
            raise UserError(
                f"{key} in {self.path} is a pickled object, which could run code if it were loaded.\n"
                "Save it as a plain array of numbers or text."
            )
        if key == "edges" or key.startswith("adj"):
            require_within(max(shape, default=0), "edges", self.path)
        require_memory(4 * math.prod(shape) * dtype.itemsize, f"{key} in {self.path}", SMALLER)
        with self.archive.open(f"{key}.npy") as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    def dense(self, *keys: str) -> Named | None:
        """The first of these arrays that is there."""
        return next((Named(f"{self.path}: {key}", self.array(key)) for key in keys if key in self.keys), None)

    def sparse(self, *prefixes: str) -> Named | None:
        """The CSR matrix under the first of these prefixes that is there."""
        for prefix in prefixes:
            if any(prefix + part in self.keys for part in CSR_PARTS):
                data, indices, indptr, shape = (self.array(prefix + part) for part in CSR_PARTS)
                try:
                    matrix = sp.csr_array((data, indices, indptr), shape=tuple(shape))
                    matrix.check_format(full_check=True)
                except (ValueError, TypeError) as error:
                    raise UserError(
                        f"{prefix}* in {self.path} is not a CSR matrix: {error}.\n"
                        "Save the data, indices, indptr and shape of one scipy.sparse.csr_array."
                    ) from error
                return Named(f"{self.path}: {prefix}*", matrix)
        return None

    def names(self, key: str) -> list[str]:
        """Optional names. Many published files pickle them, and are read without."""
        if key not in self.keys or self.header(key)[1].hasobject:
            return []
        return texts(self.array(key).ravel())


def _raw_graph(archive: _Archive) -> RawGraph:
    x = archive.sparse("attr_", "attr_matrix.") or archive.dense("node_features", "attr_matrix")
    y = archive.sparse("labels_") or archive.dense("node_labels", "labels")
    edges = _edges(archive, x or y)
    masks = {part: mask for part in PARTS if (mask := archive.dense(f"{part}_masks", f"{part}_mask"))}
    ids = archive.names("node_names")
    usable = len(set(ids)) == len(ids) == edges.nodes
    notes = ["node_names does not name each node once, so nodes go by number."] if ids and not usable else []
    if y is None:
        notes.append(f"{archive.path.name} has neither node_labels nor labels.")
        y = Named(f"{archive.path}, with neither node_labels nor labels,", np.full(edges.nodes, -1))
    class_names = archive.names("class_names")
    return RawGraph(archive.path.stem, edges, x, y, masks, class_names, ids if usable else None, notes)


def _edges(archive: _Archive, per_node: Named | None) -> Edges:
    if matrix := archive.sparse("adj_", "adj_matrix."):
        return Edges.of_matrix(matrix)
    listed = archive.dense("edges")
    if listed is None:
        raise UserError(
            f"{archive.path} has {some(archive.keys, 20) or 'no arrays'}, but no edges.\n"
            "It needs edges, node_labels and node_features, or the CSR arrays adj_* and attr_* with labels."
        )
    pairs = listed.numeric() if listed.values.size else np.empty((0, 2), np.int64)
    if pairs.ndim != 2 or 2 not in pairs.shape:
        raise listed.misshapen("[edges, 2]")
    nodes = per_node.values.shape[0] if per_node and per_node.values.ndim else int(pairs.max(initial=-1)) + 1
    require_within(nodes, "nodes", archive.path)
    ends = Named(listed.name, pairs.T if pairs.shape[1] == 2 else pairs)
    return Edges(nodes, ends, archive.dense("edge_weights", "edge_weight"))
