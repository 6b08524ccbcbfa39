"""From a data set's settings to its graph."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gcn_runner.data import npz, planetoid, pyg, synthetic
from gcn_runner.data.graph import Graph, identity_features
from gcn_runner.data.wording import counted
from gcn_runner.errors import UserError
from gcn_runner.settings import datasets


def load_graph(
    dataset: datasets.Dataset, data_dir: Path, cache_dir: Path, encoding: Mapping[str, Any] | None = None
) -> Graph:
    """Read or make the graph. With a saved `encoding`, its features get that treatment and no other."""
    match dataset:
        case datasets.Csv():
            from gcn_runner.data.tables import read_csv  # imports DuckDB

            return read_csv(dataset, encoding)
        case datasets.Npz():
            return npz.read_npz(dataset, encoding)
        case datasets.Pyg():
            return pyg.read_pyg(dataset, data_dir, cache_dir, encoding)
        case datasets.Planetoid():
            graph = planetoid.read_planetoid(dataset, data_dir, cache_dir)
        case datasets.Karate():
            graph = synthetic.karate()
        case datasets.Sbm():
            graph = synthetic.sbm(dataset)
        case datasets.Uniform():
            graph = synthetic.uniform(dataset)
        case datasets.InMemory():
            raise UserError("That graph was passed from Python and is not on disk. Name one with dataset=.")
    return graph if encoding is None else _as_saved(graph, encoding)


def _as_saved(graph: Graph, encoding: Mapping[str, Any]) -> Graph:
    """A built-in graph's features come scaled, so they suit a saved encoding or they do not."""
    if encoding == graph.encoding:
        return graph
    if encoding["kind"] == "identity":
        return replace(graph, features=identity_features(graph.nodes), encoding=encoding)
    has = "no features" if graph.encoding["kind"] == "identity" else f"{graph.encoding['width']:,} word counts"
    width = encoding["width"] + len(encoding.get("categories", {}))
    raise UserError(
        f"The model was trained on {counted(width, 'feature')} of another kind, and {graph.name} has {has}.\n"
        "Predict on a graph with the same features."
    )
