"""Reads graphs as a run does: with the defaults in conf/dataset/, and a few settings on top."""

from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import yaml
from pydantic import TypeAdapter

from gcn_runner.data.sources import load_graph
from gcn_runner.data.wording import Caution
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Dataset
from gcn_runner.targets.classification.labels import ClassReader

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "tests" / "samples" / "tables"
CASES = ROOT / "tests" / "samples" / "cases"
CLASSES = ClassReader()
NODES = "id,label\na,p\nb,q\nc,p\n"
EDGES = "source,target\na,b\nb,c\n"


def load(name, folder, saved=None, labelled=True, reader=CLASSES, **settings):
    defaults = yaml.safe_load((ROOT / "conf" / "dataset" / f"{name}.yaml").read_text())
    dataset = TypeAdapter(Dataset).validate_python({**defaults, **settings})
    return load_graph(dataset, folder, folder / "cache", reader if labelled else reader.lenient(), saved)


def read(folder, nodes=NODES, edges=EDGES, saved=None, **settings):
    """The graph in two tables, each given as text or bytes."""
    paths = {"nodes": folder / "nodes.csv", "edges": folder / "edges.csv"}
    for path, content in zip(paths.values(), (nodes, edges), strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load("csv", folder, saved, **paths, **settings)


@contextmanager
def refused(*phrases):
    with pytest.raises(UserError) as caught:
        yield
    message = str(caught.value)
    assert message.count("\n") <= 1, message
    assert all(phrase in message for phrase in phrases), message


def dense(matrix):
    return matrix.toarray() if sp.issparse(matrix) else matrix


def edges_of(graph):
    """Each undirected edge's weight, under the sorted ids of its ends."""
    assert (graph.adjacency != graph.adjacency.T).nnz == 0
    ids = graph.ids or range(graph.nodes)
    upper = sp.triu(graph.adjacency).tocoo()
    return {
        tuple(sorted((ids[row], ids[column]))): float(weight)
        for row, column, weight in zip(upper.row, upper.col, upper.data, strict=True)
    }


def labels_of(graph):
    return [graph.label_names[label] if label >= 0 else None for label in graph.labels]


def noted(graph, phrase):
    return any(phrase in note for note in graph.notes)


def warnings_of(graph):
    return [note for note in graph.notes if isinstance(note, Caution)]


def standardized(values):
    values = np.array(values, float)
    return np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values))
