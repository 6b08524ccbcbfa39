"""Examples from named arrays, which may have several channels for each node, and the edges too."""

from collections import Counter

import numpy as np

from gcn_runner.data import features
from gcn_runner.data.labels import LabelArray, LabelReader, texts
from gcn_runner.data.masks import PARTS
from gcn_runner.data.readers import named_arrays
from gcn_runner.data.readers.array_file import MOST_SHOWN, ArrayFile
from gcn_runner.data.readers.arrays import Edges, Named, mask_of, mask_rows
from gcn_runner.data.readers.named_arrays import AUTO, EdgeList
from gcn_runner.data.readers.signals.examples import Examples, NamedGraph
from gcn_runner.data.readers.tables.roles import PART_NAMES
from gcn_runner.data.wording import quoted, some
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import SignalFiles

# The usual names, best first.
SIGNALS = ("signals", "x", "features", "data")
NODE_NAMES = ("nodes", "node_ids", "node_names", "columns")
EXAMPLE_NAMES = ("ids", "id", "example_ids", "sample_ids")


def examples_in(file: ArrayFile, name: str, dataset: SignalFiles, reader: LabelReader, notes: list[str]) -> Examples:
    if isinstance(dataset.label, tuple):
        raise UserError(f"{file.path} holds arrays.\nSet dataset.label to one of them, with a column for each label.")
    if dataset.features is not None or dataset.unlabelled or dataset.split not in (AUTO, None):
        raise UserError(f"{file.path} holds arrays, so dataset.features, unlabelled and split have no column to name.")
    label_array = None
    if dataset.label not in (AUTO, None):  # before the others, whose usual names it may have
        label_array = file.take(str(dataset.label))
    values = _values(file)
    count, nodes, _ = values.shape
    node_names = _node_names(file, nodes)
    graph = _graph(file, node_names, dataset, notes)
    if dataset.label == AUTO:
        label_array = file.take_first(named_arrays.LABELS)

    labels = reader.read_array(_labels(file, label_array, count), notes)
    masks = _masks(file, count)
    if dataset.split is None:
        masks = {}
    ids = _names(file.take_first(EXAMPLE_NAMES), count, "examples")
    if file.unused_keys:
        notes.append(f"Not used in {file.path.name}: {some(file.unused_keys)}.")
    return Examples(name, file.path.name, values, node_names, labels, masks, ids, graph)


def _labels(file: ArrayFile, array: Named | None, count: int) -> LabelArray:
    class_names = file.take_texts("class_names")
    if array is None:
        return LabelArray(f"{file.path}, with no array named labels,", None, count, class_names)
    return LabelArray(array.name, array.values, count, class_names)


def _values(file: ArrayFile) -> np.ndarray:
    """`[examples, nodes, channels]`."""
    array = file.take_first(SIGNALS)
    if array is None:
        raise UserError(f"{file.path} has no array named signals or x.\nIt has {some(file.keys, MOST_SHOWN)}.")
    values = array.dense().numeric()
    if values.ndim not in (2, 3) or not values.size:
        raise array.misshapen("[examples, nodes], or [examples, nodes, channels]")
    features.require_finite(values.reshape(len(values), -1), array.name)
    return values.astype(np.float32, copy=False).reshape(*values.shape[:2], -1)


def _names(array: Named | None, count: int, noun: str) -> list[str] | None:
    if array is None:
        return None
    if array.values.shape != (count,):
        raise array.misshapen(f"a name for each of the {count:,} {noun}, as signals are [examples, nodes, channels]")
    return texts(array.values)


def _node_names(file: ArrayFile, nodes: int) -> list[str]:
    """Without names, nodes go by their numbers."""
    names = _names(file.take_first(NODE_NAMES), nodes, "nodes") or [str(node) for node in range(nodes)]
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        raise UserError(f"In {file.path}, {uses} nodes are named {quoted(name)}.\nGive each a name of its own.")
    return names


def _graph(file: ArrayFile, nodes: list[str], dataset: SignalFiles, notes: list[str]) -> NamedGraph | None:
    """The file's own edges, which go by the nodes' positions. A file of edges takes their place."""
    if dataset.edges:
        return None
    links = named_arrays.usual_links(file)
    if links is None:
        return None
    edges = Edges(len(nodes), links.ends, links.weights) if isinstance(links, EdgeList) else links
    if edges.nodes != len(nodes):
        raise UserError(
            f"{edges.ends.name} is for {edges.nodes:,} nodes, and the signals have {len(nodes):,}.\n"
            "They must be [examples, nodes], or [examples, nodes, channels]."
        )
    if dataset.weight is None:
        edges = Edges(edges.nodes, edges.ends)
    return NamedGraph(file.path.name, nodes, edges.adjacency(notes))


def _masks(file: ArrayFile, count: int) -> dict[str, np.ndarray]:
    """`[splits, examples]` by part: from an array of train, val and test, or from one array for each part."""
    words = _names(file.take_first(["split"]), count, "examples")
    if words is not None:
        strays = sorted({word for word in words if word.lower() not in PART_NAMES})
        if strays:
            raise UserError(f"{file.path}: split holds {some(strays)}.\nWrite train, val or test for each example.")
        parts = np.array([[PART_NAMES[word.lower()] for word in words]])
        return {part: parts == part for part in PARTS}
    masks, lists = named_arrays.split_arrays(file)
    masks |= {part: mask_of(members, count) for part, members in lists.items()}
    return {part: mask_rows(mask, count) for part, mask in masks.items()}
