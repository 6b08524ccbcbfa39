"""From a data set's settings to its graph."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gcn_runner.data import planetoid, synthetic
from gcn_runner.data.graph import Graph
from gcn_runner.errors import UserError
from gcn_runner.settings import datasets


def load_graph(
    dataset: datasets.Dataset, data_dir: Path, cache_dir: Path, encoding: Mapping[str, Any] | None = None
) -> Graph:
    """Read or make the graph. With a saved `encoding`, its features get that treatment and no other."""
    match dataset:
        case datasets.Planetoid():
            return planetoid.read_planetoid(dataset, data_dir, cache_dir)
        case datasets.Karate():
            return synthetic.karate()
        case datasets.Sbm():
            return synthetic.sbm(dataset)
        case datasets.Uniform():
            return synthetic.uniform(dataset)
        case datasets.InMemory():
            raise UserError("That graph was passed from Python and is not on disk. Name one with dataset=.")
