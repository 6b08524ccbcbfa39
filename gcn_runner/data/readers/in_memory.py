"""Graphs that are already Python objects. They are told apart by their attributes, which imports no library."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.labels import LabelReader
from gcn_runner.data.readers.arrays import Edges, Named
from gcn_runner.data.readers.pyg_data import as_array, edges_of_data, from_pyg, is_tensor
from gcn_runner.data.signals import is_for_signals
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Columns


def from_python(
    data: Any,
    name: str,
    reader: LabelReader,
    scaling: str = "auto",
    treatment: Treatment | None = None,
    label: str | Sequence[str] = "auto",
) -> Graph:
    """The graph in a PyG `Data`, a networkx graph, or a pair of data frames: the nodes and the edges.

    The object is left as it is, and its nodes keep their order. A saved `treatment` overrides `scaling`.
    `label` names the attributes or columns of labels, where those have no usual name.
    """
    if treatment is not None and is_for_signals(treatment):
        from gcn_runner.data.readers.signals.in_memory import new_signals  # imports DuckDB

        return new_signals(data, reader.lenient(), treatment)
    if not is_networkx(data) and not _has_frames(data):
        if not isinstance(label, str):
            raise UserError("A PyG Data has its labels in one attribute.\nGive it a column for each, and name it.")
        return from_pyg(data, name, reader, scaling, treatment, label)
    if treatment is not None:
        reader = reader.lenient()
    settings = Columns.model_validate({"scaling": scaling, "label": label})
    try:
        return _from_named_attributes(data, name, settings, treatment, reader)
    except UserError as error:
        if "dataset." not in str(error):
            raise
        raise UserError(
            f"{error} Of the dataset settings, Python takes only label= and scaling=. For any other, change the data "
            "to that effect, and name the ids `id`."
        ) from error


def _from_named_attributes(
    data: Any, name: str, settings: Columns, treatment: Treatment | None, reader: LabelReader
) -> Graph:
    from gcn_runner.data.readers.tables import attributes  # imports DuckDB

    if is_networkx(data):
        graph = attributes.from_networkx(data, Path("the networkx graph"), settings, treatment, reader)
        return replace(graph, name=name)
    if is_frame(data) and not reader.uses_labels:
        return attributes.from_edge_frame(data, name, settings, treatment, reader)
    if is_frame(data) or len(data) != 2 or not all(is_frame(item) for item in data):
        raise UserError("A graph needs two data frames: its nodes and its edges.\nPass both: train(nodes, edges).")
    nodes, edges = data
    return attributes.from_frames(nodes, edges, name, settings, treatment, reader)


def adjacency_of(graph: Any) -> sp.csr_array:
    """The symmetric float64 adjacency matrix of a PyG `Data`, a networkx graph, a SciPy matrix or a NumPy array.

    >>> adjacency_of(np.array([[0, 0.1], [0, 0]])).toarray().tolist()
    [[0.0, 0.1], [0.1, 0.0]]
    """
    if is_networkx(graph):
        edges = _edges_of_networkx(graph)
    elif _is_matrix(graph):
        edges = Edges.of_matrix(Named("The adjacency matrix", as_array(graph)))
    elif hasattr(type(graph), "num_nodes"):
        edges = edges_of_data(graph)
    else:
        raise UserError(
            f"The graph is a {type(graph).__name__}.\nPass an adjacency matrix, a PyG Data or a networkx graph."
        )
    return edges.adjacency(notes=[], dtype=np.float64)


def _edges_of_networkx(graph: Any) -> Edges:
    """The nodes are numbered in the graph's own order. An edge without a `weight` weighs 1."""
    numbers = {node: number for number, node in enumerate(graph)}
    pairs = []
    weights = []
    for source, target, weight in graph.edges(data="weight", default=1.0):
        pairs.append((numbers[source], numbers[target]))
        weights.append(weight)
    ends = np.array(pairs, np.int64).reshape(-1, 2).T
    return Edges(len(numbers), Named("The networkx graph", ends), Named("The edges' weight", np.array(weights)))


def is_networkx(data: Any) -> bool:
    return hasattr(data, "adjacency") and hasattr(data, "nodes")


def _is_matrix(data: Any) -> bool:
    return sp.issparse(data) or is_tensor(data) or isinstance(data, np.ndarray | list)


def is_frame(data: Any) -> bool:
    return hasattr(data, "itertuples")


def _has_frames(data: Any) -> bool:
    if isinstance(data, tuple | list):
        return any(is_frame(item) for item in data)
    return is_frame(data)
