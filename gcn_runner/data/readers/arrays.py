"""A graph from arrays, whether they came out of an .npz file or a PyG `Data`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.data import features, labels
from gcn_runner.data.edges import checked_ends, symmetrized
from gcn_runner.data.features import Matrix, Treatment
from gcn_runner.data.graph import UNLABELLED, Graph, identity_features
from gcn_runner.errors import UserError


@dataclass(frozen=True, eq=False)
class Named:
    """An array, and what a message should call it."""

    name: str
    values: Any

    def numeric(self) -> Any:
        if self.values.dtype.kind not in "biuf":
            raise UserError(f"{self.name} holds {self.values.dtype}.\nIt must hold real numbers.")
        return self.values

    def misshapen(self, wanted: str) -> UserError:
        return UserError(f"{self.name} has shape {list(self.values.shape)}.\nIt must be {wanted}.")


@dataclass(frozen=True, eq=False)
class Edges:
    """Unchecked edges: `[2, edges]` node numbers, and perhaps a weight for each."""

    nodes: int
    ends: Named
    weights: Named | None = None

    @classmethod
    def of_matrix(cls, matrix: Named) -> "Edges":
        values = matrix.numeric()
        if values.ndim != 2 or values.shape[0] != values.shape[1]:
            raise matrix.misshapen("square, with a row and a column for each node")
        entries = sp.coo_array(values, dtype=np.float64)
        entries.sum_duplicates()  # in a matrix, unlike a list of edges, that is what repeats mean
        ends = np.stack([entries.row, entries.col])
        return cls(values.shape[0], Named(matrix.name, ends), Named(matrix.name, entries.data))

    def adjacency(self, notes: list[str], dtype: type[np.floating] = np.float32) -> sp.csr_array:
        ends, weights = self.ends.numeric(), None
        if ends.ndim != 2 or len(ends) != 2:
            raise self.ends.misshapen("a source and a target for each edge")
        if self.weights is not None:
            weights = self.weights.numeric()
            if weights.shape not in (ends.shape[1:], (ends.shape[1], 1)):
                raise self.weights.misshapen(f"one number for each of the {ends.shape[1]:,} edges")
            weights = weights.ravel()

        def place(edge: int) -> str:
            return f"{self.ends.name}, edge {edge} ({ends[0, edge]} to {ends[1, edge]})"

        return symmetrized(ends, weights, self.nodes, place, notes, dtype)


@dataclass(frozen=True, eq=False)
class RawGraph:
    """A graph as its source gave it. Masks are by part: `[nodes]`, `[splits, nodes]` or `[nodes, splits]`."""

    name: str
    edges: Edges
    x: Named | None
    y: Named | None
    masks: Mapping[str, Named] = field(default_factory=dict)
    class_names: Sequence[str] = ()
    ids: Sequence[str] | None = None
    notes: Sequence[str] = ()


def mask_of(listed: Named, nodes: int) -> Named:
    """The mask of some node numbers: one list of them, or a row for each split."""
    rows = np.atleast_2d(np.squeeze(listed.numeric()))
    rows = checked_ends(rows, nodes, lambda _: listed.name)
    mask = np.zeros((len(rows), nodes), bool)
    np.put_along_axis(mask, rows, True, axis=1)
    return Named(listed.name, mask)


def assemble(raw: RawGraph, scaling: str, treatment: Treatment | None, labelled: bool = True) -> Graph:
    notes, nodes = list(raw.notes), raw.edges.nodes
    if not nodes:
        raise UserError(f"{raw.name} has no nodes.")
    adjacency = raw.edges.adjacency(notes)
    training = treatment is None and labelled
    targets, classes = labels.if_usable(lambda: _labels(raw), nodes, training, notes)
    if training:
        what = raw.y.name if raw.y else raw.name
        labels.require_classes(
            (targets, classes), what, lambda node: f"{what}[{node}]", "a negative number or NaN", notes
        )
    masks = {part: _mask(mask, nodes) for part, mask in raw.masks.items()}
    splits = labels.own_splits(masks, targets, raw.name, notes)
    matrix, treatment = _features(raw, scaling, treatment, notes)
    return Graph(raw.name, adjacency, matrix, targets, classes, splits, raw.ids, treatment, tuple(notes))


def _labels(raw: RawGraph) -> labels.Labels:
    nodes = raw.edges.nodes
    if raw.y is None:
        return np.full(nodes, UNLABELLED, np.int64), ()
    if raw.y.values.shape[:1] != (nodes,):
        raise raw.y.misshapen(f"one class for each of the {nodes:,} nodes")
    values = raw.y.values.toarray() if sp.issparse(raw.y.values) else raw.y.values
    return labels.from_array(values, raw.y.name, raw.class_names)


def _mask(mask: Named, nodes: int) -> np.ndarray:
    rows = np.atleast_2d(mask.numeric())
    if rows.ndim != 2 or nodes not in rows.shape or not ((rows == 0) | (rows == 1)).all():
        raise mask.misshapen(f"true or false for each of the {nodes:,} nodes, not a list of node numbers")
    return (rows if rows.shape[1] == nodes else rows.T).astype(bool)


def _features(raw: RawGraph, scaling: str, treatment: Treatment | None, notes: list[str]) -> tuple[Matrix, Treatment]:
    nodes = raw.edges.nodes
    if treatment is not None and treatment["kind"] == "identity":
        return identity_features(nodes), treatment
    x = raw.x or Named(raw.name, np.empty((nodes, 0)))
    values = _matrix(x, nodes)
    if treatment is None:
        if not values.shape[1]:
            notes.append(features.NO_FEATURES)
            return identity_features(nodes), {"kind": "identity"}
        treatment = features.fit(values, scaling)
    elif "columns" in treatment:
        raise UserError(
            f"The model was trained on a table's named columns, and {raw.name} has no column names.\n"
            "Give the new graph as tables too, with dataset=csv."
        )
    elif values.shape[1] != treatment["width"]:
        raise UserError(
            f"{x.name} has {values.shape[1]:,} features, and the model was trained on "
            f"{treatment['width']:,}.\nGive the same features, in the same order."
        )
    notes += features.describe(values, treatment)
    scaled = features.apply(values, treatment, lambda column: f"Column {column} of {x.name}")
    return features.packed(scaled), treatment


def _matrix(x: Named, nodes: int) -> Matrix:
    values = x.numeric()
    if values.ndim not in (1, 2) or values.shape[0] != nodes:
        raise x.misshapen(f"a row of features for each of the {nodes:,} nodes")
    if sp.issparse(values):
        values = sp.csr_array(values, dtype=np.float64, copy=True)
        values.sum_duplicates()
    else:
        values = values[:, None] if values.ndim == 1 else values
        values = values.astype(np.result_type(values.dtype, np.float32), copy=False)
    features.require_finite(values, x.name)
    return values
