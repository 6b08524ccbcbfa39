"""Signals that are already Python objects."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.features import Treatment
from gcn_runner.data.labels import LabelReader
from gcn_runner.data.masks import PARTS
from gcn_runner.data.readers.array_file import ArrayFile
from gcn_runner.data.readers.in_memory import adjacency_of, is_frame, is_networkx
from gcn_runner.data.readers.pyg_data import as_array
from gcn_runner.data.readers.signals import arrays, table
from gcn_runner.data.readers.signals.edges import graph_in_sheet, numbered_graph
from gcn_runner.data.readers.signals.examples import Examples, NamedGraph, signals_of
from gcn_runner.data.readers.tables import formats
from gcn_runner.data.readers.tables.nodes import Ids
from gcn_runner.data.readers.tables.sheet import Sheet, Slot, slots
from gcn_runner.data.signals import Signals
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import SignalFiles

NAME = "python"
GRAPH = "the graph"


def signals_from_python(data: Any, dataset: SignalFiles, reader: LabelReader) -> Signals:
    """`data` is the examples, or a pair of them and their graph.

    The examples are a data frame, a dict of the arrays that an .npz file would hold, or the array of signals alone.
    The graph is a data frame of edges, a networkx graph, a PyG `Data` or an adjacency matrix.
    """
    source, edges = _parts_of(data)
    notes: list[str] = []
    examples = _examples(source, dataset, None, reader, notes)
    graph = examples.graph if edges is None else _graph(edges, examples, dataset, notes)
    return signals_of(examples, graph, dataset, None, notes)


def new_signals(data: Any, reader: LabelReader, treatment: Treatment) -> Signals:
    """For a stored model, which has its own graph and reads the columns of its own nodes."""
    source, _ = _parts_of(data)
    dataset = SignalFiles(name="signals", id=None, label=None, split=None)
    notes: list[str] = []
    return signals_of(_examples(source, dataset, treatment, reader, notes), None, dataset, treatment, notes)


def _parts_of(data: Any) -> tuple[Any, Any]:
    """The examples, and their graph or None."""
    if isinstance(data, tuple) and len(data) == 2:
        return data
    return data, None


def _examples(
    source: Any, dataset: SignalFiles, treatment: Treatment | None, reader: LabelReader, notes: list[str]
) -> Examples:
    if is_frame(source):
        with slots("signals") as (slot,):
            sheet = formats.from_frame(slot, Path("the frame of signals"), source)
            return table.examples_in(sheet, NAME, dataset, treatment, reader, notes)
    if isinstance(source, Mapping):
        return arrays.examples_in(_GivenArrays(source), NAME, dataset, reader, notes)
    if not hasattr(source, "shape"):
        raise UserError(
            f"The signals are a {type(source).__name__}.\n"
            "Pass a data frame with a row for each example, or a dict such as {'signals': x, 'labels': y}."
        )
    return arrays.examples_in(_GivenArrays({"signals": source}), NAME, dataset, reader, notes)


def _graph(edges: Any, examples: Examples, dataset: SignalFiles, notes: list[str]) -> NamedGraph:
    if is_frame(edges):
        return graph_in_sheet(partial(_sheet_of, edges), examples, dataset, notes)
    adjacency = sp.csr_array(adjacency_of(edges), dtype=np.float32)
    if is_networkx(edges):
        return NamedGraph(GRAPH, [formats.as_cell(node) for node in edges], adjacency)
    return numbered_graph(GRAPH, adjacency, examples, notes)


def _sheet_of(edges: Any, slot: Slot, ids: Ids) -> Sheet:
    return formats.from_frame(slot, Path("the frame of edges"), edges)


class _GivenArrays(ArrayFile):
    def __init__(self, by_name: Mapping[str, Any]) -> None:
        super().__init__(Path("the arrays"), map(str, by_name))
        self._by_name = by_name

    def shape(self, key: str) -> tuple[int, ...] | None:
        return self.load(key).shape

    def load(self, key: str) -> Any:
        values = as_array(self._by_name[key])
        return values.astype(str) if values.dtype == object else values  # as pandas holds text


def as_arrays(signals: Signals) -> dict[str, Any]:
    """What `signals_from_python` reads back. The signals are not yet scaled."""
    nodes = signals.treatment["nodes"]
    by_name = {
        "signals": signals.features.reshape(len(signals.labels), len(nodes), -1),
        "nodes": np.array(nodes),
        "labels": signals.labels,
        "class_names": np.array(signals.label_names),
    }
    if signals.domain is not None:
        by_name["adjacency"] = signals.domain
    if signals.ids is not None:
        by_name["ids"] = np.array(signals.ids)
    if not signals.splits:
        return by_name
    for part in PARTS:
        masks = np.zeros((len(signals.splits), len(signals.labels)), bool)
        for mask, split in zip(masks, signals.splits, strict=True):
            mask[split.parts[part]] = True
        by_name[f"{part}_masks"] = masks
    return by_name
