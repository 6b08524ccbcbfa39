"""From a data set's settings to its graph."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gcn_runner.data.graph import Graph, identity_features
from gcn_runner.data.readers import npz, planetoid, pyg, synthetic
from gcn_runner.data.wording import counted
from gcn_runner.errors import UserError
from gcn_runner.settings import datasets


def load_graph(
    dataset: datasets.Dataset, data_dir: Path, cache_dir: Path, treatment: Mapping[str, Any] | None = None
) -> Graph:
    """Read or make the graph. With a saved `treatment`, its features get that treatment and no other."""
    match dataset:
        case datasets.Csv():
            from gcn_runner.data.readers.tables.graph import read_csv  # imports DuckDB

            return read_csv(dataset, treatment)
        case datasets.Npz():
            return npz.read_npz(dataset, treatment)
        case datasets.Pyg():
            return pyg.read_pyg(dataset, data_dir, cache_dir, treatment)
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
    return graph if treatment is None else _as_saved(graph, treatment)


def _as_saved(graph: Graph, treatment: Mapping[str, Any]) -> Graph:
    """A built-in graph's features come scaled, so they suit a saved treatment or they do not."""
    if treatment == graph.treatment:
        return graph
    if treatment["kind"] == "identity":
        return replace(graph, features=identity_features(graph.nodes), treatment=treatment)
    has = "no features" if graph.treatment["kind"] == "identity" else f"{graph.treatment['width']:,} word counts"
    width = treatment["width"] + len(treatment.get("categories", {}))
    raise UserError(
        f"The model was trained on {counted(width, 'feature')} of another kind, and {graph.name} has {has}.\n"
        "Predict on a graph with the same features."
    )
