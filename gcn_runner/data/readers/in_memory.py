"""Graphs that are already Python objects. They are read by their attributes, so reading imports no PyG."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.labels import PARTS
from gcn_runner.data.limits import SMALLER
from gcn_runner.data.readers.arrays import Edges, Named, RawGraph, assemble
from gcn_runner.data.wording import Caution
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory
from gcn_runner.settings.datasets import Columns


def from_python(
    data: Any, name: str, scaling: str = "auto", treatment: Treatment | None = None, label: str = "auto"
) -> Graph:
    """The graph in a PyG `Data`, a networkx graph, or a pair of data frames: the nodes and the edges.

    The object is left as it is, and its nodes keep their order. A saved `treatment` overrides `scaling`.
    `label` names the attribute or column of classes, where that has no usual name.
    """
    is_networkx = hasattr(data, "adjacency") and hasattr(data, "nodes")
    frames = [hasattr(item, "itertuples") for item in (data if isinstance(data, tuple | list) else [data])]
    if not is_networkx and not any(frames):
        return from_pyg(data, name, scaling, treatment, label=label)
    if not is_networkx and frames != [True, True]:
        raise UserError("A graph needs two data frames: its nodes and its edges.\nPass both: train(nodes, edges).")
    from gcn_runner.data.readers.tables import attributes  # imports DuckDB

    settings = Columns.model_validate({"scaling": scaling, "label": label})
    try:
        if is_networkx:
            return replace(attributes.from_networkx(data, Path("the networkx graph"), settings, treatment), name=name)
        return attributes.from_frames(data[0], data[1], name, settings, treatment)
    except UserError as error:
        if "dataset." not in str(error):
            raise
        raise UserError(
            f"{error} Python has no dataset settings, so change the data to that effect: name the classes `label`, "
            "and the ids `id`."
        ) from error


def to_pyg(graph: Graph) -> Any:
    """A PyG `Data` with the scaled features. `y` is -1 for no label, and several splits give masks a column each."""
    import torch
    from torch_geometric.data import Data

    require_memory(4 * math.prod(graph.features.shape), f"A dense matrix of the features of {graph.name}", SMALLER)
    entries = graph.adjacency.tocoo()
    arrays = {
        "x": graph.features if isinstance(graph.features, np.ndarray) else graph.features.toarray(),
        "edge_index": np.stack([entries.row, entries.col]).astype(np.int64),
        "y": graph.labels,
    }
    if (entries.data != 1).any():
        arrays["edge_weight"] = entries.data
    for part in PARTS if graph.splits else ():
        masks = np.stack([np.isin(np.arange(graph.nodes), getattr(split, part)) for split in graph.splits], axis=1)
        arrays[f"{part}_mask"] = masks if len(graph.splits) > 1 else masks[:, 0]
    return Data(**{key: torch.tensor(values) for key, values in arrays.items()})


def from_pyg(
    data: Any,
    name: str,
    scaling: str = "auto",
    treatment: Treatment | None = None,
    labelled: bool = True,
    label: str = "auto",
) -> Graph:
    """The graph in a PyG `Data`, which is left as it is. A saved `treatment` overrides `scaling`."""
    edges = _edges(data)
    x = _attribute(data, "x", "features", "feat")
    y = _attribute(data, *(("y", "label", "labels") if label == "auto" else (label,)))
    masks = {part: mask for part in PARTS if (mask := _attribute(data, f"{part}_mask"))}
    if "val" not in masks and (mask := _attribute(data, "valid_mask")):
        masks["val"] = mask
    used = {found.name for found in (x, y, edges.ends, *masks.values()) if found}
    shapes = {key: value.shape for key, value in data if hasattr(value, "is_sparse") and f"data.{key}" not in used}
    notes: list[str] = []
    for absent, size, cure in (
        (edges.weights is None, edges.ends.values.shape[-1], "Only edge_weight or weight gives the edges weights."),
        (x is None, edges.nodes, "Only x holds features. from_networkx(..., group_node_attrs=[...]) puts them there."),
    ):
        if absent and (unused := [key for key, shape in shapes.items() if shape[:1] == (size,)]):
            notes.append(Caution(f"{', '.join(unused)} {'is' if len(unused) == 1 else 'are'} not used. {cure}"))
    return assemble(RawGraph(name, edges, x, y, masks, notes=notes), scaling, treatment, labelled)


def adjacency_of(graph: Any) -> sp.csr_array:
    """The symmetric float64 adjacency matrix of a PyG `Data`, a SciPy matrix or a NumPy array.

    >>> adjacency_of(np.array([[0, 0.1], [0, 0]])).toarray().tolist()
    [[0.0, 0.1], [0.1, 0.0]]
    """
    is_matrix = sp.issparse(graph) or isinstance(graph, np.ndarray | list) or hasattr(graph, "is_sparse")
    edges = Edges.of_matrix(Named("The adjacency matrix", _array(graph))) if is_matrix else _edges(graph)
    return edges.adjacency([], np.float64)


def _edges(data: Any) -> Edges:
    if hasattr(data, "node_types"):
        raise UserError("Graphs with several types of node are not supported.\nCall to_homogeneous() first.")
    if not (hasattr(type(data), "num_nodes") and hasattr(data, "edge_attr")):
        raise UserError(
            f"The graph is a {type(data).__name__}.\nPass one PyG Data, a networkx graph or two data frames."
        )
    ends = _attribute(data, "edge_index")
    if ends is None and (matrix := _attribute(data, "adj_t", "adj")):
        return Edges.of_matrix(matrix)
    ends = ends or Named("data.edge_index", np.empty((2, 0), np.int64))
    # Without x, PyG guesses the number of nodes from the edges, and misses isolated nodes at the end.
    y = _attribute(data, "y")
    guessed = "num_nodes" not in data and data.x is None
    nodes = len(y.values) if guessed and y and y.values.ndim and len(y.values) > 1 else data.num_nodes
    weights = _attribute(data, "edge_weight")
    if weights is None and (named := _attribute(data, "weight")) and named.values.shape[:1] == ends.values.shape[1:]:
        weights = named  # as from_networkx leaves them
    return Edges(int(nodes or 0), ends, weights)


def _attribute(data: Any, *keys: str) -> Named | None:
    """The first of these attributes that is there."""
    found = ((key, getattr(data, key, None)) for key in keys)
    return next((Named(f"data.{key}", _array(value)) for key, value in found if value is not None), None)


def _array(value: Any) -> Any:
    """A tensor of any layout, type and device as a NumPy or SciPy array."""
    if not hasattr(value, "is_sparse"):
        return value if sp.issparse(value) else np.asarray(value)
    import torch

    tensor = value.detach().cpu()
    if tensor.is_floating_point() and tensor.element_size() < 4:  # NumPy has no bfloat16
        tensor = tensor.float()
    if tensor.layout == torch.strided:
        return tensor.numpy()
    entries = tensor.to_sparse_coo().coalesce()
    return sp.coo_array((entries.values().numpy(), tuple(entries.indices().numpy())), tuple(tensor.shape))
