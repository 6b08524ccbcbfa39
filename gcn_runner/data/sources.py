"""From a data set's settings to its graph."""

from pathlib import Path

from gcn_runner.data import features
from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.readers import heterophilous, planetoid, pyg, synthetic, whole_file
from gcn_runner.errors import UserError
from gcn_runner.settings import datasets


def load_graph(
    dataset: datasets.Dataset,
    data_dir: Path,
    cache_dir: Path,
    treatment: Treatment | None = None,
    labelled: bool = True,
) -> Graph:
    """Read or make the graph. With a saved `treatment`, its features get that treatment and no other.

    It must have classes to train on, unless there is a `treatment` or `labelled` is false.
    """
    match dataset:
        case datasets.Csv():
            from gcn_runner.data.readers.tables.graph import read_csv  # imports DuckDB

            return read_csv(dataset, treatment, labelled)
        case datasets.File():
            return whole_file.read_file(dataset, treatment, labelled)
        case datasets.Npz():
            return whole_file.read_npz(dataset, treatment, labelled)
        case datasets.Pyg():
            return pyg.read_pyg(dataset, data_dir, cache_dir, treatment, labelled)
        case datasets.Heterophilous():
            return heterophilous.read_heterophilous(dataset, data_dir, treatment)
        case datasets.Planetoid():
            return planetoid.read_planetoid(dataset, data_dir, cache_dir, treatment)
        case datasets.Sbm():
            return synthetic.sbm(dataset, treatment)
        case datasets.Karate():
            return _featureless(synthetic.karate(), treatment)
        case datasets.Uniform():
            return _featureless(synthetic.uniform(dataset), treatment)
        case datasets.InMemory():
            raise UserError("That graph was passed from Python and is not on disk. Name one with dataset=.")


def _featureless(graph: Graph, treatment: Treatment | None) -> Graph:
    if treatment is not None and treatment["kind"] != "identity":
        raise features.of_another_kind(treatment, graph.name, "no features")
    return graph
