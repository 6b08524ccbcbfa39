"""A graph from arrays, whether they came out of a file or a PyG `Data`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner import mapped
from gcn_runner.data import features
from gcn_runner.data.disk import NO_DISK, Disk, Spool
from gcn_runner.data.edges import checked_ends, symmetrized
from gcn_runner.data.features import Matrix, Treatment
from gcn_runner.data.graph import Graph, identity_features, is_labelled
from gcn_runner.data.labels import LabelArray, LabelReader
from gcn_runner.data.masks import splits_of
from gcn_runner.errors import UserError

REAL_KINDS = "biuf"  # NumPy's letters for booleans, signed and unsigned integers, and floats


@dataclass(frozen=True, eq=False)
class Named:
    """A NumPy or SciPy array, and what a message should call it."""

    name: str
    values: Any

    def numeric(self) -> Any:
        """The values, which must be real numbers."""
        if self.values.dtype.kind not in REAL_KINDS:
            raise UserError(f"{self.name} holds {self.values.dtype}.\nIt must hold real numbers.")
        return self.values

    def dense(self) -> "Named":
        if sp.issparse(self.values):
            return Named(self.name, self.values.toarray())
        return self

    def misshapen(self, wanted: str) -> UserError:
        return UserError(f"{self.name} has shape {list(self.values.shape)}.\nIt must be {wanted}.")


@dataclass(frozen=True, eq=False)
class Edges:
    """Unchecked edges: `[2, edges]` node numbers, and perhaps a weight for each."""

    nodes: int
    ends: Named
    weights: Named | None = None

    @classmethod
    def of_matrix(cls, matrix: Named, disk: Disk = NO_DISK) -> "Edges":
        values = matrix.numeric()
        if values.ndim != 2 or values.shape[0] != values.shape[1]:
            raise matrix.misshapen("square, with a row and a column for each node")
        pairs = Spool(disk)
        weights = Spool(disk)
        for rows, block in _row_blocks(values):
            entries = sp.coo_array(block, dtype=np.float64)
            entries.sum_duplicates()  # in a matrix, unlike a list of edges, that is what repeats mean
            pairs.append(np.column_stack([rows.start + entries.row.astype(np.int64), entries.col]))
            weights.append(entries.data)
        return cls(values.shape[0], Named(matrix.name, pairs.array().T), Named(matrix.name, weights.array()))

    @property
    def count(self) -> int:
        return self.ends.values.shape[-1]

    def adjacency(self, notes: list[str], dtype: type[np.floating] = np.float32, disk: Disk = NO_DISK) -> sp.csr_array:
        """The symmetric `[nodes, nodes]` matrix."""
        ends = self.ends.numeric()
        if ends.ndim != 2 or len(ends) != 2:
            raise self.ends.misshapen("a source and a target for each edge")

        def place(edge: int) -> str:
            source, target = ends[:, edge]
            return f"{self.ends.name}, edge {edge} ({source} to {target})"

        return symmetrized(ends, self._flat_weights(), self.nodes, place, notes, dtype, disk)

    def _flat_weights(self) -> np.ndarray | None:
        if self.weights is None:
            return None
        weights = self.weights.numeric()
        if weights.shape not in ((self.count,), (self.count, 1)):
            raise self.weights.misshapen(f"one number for each of the {self.count:,} edges")
        return weights.ravel()


def _row_blocks(matrix: Any) -> Iterable[tuple[slice, Any]]:
    """Only a sparse matrix that is mapped has several."""
    if isinstance(matrix, sp.csr_array) and mapped.is_mapped(matrix.indices):
        return mapped.sparse_row_blocks(matrix)
    return [(slice(0, matrix.shape[0]), matrix)]


@dataclass(frozen=True, eq=False)
class RawGraph:
    """A graph as its source gave it.

    Attributes:
        x: The features, `[nodes, features]` or `[nodes]`.
        y: The labels, with a row for each node.
        masks: For each part of a split: `[nodes]`, `[splits, nodes]` or `[nodes, splits]`.
        unlabelled_title: What a message calls the source if it has no `y`, where `name` says too little.
        disk: Where its large arrays are, and where those that are made of them go.
    """

    name: str
    edges: Edges
    x: Named | None
    y: Named | None
    masks: Mapping[str, Named] = field(default_factory=dict)
    class_names: Sequence[str] = ()
    ids: Sequence[str] | None = None
    notes: Sequence[str] = ()
    unlabelled_title: str = ""
    disk: Disk = NO_DISK

    @property
    def nodes(self) -> int:
        return self.edges.nodes


def mask_of(node_list: Named, nodes: int) -> Named:
    """The `[splits, nodes]` mask of some node numbers: one list of them, or a row for each split."""
    members = np.atleast_2d(np.squeeze(node_list.numeric()))
    if members.ndim != 2:
        raise node_list.misshapen("a list of node numbers, or a row of them for each split")
    members = checked_ends(members, nodes, lambda _: node_list.name)
    mask = np.zeros((len(members), nodes), bool)
    np.put_along_axis(mask, members, True, axis=1)
    return Named(node_list.name, mask)


def assemble(raw: RawGraph, scaling: str, treatment: Treatment | None, reader: LabelReader) -> Graph:
    """Check the arrays and make a graph of them. A saved `treatment` overrides `scaling`."""
    if raw.nodes == 0:
        raise UserError(f"{raw.name} has no nodes.")
    notes = list(raw.notes)
    adjacency = raw.edges.adjacency(notes, disk=raw.disk)
    labels = reader.read_array(_label_array(raw), notes)
    masks = {part: mask_rows(mask, raw.nodes) for part, mask in raw.masks.items()}
    splits = splits_of(masks, is_labelled(labels.values), raw.name, notes)
    node_features, treatment = _features(raw, scaling, treatment, notes)
    return Graph(
        name=raw.name,
        adjacency=adjacency,
        features=node_features,
        labels=labels.values,
        label_names=labels.names,
        splits=splits,
        ids=raw.ids,
        treatment=treatment,
        notes=tuple(notes),
    )


def _label_array(raw: RawGraph) -> LabelArray:
    if raw.y is None:
        return LabelArray(raw.unlabelled_title or raw.name, None, raw.nodes)
    return LabelArray(raw.y.name, raw.y.values, raw.nodes, raw.class_names)


def mask_rows(mask: Named, nodes: int) -> np.ndarray:
    """`[splits, nodes]` booleans."""
    rows = np.atleast_2d(mask.dense().numeric())
    if rows.ndim != 2 or nodes not in rows.shape or not np.isin(rows, (0, 1)).all():
        raise mask.misshapen(f"true or false for each of the {nodes:,} nodes, not a list of node numbers")
    if rows.shape[1] != nodes:
        rows = rows.T
    return rows.astype(bool)


def _features(raw: RawGraph, scaling: str, treatment: Treatment | None, notes: list[str]) -> tuple[Matrix, Treatment]:
    """The scaled features, and the treatment that they got."""
    if treatment is not None and treatment["kind"] == "identity":
        return identity_features(raw.nodes), treatment
    x = raw.x or Named(raw.name, np.empty((raw.nodes, 0)))
    values = _feature_matrix(x, raw.nodes, raw.disk)
    width = values.shape[1]
    if treatment is not None:
        _require_same_features(treatment, raw.name, x.name, width)
    elif width == 0:
        notes.append(features.NO_FEATURES)
        return identity_features(raw.nodes), {"kind": "identity"}
    else:
        treatment = features.fit(values, scaling)
    notes.extend(features.describe(values, treatment))
    return features.encoded(values, treatment, lambda column: f"Column {column} of {x.name}", raw.disk), treatment


def _require_same_features(treatment: Treatment, graph_name: str, array_name: str, width: int) -> None:
    if "columns" in treatment:
        raise UserError(
            f"The model was trained on a table's named columns, and {graph_name} has no column names.\n"
            "Give the new graph as tables too, with dataset=csv."
        )
    if width != treatment["width"]:
        raise UserError(
            f"{array_name} has {width:,} features, and the model was trained on {treatment['width']:,}.\n"
            "Give the same features, in the same order."
        )


def _feature_matrix(x: Named, nodes: int, disk: Disk) -> Matrix:
    """`[nodes, features]` floats."""
    values = x.numeric()
    if values.ndim not in (1, 2) or values.shape[0] != nodes:
        raise x.misshapen(f"a row of features for each of the {nodes:,} nodes")
    if values.ndim == 1:
        values = values.reshape(nodes, 1)
    if sp.issparse(values):
        values = sp.csr_array(values, dtype=np.float64, copy=True)
        values.sum_duplicates()
    elif values.dtype != (dtype := np.result_type(values.dtype, np.float32)):
        values = disk.stacked(block.astype(dtype) for _, block in mapped.row_blocks(values))
    features.require_finite(values, x.name)
    return values
