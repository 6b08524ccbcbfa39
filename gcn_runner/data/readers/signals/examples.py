"""Examples as their source gave them, and how their columns meet the nodes of a graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import is_labelled
from gcn_runner.data.labels import Labels
from gcn_runner.data.masks import splits_of
from gcn_runner.data.signals import Signals, name_under, require_same_nodes, treatment_of, without_edges
from gcn_runner.data.wording import counted, natural, some
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import SignalFiles

ABSENT = -1  # the position of a name that a list lacks
MISMATCH_CURE = (
    "Set dataset.missing=drop to use only the nodes that both have, or dataset.missing=add to use all: "
    "one that the graph lacks is then isolated, and one without values is blank."
)


class NamedGraph(NamedTuple):
    """`title` is what a message calls it. Row i of the adjacency is the node `nodes[i]`."""

    title: str
    nodes: Sequence[str]
    adjacency: sp.csr_array


@dataclass(frozen=True, eq=False)
class Examples:
    """Signals in their source's order of nodes, before they meet a graph.

    Attributes:
        name: What tables call the data set.
        title: What a message calls the source.
        values: `[examples, nodes, channels]`, float32, in which NaN is a blank.
        masks: `[splits, examples]` for each part of a split.
        graph: The source's own, if it has edges.
    """

    name: str
    title: str
    values: np.ndarray
    nodes: Sequence[str]
    labels: Labels
    masks: Mapping[str, np.ndarray]
    ids: Sequence[str] | None = None
    graph: NamedGraph | None = None

    def on(self, nodes: Sequence[str]) -> np.ndarray:
        """`[examples, len(nodes) · channels]`, where a node that the source lacks is blank."""
        positions = _positions(nodes, self.nodes)
        values = self.values[:, positions]
        values[:, positions == ABSENT] = np.nan
        return np.ascontiguousarray(values.reshape(len(values), -1))


def signals_of(
    examples: Examples, graph: NamedGraph | None, dataset: SignalFiles, treatment: Treatment | None, notes: list[str]
) -> Signals:
    """The nodes are in the natural order of their names, so that the order of the columns changes no result.

    With a saved `treatment` they are those of the stored model, which also has the graph.
    """
    channels = examples.values.shape[2]
    domain = None
    if treatment is not None:
        require_same_nodes(treatment, examples.title, _unified(examples.nodes), channels)
        nodes = treatment["nodes"]
        unknown = _without(examples.nodes, nodes)
        if unknown:
            notes.append(f"Left out {counted(len(unknown), 'column')} that the model does not read: {some(unknown)}.")
    elif graph is None:
        nodes = sorted(_unified(examples.nodes), key=natural)
        notes.append(f"There are no edges, so the training examples give each node its {dataset.neighbours} nearest.")
    else:
        nodes = _joined(examples, graph, dataset.missing, notes)
        domain = _on_nodes(graph, nodes)
    if treatment is None:
        treatment = treatment_of(dataset, nodes, channels, domain)

    values = examples.on(nodes)
    blanks = int(np.isnan(values).sum())
    if blanks:
        filling = "the training examples' mean" if treatment["scaling"] == "standard" else "0"
        notes.append(f"Filled {counted(blanks, 'blank value')} with {filling}.")
    labels = examples.labels
    splits = splits_of(examples.masks, is_labelled(labels.values), examples.title, notes)
    return Signals(
        name=name_under(treatment, examples.name),
        adjacency=without_edges(len(values)),
        features=values,
        labels=labels.values,
        label_names=labels.names,
        splits=splits,
        ids=examples.ids,
        treatment=treatment,
        notes=tuple(notes),
        domain=domain,
    )


def _joined(examples: Examples, graph: NamedGraph, missing: str, notes: list[str]) -> list[str]:
    """The nodes that both have or, under `dataset.missing=add`, that either has."""
    only_in_examples = _without(examples.nodes, graph.nodes)
    only_in_graph = _without(graph.nodes, examples.nodes)
    shared = _without(examples.nodes, only_in_examples)
    lacks = []
    if only_in_examples:
        columns = counted(len(only_in_examples), "column")
        lacks.append(f"{graph.title} lacks {columns} of {examples.title}: {some(only_in_examples)}.")
    if only_in_graph:
        nodes = counted(len(only_in_graph), "node")
        lacks.append(f"{examples.title} lacks {nodes} of {graph.title}: {some(only_in_graph)}.")
    mismatch = " ".join(lacks)

    if not shared:
        raise UserError(f"{mismatch}\nThey have no node in common. Name each column as the edges name its node.")
    if not mismatch:
        return shared
    if missing == "error":
        raise UserError(f"{mismatch}\n{MISMATCH_CURE}")
    if missing == "drop":
        notes.append(f"{mismatch} These are dropped.")
        return shared
    notes.append(f"{mismatch} These are added.")
    return sorted([*shared, *only_in_examples, *only_in_graph], key=natural)


def _on_nodes(graph: NamedGraph, nodes: Sequence[str]) -> sp.csr_array:
    """The edges between these nodes, in their order. One that the graph lacks is isolated."""
    positions = _positions(nodes, graph.nodes)
    present = np.flatnonzero(positions != ABSENT)
    ones = np.ones(len(present), np.float32)
    selection = sp.csr_array((ones, (present, positions[present])), shape=(len(nodes), len(graph.nodes)))
    return sp.csr_array(selection @ graph.adjacency @ selection.T).sorted_indices()


def _unified(names: Sequence[str]) -> list[str]:
    """Accented letters that look alike are alike, whichever program wrote them."""
    return [normalize("NFC", name) for name in names]


def _without(names: Sequence[str], others: Sequence[str]) -> list[str]:
    return sorted(set(_unified(names)) - set(_unified(others)), key=natural)


def _positions(names: Sequence[str], among: Sequence[str]) -> np.ndarray:
    """Where each name is among the others, or `ABSENT`."""
    position_of = {name: position for position, name in enumerate(_unified(among))}
    return np.array([position_of.get(name, ABSENT) for name in names], np.int64)
