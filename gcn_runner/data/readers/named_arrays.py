"""A graph from a file of named arrays, by the names that people usually give them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gcn_runner import mapped
from gcn_runner.data.limits import require_within
from gcn_runner.data.readers.array_file import MOST_SHOWN, ArrayFile
from gcn_runner.data.readers.arrays import Edges, Named, RawGraph, mask_of
from gcn_runner.data.wording import Caution, some
from gcn_runner.errors import UserError

AUTO = "auto"

# The usual names, best first. Letter case does not matter.
FEATURES = (
    *("node_features", "attr_matrix", "features", "feature", "feats", "feat", "node_feat", "node_feats"),
    *("attributes", "attrs", "attr", "x"),
)
LABELS = ("node_labels", "labels", "label", "node_label", "y", "targets", "target", "classes", "class", "group", "gnd")
EDGE_LISTS = ("edges", "edge_index", "edge_list", "edgelist")
EDGE_ENDS = (("src", "dst"), ("source", "target"), ("sources", "targets"), ("senders", "receivers"), ("row", "col"))
MATRICES = ("adj", "adjacency", "adj_matrix", "adjacency_matrix", "a", "network", "w")
WEIGHTS = ("edge_weights", "edge_weight", "weights", "weight")

# A CSR matrix may be stored as four arrays, whose names have one of these prefixes.
CSR_FEATURES = ("attr_", "attr_matrix.", "features_")
CSR_LABELS = ("labels_",)
CSR_MATRICES = ("adj_", "adj_matrix.")

# A part of a split is named by one of its words, in one of these forms.
PART_WORDS = {"train": ("train", "training"), "val": ("val", "valid", "validation"), "test": ("test",)}
MASK_FORMS = ("{}_masks", "{}_mask", "mask_{}")
NODE_LIST_FORMS = ("{}_idx", "idx_{}", "{}_index", "{}_indices", "{}_ids", "{}_nodes", "{}")


@dataclass(frozen=True, eq=False)
class EdgeList:
    """`[2, edges]` node numbers as the file counts them. Unlike a matrix, they do not say how many nodes there are."""

    ends: Named
    weights: Named | None


def raw_graph(file: ArrayFile, label: str | None = AUTO, adjacency: str = AUTO) -> RawGraph:
    """`label` and `adjacency` name the arrays of labels and of edges, where those have no usual name."""
    # What the user names is taken first, and `target` is an end of the edges before it is the labels.
    y = None if label in (AUTO, None) else file.take(str(label))
    links = None if adjacency == AUTO else _named_links(file, adjacency)
    x = _usual_array(file, CSR_FEATURES, FEATURES)
    links = links or usual_links(file)
    if links is None:
        raise _no_edges(file)
    y = y or _usual_array(file, CSR_LABELS, LABELS)
    masks, node_lists = split_arrays(file)

    notes: list[str] = []
    first_node = _first_node(file, links, list(node_lists.values()), notes)
    edges = _numbered_edges(links, first_node, per_node=x or y) if isinstance(links, EdgeList) else links
    require_within(edges.nodes, "nodes", file.path)
    for part, node_list in node_lists.items():
        masks[part] = mask_of(_from_zero(node_list, first_node), edges.nodes)

    ids = _ids(file, edges.nodes, notes)
    class_names = file.take_texts("class_names")
    notes.extend(_unused_array_notes(file, edges))
    if label is None:
        y = None
    unlabelled_title = f"{file.path}, with neither node_labels nor labels,"
    return RawGraph(file.path.stem, edges, x, y, masks, class_names, ids, notes, unlabelled_title, file.disk)


def _usual_array(file: ArrayFile, csr_prefixes: Sequence[str], names: Sequence[str]) -> Named | None:
    prefix = file.find_csr(csr_prefixes)
    if prefix is not None:
        return file.take_csr(prefix)
    return file.take_first(names)


def usual_links(file: ArrayFile) -> Edges | EdgeList | None:
    if prefix := file.find_csr(CSR_MATRICES):
        return _csr_edges(file, prefix)
    if key := file.find(EDGE_LISTS):
        return _edge_list(file, _take_edges(file, key))
    for source_name, target_name in EDGE_ENDS:
        source_key = file.find([source_name])
        target_key = file.find([target_name])
        if source_key and target_key:
            return _edges_between(file, source_key, target_key)
    if key := file.find(MATRICES):
        return Edges.of_matrix(_take_edges(file, key), file.disk)
    return None


def _named_links(file: ArrayFile, name: str) -> Edges | EdgeList:
    """The edges that `dataset.adjacency` names: a matrix, a list of pairs, or the prefix of a CSR matrix."""
    if prefix := file.find_csr([f"{name}_", f"{name}."]):
        return _csr_edges(file, prefix)
    array = _take_edges(file, name)
    if sp.issparse(array.values) or _is_square(array.values.shape):
        return Edges.of_matrix(array, file.disk)
    return _edge_list(file, array)


def _take_edges(file: ArrayFile, key: str) -> Named:
    _require_few_edges(file, key)
    return file.take(key)


def _require_few_edges(file: ArrayFile, key: str) -> None:
    """Refuse by an array's header, before it is loaded."""
    if key in file.keys and (shape := file.shape(key)):
        require_within(max(shape), "edges", file.path)


def _csr_edges(file: ArrayFile, prefix: str) -> Edges:
    _require_few_edges(file, prefix + "data")
    return Edges.of_matrix(file.take_csr(prefix), file.disk)


