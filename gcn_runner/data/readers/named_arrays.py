"""A graph from a file of named arrays, such as .npz or .mat, by the names that people usually give them."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.labels import PARTS, texts
from gcn_runner.data.limits import require_within
from gcn_runner.data.readers.arrays import Edges, Named, RawGraph, mask_of
from gcn_runner.data.wording import Caution, some
from gcn_runner.errors import UserError

CSR_PARTS = ("data", "indices", "indptr", "shape")
# Best first. Letter case does not matter.
FEATURES = "node_features attr_matrix features feature feats feat node_feat node_feats attributes attrs attr x"
LABELS = "node_labels labels label node_label y targets target classes class group gnd"
EDGE_LISTS = "edges edge_index edge_list edgelist"
EDGE_ENDS = (("src", "dst"), ("source", "target"), ("sources", "targets"), ("senders", "receivers"), ("row", "col"))
MATRICES = "adj adjacency adj_matrix adjacency_matrix a network w"
WEIGHTS = "edge_weights edge_weight weights weight"
PART_WORDS = {"train": "train training", "val": "val valid validation", "test": "test"}


class Arrays(ABC):
    """A file's arrays, each loaded only when it is asked for.

    Attributes:
        first: The number of the first node, in a language that does not count from 0.
    """

    first = 0

    def __init__(self, path: Path, keys: list[str]) -> None:
        self.path, self.keys, self.used = path, keys, set[str]()

    @abstractmethod
    def shape(self, key: str) -> tuple[int, ...] | None:
        """An array's shape, or None if it holds objects."""

    @abstractmethod
    def load(self, key: str) -> Any: ...

    def array(self, key: str) -> Any:
        if key not in self.keys:
            raise UserError(f"{self.path} has no array {key!r}.\nIt has {some(self.keys, 20)}.")
        if key.lower() in EDGE_LISTS.split() or key.startswith("adj"):
            require_within(max(self.shape(key) or (), default=0), "edges", self.path)
        self.used.add(key)
        return self.load(key)

    def key(self, names: str) -> str | None:
        """The first of these names that an unused array has."""
        free = [key for key in self.keys if key not in self.used]
        return next((key for name in names.split() for key in sorted(free, reverse=True) if key.lower() == name), None)

    def named(self, names: str) -> Named | None:
        return None if (key := self.key(names)) is None else Named(f"{self.path}: {key}", self.array(key))

    def csr(self, *prefixes: str) -> Named | None:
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
        return texts(self.array(key).ravel()) if key in self.keys and self.shape(key) is not None else []

    def numbers(self, listed: Named) -> Named:
        """Node numbers as they count from 0."""
        values = listed.numeric()
        return Named(listed.name, values - self.first) if values.size and values.min() >= self.first > 0 else listed


def raw_graph(arrays: Arrays, label: str | None = "auto") -> RawGraph:
    """`label` names the array of labels, as `dataset.label` does a column."""
    y = None if label in ("auto", None) else Named(f"{arrays.path}: {label}", arrays.array(label or ""))
    x = arrays.csr("attr_", "attr_matrix.", "features_") or arrays.named(FEATURES)
    links = arrays.csr("adj_", "adj_matrix.") or _edge_list(arrays) or _square(arrays)
    if y is None:
        y = arrays.csr("labels_") or arrays.named(LABELS)
    edges = links if isinstance(links, Edges) else Edges.of_matrix(links)
    if isinstance(links, Edges) and (per_node := x or y) and per_node.values.ndim:
        edges = Edges(per_node.values.shape[0], links.ends, links.weights)
    require_within(edges.nodes, "nodes", arrays.path)
    masks = {part: mask for part in PARTS if (mask := _mask(arrays, part, edges.nodes))}
    ids, class_names = arrays.names("node_names") or arrays.names("node_ids"), arrays.names("class_names")
    usable = len(set(ids)) == len(ids) == edges.nodes
    notes = ["node_names does not name each node once, so nodes go by number."] if ids and not usable else []
    sizes = {edges.nodes, edges.ends.values.shape[-1]}
    if unused := [key for key in arrays.keys if key not in arrays.used and sizes & set(arrays.shape(key) or ())]:
        cure = "To use one, name it features, labels or edge_weights."
        notes.append(
            Caution(f"{arrays.path.name} has values for each node or edge that are not used: {some(unused)}. {cure}")
        )
    if y is None or label is None:
        y = Named(f"{arrays.path}, with neither node_labels nor labels,", np.full(edges.nodes, -1))
    return RawGraph(arrays.path.stem, edges, x, y, masks, class_names, ids if usable else None, notes)


def _edge_list(arrays: Arrays) -> Edges | None:
    """Listed edges, among as many nodes as they name."""
    if listed := arrays.named(EDGE_LISTS):
        pairs = listed.numeric() if listed.values.size else np.empty((0, 2), np.int64)
        if pairs.ndim != 2 or 2 not in pairs.shape:
            raise listed.misshapen("[edges, 2]")
        across = pairs.shape[1] != 2 or (len(pairs) == 2 and listed.name.endswith("edge_index"))
        ends = Named(listed.name, pairs if across else pairs.T)
    elif keys := next((names for names in EDGE_ENDS if all(map(arrays.key, names))), None):
        sources, targets = (Named(f"{arrays.path}: {key}", arrays.array(arrays.key(key) or key)) for key in keys)
        if sources.numeric().shape != targets.numeric().shape:
            raise targets.misshapen(f"as long as {keys[0]}")
        ends = Named(sources.name, np.stack([sources.values.ravel(), targets.values.ravel()]))
    else:
        return None
    ends = arrays.numbers(ends)
    return Edges(int(np.nan_to_num(ends.values).max(initial=0)) + bool(ends.values.size), ends, arrays.named(WEIGHTS))


def _square(arrays: Arrays) -> Named:
    if (matrix := arrays.named(MATRICES)) is None:
        raise UserError(
            f"{arrays.path} has {some(arrays.keys, 20) or 'no arrays'}, but no edges.\n"
            "It needs a list named edges or a matrix named adj, with labels and, if there are any, features."
        )
    return matrix


def _mask(arrays: Arrays, part: str, nodes: int) -> Named | None:
    def names(*forms: str) -> str:
        return " ".join(form.format(word) for word in PART_WORDS[part].split() for form in forms)

    if mask := arrays.named(names("{}_masks", "{}_mask", "mask_{}")):
        return mask
    listed = arrays.named(names("{}_idx", "idx_{}", "{}_index", "{}_indices", "{}_ids", "{}_nodes", "{}"))
    if listed is None or (nodes in listed.values.shape and np.isin(listed.numeric(), (0, 1)).all()):
        return listed
    return mask_of(arrays.numbers(listed), nodes)
