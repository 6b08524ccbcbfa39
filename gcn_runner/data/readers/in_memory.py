"""Graphs that are already Python objects. They are read by their attributes, so reading imports no PyG."""

import math
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.labels import PARTS
from gcn_runner.data.limits import SMALLER
from gcn_runner.data.readers.arrays import Edges, Named, RawGraph, assemble
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory


def from_python(data: Any, name: str, scaling: str = "auto", treatment: Treatment | None = None) -> Graph:
    """The graph in a Python object, which is left as it is. A saved `treatment` overrides `scaling`."""
    return from_pyg(data, name, scaling, treatment)


def to_pyg(graph: Graph) -> Any:
    """A PyG `Data` with the scaled features. `y` is -1 for no label, and several splits give masks a column each."""
    import torch
    from torch_geometric.data import Data

    require_memory(4 * math.prod(graph.features.shape), f"A dense matrix of the features of {graph.name}", SMALLER)
    entries = graph.adjacency.tocoo()
    arrays = {
        "x": graph.features.toarray() if sp.issparse(graph.features) else graph.features,
        "edge_index": np.stack([entries.row, entries.col]).astype(np.int64),
        "y": graph.labels,
    }
    if (entries.data != 1).any():
        arrays["edge_weight"] = entries.data
    for part in PARTS if graph.splits else ():
        masks = np.stack([np.isin(np.arange(graph.nodes), getattr(split, part)) for split in graph.splits], axis=1)
        arrays[f"{part}_mask"] = masks if len(graph.splits) > 1 else masks[:, 0]
    return Data(**{key: torch.tensor(values) for key, values in arrays.items()})


def from_pyg(data: Any, name: str, scaling: str = "auto", treatment: Treatment | None = None) -> Graph:
    """The graph in a PyG `Data`, which is left as it is. A saved `treatment` overrides `scaling`."""
    edges = _edges(data)
    masks = {part: mask for part in PARTS if (mask := _attribute(data, f"{part}_mask"))}
    unused = edges.weights is None and getattr(data, "edge_attr", None) is not None
    notes = ["edge_attr is not used. Only edge_weight gives the edges weights."] * unused
    raw = RawGraph(name, edges, _attribute(data, "x"), _attribute(data, "y"), masks, notes=notes)
    return assemble(raw, scaling, treatment)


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
        raise UserError(f"The graph is a {type(data).__name__}.\nPass one PyG Data, such as dataset[0].")
    ends = _attribute(data, "edge_index")
    if ends is None and (matrix := _attribute(data, "adj_t") or _attribute(data, "adj")):
        return Edges.of_matrix(matrix)
    ends = ends or Named("data.edge_index", np.empty((2, 0), np.int64))
    # Without x, PyG guesses the number of nodes from the edges, and misses isolated nodes at the end.
    y = _attribute(data, "y")
    guessed = "num_nodes" not in data and data.x is None
    nodes = len(y.values) if guessed and y and y.values.ndim and len(y.values) > 1 else data.num_nodes
    return Edges(int(nodes or 0), ends, _attribute(data, "edge_weight"))


def _attribute(data: Any, key: str) -> Named | None:
    value = getattr(data, key, None)
    return None if value is None else Named(f"data.{key}", _array(value))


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
