"""From a PyG `Data` to a graph, and back. A `Data` is read by its attributes, so reading imports no PyG."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.labels import LabelReader
from gcn_runner.data.limits import SMALLER
from gcn_runner.data.readers.arrays import Edges, Named, RawGraph, assemble
from gcn_runner.data.wording import Caution
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

# The usual names of attributes, best first.
FEATURES = ("x", "features", "feat")
LABELS = ("y", "label", "labels")
MATRICES = ("adj_t", "adj")
MASKS = {"train": ("train_mask",), "val": ("val_mask", "valid_mask"), "test": ("test_mask",)}

FLOAT32_BYTES = 4


def from_pyg(
    data: Any,
    name: str,
    reader: LabelReader,
    scaling: str = "auto",
    treatment: Treatment | None = None,
    label: str = "auto",
) -> Graph:
    """The graph in a PyG `Data`, which is left as it is. A saved `treatment` overrides `scaling`."""
    if treatment is not None:
        reader = reader.lenient()
    edges = edges_of_data(data)
    x = _first_attribute(data, FEATURES)
    y = _first_attribute(data, LABELS if label == "auto" else [label])
    masks = {}
    for part, keys in MASKS.items():
        if mask := _first_attribute(data, keys):
            masks[part] = mask
    used = [array for array in (x, y, edges.ends, *masks.values()) if array is not None]

    notes = []
    if edges.weights is None:
        notes += _unused_tensor_notes(data, used, edges.count, "Only edge_weight or weight gives the edges weights.")
    if x is None:
        cure = "Only x holds features. from_networkx(..., group_node_attrs=[...]) puts them there."
        notes += _unused_tensor_notes(data, used, edges.nodes, cure)
    return assemble(RawGraph(name, edges, x, y, masks, notes=notes), scaling, treatment, reader)


def _unused_tensor_notes(data: Any, used: Sequence[Named], rows: int, cure: str) -> list[str]:
    """A warning that names the tensors with this many rows that are not used."""
    used_names = {array.name for array in used}
    unused = []
    for key, value in data:
        if is_tensor(value) and value.shape[:1] == (rows,) and f"data.{key}" not in used_names:
            unused.append(key)
    if not unused:
        return []
    verb = "is" if len(unused) == 1 else "are"
    return [Caution(f"{', '.join(unused)} {verb} not used. {cure}")]


def edges_of_data(data: Any) -> Edges:
    if hasattr(data, "node_types"):
        raise UserError("Graphs with several types of node are not supported.\nCall to_homogeneous() first.")
    is_data = hasattr(type(data), "num_nodes") and hasattr(data, "edge_attr")
    if not is_data:
        raise UserError(
            f"The graph is a {type(data).__name__}.\nPass one PyG Data, a networkx graph or two data frames."
        )
    ends = _first_attribute(data, ["edge_index"])
    if ends is None:
        if matrix := _first_attribute(data, MATRICES):
            return Edges.of_matrix(matrix)
        ends = Named("data.edge_index", np.empty((2, 0), np.int64))
    return Edges(_node_count(data), ends, _weights(data, ends))


def _node_count(data: Any) -> int:
    """Without x, PyG guesses the number from the edges, and misses isolated nodes at the end. The labels know it."""
    is_guessed = "num_nodes" not in data and data.x is None
    y = _first_attribute(data, ["y"])
    if is_guessed and y is not None and y.values.ndim > 0 and len(y.values) > 1:
        return len(y.values)
    return int(data.num_nodes or 0)


def _weights(data: Any, ends: Named) -> Named | None:
    if weights := _first_attribute(data, ["edge_weight"]):
        return weights
    # PyG's from_networkx leaves them under this name, which may also be that of a node attribute.
    weights = _first_attribute(data, ["weight"])
    if weights is not None and weights.values.shape[:1] == ends.values.shape[1:]:
        return weights
    return None


def _first_attribute(data: Any, keys: Sequence[str]) -> Named | None:
    for key in keys:
        value = getattr(data, key, None)
        if value is not None:
            return Named(f"data.{key}", as_array(value))
    return None


def is_tensor(value: Any) -> bool:
    return hasattr(value, "is_sparse")


def as_array(value: Any) -> Any:
    """A list, or a tensor of any layout, type and device, as a NumPy or SciPy array."""
    if sp.issparse(value):
        return value
    if not is_tensor(value):
        return np.asarray(value)
    import torch

    tensor = value.detach().cpu()
    if tensor.is_floating_point() and tensor.element_size() < FLOAT32_BYTES:  # NumPy has no bfloat16
        tensor = tensor.float()
    if tensor.layout == torch.strided:
        return tensor.numpy()
    entries = tensor.to_sparse_coo().coalesce()
    positions = tuple(entries.indices().numpy())
    return sp.coo_array((entries.values().numpy(), positions), shape=tuple(tensor.shape))


def to_pyg(graph: Graph) -> Any:
    """A PyG `Data` with the scaled features. `y` is -1 for no label, and several splits give masks a column each."""
    import torch
    from torch_geometric.data import Data

    dense_bytes = FLOAT32_BYTES * math.prod(graph.features.shape)
    require_memory(dense_bytes, f"A dense matrix of the features of {graph.name}", SMALLER)
    entries = graph.adjacency.tocoo()
    arrays = {
        "x": graph.features if isinstance(graph.features, np.ndarray) else graph.features.toarray(),
        "edge_index": np.stack([entries.row, entries.col]).astype(np.int64),
        "y": graph.labels,
    }
    if (entries.data != 1).any():
        arrays["edge_weight"] = entries.data
    if graph.splits:
        for part in MASKS:
            arrays[f"{part}_mask"] = _mask(graph, part)
    data = Data(**{key: torch.tensor(values) for key, values in arrays.items()})
    data._treatment = graph.treatment  # PyG copies a private attribute, and does not list it
    return data


def treatment_of(data: Any) -> Treatment | None:
    """The one that the features have had already, if `to_pyg` made this `Data`."""
    return getattr(data, "_treatment", None)


def _mask(graph: Graph, part: str) -> np.ndarray:
    """`[nodes]` for one split, and `[nodes, splits]` for several."""
    mask = np.zeros((graph.nodes, len(graph.splits)), bool)
    for column, split in enumerate(graph.splits):
        mask[getattr(split, part), column] = True
    return mask[:, 0] if len(graph.splits) == 1 else mask