def _edge_list(file: ArrayFile, array: Named) -> EdgeList:
    """From `[edges, 2]` or `[2, edges]` node numbers."""
    pairs = array.dense().numeric() if array.values.size else np.empty((0, 2), np.int64)
    if pairs.ndim != 2 or 2 not in pairs.shape:
        raise array.misshapen("[edges, 2]")
    has_row_for_each_edge = pairs.shape[1] == 2
    if pairs.shape == (2, 2) and array.name.endswith("edge_index"):  # PyG's name, and so PyG's layout
        has_row_for_each_edge = False
    ends = pairs.T if has_row_for_each_edge else pairs
    return EdgeList(Named(array.name, ends), file.take_first(WEIGHTS))


def _edges_between(file: ArrayFile, source_key: str, target_key: str) -> EdgeList:
    sources = _take_edges(file, source_key).dense()
    targets = _take_edges(file, target_key).dense()
    if sources.numeric().shape != targets.numeric().shape:
        raise targets.misshapen(f"as long as {source_key}")
    pairs = file.disk.stacked(_side_by_side(sources.values.ravel(), targets.values.ravel()))
    return EdgeList(Named(sources.name, pairs.T), file.take_first(WEIGHTS))


def _side_by_side(sources: np.ndarray, targets: np.ndarray) -> Iterator[np.ndarray]:
    for edges, block in mapped.row_blocks(sources):
        yield np.column_stack([block, targets[edges]])
        mapped.release(targets)


def _no_edges(file: ArrayFile) -> UserError:
    contents = some(file.keys, MOST_SHOWN) or "no arrays"
    squares = [key for key in file.unused_keys if _is_square(file.shape(key))]
    if squares:
        cure = f"Set dataset.adjacency={squares[0]} if that is the adjacency matrix (with dataset=file)."
    else:
        cure = "It needs a list named edges or a matrix named adj. With dataset=file, dataset.adjacency names another."
    return UserError(f"{file.path} has {contents}, but no edges under a usual name.\n{cure}")


def _is_square(shape: tuple[int, ...] | None) -> bool:
    """MATLAB's single numbers have the shape (1, 1), and do not count."""
    return shape is not None and len(shape) == 2 and shape[0] == shape[1] > 1


def split_arrays(file: ArrayFile) -> tuple[dict[str, Named], dict[str, Named]]:
    """The parts of a split that are masks, and those that are lists of node numbers."""
    masks = {}
    node_lists = {}
    for part, words in PART_WORDS.items():
        if mask := file.take_first(_names(words, MASK_FORMS)):
            masks[part] = mask
        elif array := file.take_first(_names(words, NODE_LIST_FORMS)):
            array = array.dense()
            if _is_mask(array):
                masks[part] = array
            else:
                node_lists[part] = array
    return masks, node_lists


def _names(words: Sequence[str], forms: Sequence[str]) -> list[str]:
    return [form.format(word) for word in words for form in forms]


def _is_mask(array: Named) -> bool:
    """More than two values that are all 0 or 1 cannot be a list of different nodes."""
    values = array.numeric()
    return values.size > 2 and bool(np.isin(values, (0, 1)).all())


def _first_node(file: ArrayFile, links: Edges | EdgeList, node_lists: list[Named], notes: list[str]) -> int:
    """The number of the first node, for all of a file's lists alike. SciPy writes .mat files that count from 0."""
    if isinstance(links, EdgeList):
        node_lists = [links.ends, *node_lists]
    if not file.counts_from_one or not node_lists:
        return 0
    if any((node_list.values == 0).any() for node_list in node_lists):
        notes.append(f"The lists of nodes in {file.path.name} count from 0, as one of them holds a 0.")
        return 0
    notes.append(f"The lists of nodes in {file.path.name} count from 1, as none of them holds a 0.")
    return 1


def _from_zero(node_list: Named, first_node: int) -> Named:
    if first_node == 0:
        return node_list
    return Named(f"{node_list.name} - 1", node_list.values - first_node)


def _numbered_edges(edge_list: EdgeList, first_node: int, per_node: Named | None) -> Edges:
    """There are as many nodes as an array has rows, or else as the edges name."""
    ends = _from_zero(edge_list.ends, first_node)
    if per_node is not None and per_node.values.ndim > 0:
        nodes = per_node.values.shape[0]
    elif ends.values.size:
        nodes = int(np.nan_to_num(ends.values).max(initial=0)) + 1
    else:
        nodes = 0
    return Edges(nodes, ends, edge_list.weights)


def _ids(file: ArrayFile, nodes: int, notes: list[str]) -> list[str] | None:
    ids = file.take_texts("node_names") or file.take_texts("node_ids")
    if len(ids) == len(set(ids)) == nodes:
        return ids
    if ids:
        notes.append("node_names does not name each node once, so nodes go by number.")
    return None


def _unused_array_notes(file: ArrayFile, edges: Edges) -> list[str]:
    other_matrices = []
    other_values = []
    for key in file.unused_keys:
        shape = file.shape(key) or ()
        if shape == (edges.nodes, edges.nodes):
            other_matrices.append(key)
        elif edges.nodes in shape or edges.count in shape:
            other_values.append(key)

    notes: list[str] = []
    name = file.path.name
    if other_matrices:
        notes.append(f"{name} has other square matrices: {some(other_matrices)}. To use one, set dataset.adjacency.")
    if other_values:
        cure = "To use one, name it features, labels or edge_weights."
        notes.append(
            Caution(f"{name} has values for each node or edge that are not used: {some(other_values)}. {cure}")
        )
    return notes
