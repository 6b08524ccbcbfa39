"""The graph that signals live on, from any file that the other readers take edges from."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.labels import LabelReader
from gcn_runner.data.readers import opening, whole_file
from gcn_runner.data.readers.signals.examples import Examples, NamedGraph
from gcn_runner.data.readers.tables import edge_files, formats
from gcn_runner.data.readers.tables.edge_table import read_all_edges
from gcn_runner.data.readers.tables.nodes import Ids
from gcn_runner.data.readers.tables.sheet import Sheet, Slot, slots
from gcn_runner.data.wording import Caution
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import File, SignalFiles

WHOLE_FILES = (*whole_file.WITH_ATTRIBUTES, ".npz", ".mat")


def graph_in_file(
    path: Path, examples: Examples, dataset: SignalFiles, reader: LabelReader, notes: list[str]
) -> NamedGraph:
    if opening.suffix(path) in WHOLE_FILES:
        return _whole_file(path, examples, dataset, reader, notes)
    opening.refuse_other_kinds(path, "edges", edge_files.SUFFIXES)

    def load(slot: Slot, ids: Ids) -> Sheet:
        return edge_files.read_edge_file(slot, path, dataset.as_tables(), notes, ids)

    is_matrix = opening.suffix(path) == ".mtx"
    return graph_in_sheet(load, examples, dataset, notes, has_every_node=is_matrix)


def graph_in_sheet(
    load: Callable[[Slot, Ids], Sheet],
    examples: Examples,
    dataset: SignalFiles,
    notes: list[str],
    has_every_node: bool = False,
) -> NamedGraph:
    """The columns' names help to tell the edges' header from an edge. A list has only the nodes that it names."""
    with slots("nodes", "edges") as (node_slot, edge_slot):
        rows = ([name] for name in examples.nodes)
        ids = Ids.of(formats.from_rows(node_slot, Path(examples.title), ["id"], rows, formats.numbered("node")), 0)
        sheet = load(edge_slot, ids)
        adjacency, names, is_named = read_all_edges(sheet, ids, dataset.as_tables(), notes)
    kept = np.flatnonzero(is_named | has_every_node)
    return NamedGraph(sheet.path.name, [names[node] for node in kept], sp.csr_array(adjacency[kept][:, kept]))


def _whole_file(
    path: Path, examples: Examples, dataset: SignalFiles, reader: LabelReader, notes: list[str]
) -> NamedGraph:
    """Only its edges and the names of its nodes are read."""
    settings = File(
        name="file", path=path, label=None, split=None, weight=dataset.weight, features=(), encoding=dataset.encoding
    )
    graph = whole_file.read_file(settings, None, reader.lenient())
    notes += [note for note in graph.notes if isinstance(note, Caution)]
    if graph.ids is None:
        return numbered_graph(path.name, graph.adjacency, examples, notes)
    return NamedGraph(path.name, graph.ids, graph.adjacency)


def numbered_graph(title: str, adjacency: sp.csr_array, examples: Examples, notes: list[str]) -> NamedGraph:
    """Nodes without names are the columns 0, 1, ..., or else the columns in their order."""
    numbers: Sequence[str] = [str(node) for node in range(adjacency.shape[0])]
    if set(examples.nodes) <= set(numbers):
        return NamedGraph(title, numbers, adjacency)
    if len(numbers) != len(examples.nodes):
        raise UserError(
            f"{title} has {len(numbers):,} nodes without names, and {examples.title} has {len(examples.nodes):,}.\n"
            "Give both the same nodes, in the same order."
        )
    notes.append(f"The nodes of {title} have no names, so they are those of {examples.title}, in its order.")
    return NamedGraph(title, examples.nodes, adjacency)
