"""From a data set's settings to its graph."""

from dataclasses import replace
from pathlib import Path

from gcn_runner.data import features, signals
from gcn_runner.data.disk import Disk
from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph, is_labelled
from gcn_runner.data.labels import LabelArray, LabelReader
from gcn_runner.data.readers import heterophilous, mnist, planetoid, pyg, synthetic, whole_file
from gcn_runner.errors import UserError
from gcn_runner.settings import datasets


def load_graph(
    dataset: datasets.Dataset, data_dir: Path, cache_dir: Path, reader: LabelReader, treatment: Treatment | None = None
) -> Graph:
    """Read or make the graph, with the labels that the `reader` makes of its source's.

    With a saved `treatment` it is for prediction: its features get that treatment and no other, and it needs no labels.
    """
    if treatment is not None:
        reader = reader.lenient()
        if signals.is_for_signals(treatment) and not isinstance(dataset, datasets.SignalOptions):
            raise UserError("The model was trained on signals.\nGive it new examples with dataset=signals.")
    if isinstance(dataset, datasets.SignalOptions) and not reader.uses_labels:
        raise UserError(f"dataset={dataset.name} has a label for each signal, and this problem= predicts no labels.")
    disk = Disk.in_cache(cache_dir)
    match dataset:
        case datasets.Csv():
            from gcn_runner.data.readers.tables.graph import read_csv  # imports DuckDB

            return read_csv(dataset, treatment, reader, disk)
        case datasets.File():
            return whole_file.read_file(dataset, treatment, reader, disk)
        case datasets.Npz():
            return whole_file.read_npz(dataset, treatment, reader, disk)
        case datasets.Pyg():
            return pyg.read_pyg(dataset, data_dir, cache_dir, treatment, reader)
        case datasets.Heterophilous():
            return heterophilous.read_heterophilous(dataset, data_dir, treatment, reader)
        case datasets.Planetoid():
            return _relabelled(planetoid.read_planetoid(dataset, data_dir, cache_dir, treatment), reader)
        case datasets.Mnist():
            return _relabelled(mnist.read_mnist(dataset, data_dir, treatment), reader)
        case datasets.SignalFiles():
            from gcn_runner.data.readers.signals.files import read_signals  # imports DuckDB

            return read_signals(dataset, treatment, reader)
        case datasets.Sbm():
            return _relabelled(synthetic.sbm(dataset, treatment), reader)
        case datasets.Karate():
            return _relabelled(_featureless(synthetic.karate(), treatment), reader)
        case datasets.Uniform():
            return _relabelled(_featureless(synthetic.uniform(dataset), treatment), reader)
        case datasets.InMemory():
            raise UserError("That graph was passed from Python and is not on disk. Name one with dataset=.")


def _relabelled(graph: Graph, reader: LabelReader) -> Graph:
    """A built-in graph, whose labels are numbers with names."""
    notes = list(graph.notes)
    array = LabelArray(graph.name, graph.labels, graph.nodes, graph.label_names, is_built_in=True)
    labels = reader.read_array(array, notes)
    splits = graph.splits if is_labelled(labels.values).any() else ()
    return replace(graph, labels=labels.values, label_names=labels.names, splits=splits, notes=tuple(notes))


def _featureless(graph: Graph, treatment: Treatment | None) -> Graph:
    if treatment is not None and treatment["kind"] != "identity":
        raise features.of_another_kind(treatment, graph.name, "no features")
    return graph
