"""The immutable record that every reader returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp

from gcn_runner import mapped
from gcn_runner.files import Arrays, fingerprint

UNLABELLED = -1
SMALLEST_CLASS = 3  # that can give a node each to training, validation and test


@dataclass(frozen=True, eq=False)
class Split:
    """Three disjoint, sorted arrays of items, such as labelled nodes."""

    train: np.ndarray
    val: np.ndarray
    test: np.ndarray

    @property
    def parts(self) -> dict[str, np.ndarray]:
        return {"train": self.train, "val": self.val, "test": self.test}

    @cached_property
    def hash(self) -> str:
        return fingerprint(*(items.astype(np.int64) for items in self.parts.values()))

    def without_test(self) -> "Split":
        return Split(self.train, self.val, self.test[:0])


@dataclass(frozen=True, eq=False)
class Graph:
    """An undirected graph with features and labels, ready to train on.

    Attributes:
        name: What tables call it.
        adjacency: `[nodes, nodes]`, symmetric, float32, with positive entries and sorted indices.
        features: `[nodes, features]`, float32, already scaled. Sparse ones take the sparse path. Dense ones, and
            the adjacency's arrays, are mapped from files if they are large (see `mapped.py`).
        labels: A row for each node, as the problem's `LabelReader` makes them. See `is_labelled` for blanks.
        label_names: The names of the labels' values, or of their columns.
        splits: The data set's own splits, if it has any.
        ids: The user's name for each node. Without them, nodes go by their number.
        treatment: How raw features became `features`, in plain JSON values. A checkpoint keeps it, so
            that another graph can get the same treatment. Its "kind" is "identity" for one-hot node ids.
        notes: What the reader did that the user should know, a sentence each.
        learned: What `seen_in` took from one split's training rows. A checkpoint keeps it, for `restored`.
    """

    name: str
    adjacency: sp.csr_array
    features: sp.csr_array | np.ndarray
    labels: np.ndarray
    label_names: tuple[str, ...]
    splits: tuple[Split, ...] = ()
    ids: Sequence[str] | None = None
    treatment: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    learned: Arrays = field(default_factory=dict)

    row_noun: ClassVar[str] = "node"  # what a row of the features and labels stands for

    @property
    def nodes(self) -> int:
        return self.adjacency.shape[0]

    @cached_property
    def node_ids(self) -> Sequence[str]:
        """Its `ids`, or else the nodes' numbers as text."""
        if self.ids is None:
            return [str(node) for node in range(self.nodes)]
        return self.ids

    @property
    def has_identity_features(self) -> bool:
        return self.treatment.get("kind") == "identity"

    @cached_property
    def labelled(self) -> np.ndarray:
        """`[nodes]`, bool."""
        return is_labelled(self.labels)

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Counts for reports."""
        return {
            **edge_facts(self.adjacency),
            "unlabelled": int((~self.labelled).sum()),
            "features": int(self.features.shape[1]),
            "classes": len(self.label_names),
        }

    @property
    def summary(self) -> str:
        facts = self.facts
        return (
            f"{facts['nodes']:,} nodes, {facts['edges']:,} edges, {facts['self_loops']:,} self-loops, "
            f"{facts['isolated']:,} isolated, {facts['features']:,} features"
        )

    def seen_in(self, split: Split) -> "Graph":
        """As a model reads it on this split. Nodes read the same on any."""
        return self

    def restored(self, learned: Arrays) -> "Graph":
        """As a stored model reads it, given what was `learned` from the split that it was trained on."""
        return self

    @cached_property
    def input_hash(self) -> str:
        """Identifies what a network sees: the edges and the features."""
        return fingerprint(*_arrays(self.adjacency), *_arrays(self.features))

    @cached_property
    def hash(self) -> str:
        """Identifies the edges, the features and the labels."""
        return fingerprint(self.input_hash, self.labels, self.label_names)


def is_labelled(labels: np.ndarray) -> np.ndarray:
    """Whether each row holds a label. Whole numbers mark a blank with `UNLABELLED`, and others with NaN.

    >>> is_labelled(np.array([0, -1])), is_labelled(np.array([[-1.0, np.nan], [np.nan, np.nan]]))
    (array([ True, False]), array([ True, False]))
    """
    is_filled = ~np.isnan(labels) if labels.dtype.kind == "f" else labels != UNLABELLED
    if labels.ndim == 1:
        return is_filled
    return is_filled.any(axis=1)


def edge_facts(adjacency: sp.csr_array) -> dict[str, int]:
    """An edge joins two different nodes, and an isolated node has no such edge."""
    looped = adjacency.diagonal() != 0
    mapped.release(adjacency.indices, adjacency.data)
    neighbours = np.diff(adjacency.indptr) - looped
    return {
        "nodes": adjacency.shape[0],
        "edges": int(neighbours.sum()) // 2,
        "self_loops": int(looped.sum()),
        "isolated": int((neighbours == 0).sum()),
    }


def matrix_hash(matrix: sp.csr_array) -> str:
    return fingerprint(*_arrays(matrix))


def _arrays(matrix: sp.csr_array | np.ndarray) -> tuple[Any, ...]:
    if isinstance(matrix, np.ndarray):
        return (matrix,)
    return list(matrix.shape), matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data


def undirected(sources: np.ndarray, targets: np.ndarray, nodes: int) -> sp.csr_array:
    """The 0/1 adjacency matrix that joins each pair, however often and whichever way it is listed."""
    ends = (sources.astype(np.int32), targets.astype(np.int32))
    listed = sp.csr_array((np.ones(len(sources), bool), ends), shape=(nodes, nodes))
    return sp.csr_array(listed + listed.T, dtype=np.float32)


def identity_features(nodes: int) -> sp.csr_array:
    return sp.eye_array(nodes, format="csr", dtype=np.float32)


def divide_rows(counts: sp.csr_array) -> sp.csr_array:
    """Each row over its sum. A row of zeros stays as it is."""
    sums = np.repeat(counts.sum(axis=1, dtype=np.float64), np.diff(counts.indptr))
    shares = (counts.data / np.where(sums == 0, 1, sums)).astype(np.float32)
    return sp.csr_array((shares, counts.indices, counts.indptr), shape=counts.shape)
