"""The graph that some settings call for."""

import logging
from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter

from gcn_runner.data.graph import Graph
from gcn_runner.data.sources import load_graph
from gcn_runner.data.wording import Caution
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Dataset
from gcn_runner.settings.run import Settings

log = logging.getLogger(__name__)

FETCHING = ("url", "timeout")
COLUMNS = ("id", "label", "source", "target", "weight", "unlabelled")


def graph_of(settings: Settings, dataset: Dataset | None = None, treatment: Mapping[str, Any] | None = None) -> Graph:
    return noted(load_graph(dataset or settings.dataset, settings.data_dir, settings.cache_dir, treatment))


def any_graph_of(settings: Settings, dataset: Dataset | None = None) -> Graph:
    """The graph, for a task that needs no labels."""
    return noted(load_graph(dataset or settings.dataset, settings.data_dir, settings.cache_dir, labelled=False))


def noted(graph: Graph) -> Graph:
    """Tell the user what the reader did."""
    for note in graph.notes:
        log.log(logging.WARNING if isinstance(note, Caution) else logging.INFO, "%s", note)
    return graph


def names_a_dataset(settings: Settings) -> bool:
    keys = (key.partition(".") for key in settings.given)
    return any(group == "dataset" and key not in (*FETCHING, "scaling") for group, _, key in keys)


def dataset_after(saved: Mapping[str, Any], settings: Settings) -> Dataset:
    """The data set of a saved run, unless the user names another. A new table inherits its columns' names."""
    if not names_a_dataset(settings):
        if saved["name"] == "pyg":  # a run's folder chooses neither what is instantiated nor whom to download from
            raise UserError(f"Name the data set again: dataset=pyg dataset.cls={saved['cls']}, with its args.")
        own = {key: value for key, value in settings.dataset if key in FETCHING and key in saved}
        return TypeAdapter(Dataset).validate_python({**saved, **own})
    if saved["name"] != settings.dataset.name or saved["name"] not in ("csv", "file"):
        return settings.dataset
    inherited = {key: saved[key] for key in COLUMNS if key in saved and f"dataset.{key}" not in settings.given}
    return TypeAdapter(Dataset).validate_python(settings.dataset.model_dump() | inherited)


def facts_line(graph: Graph) -> str:
    facts = graph.facts
    return (
        f"{graph.name}: {facts['nodes']:,} nodes, {facts['edges']:,} edges, {facts['self_loops']:,} self-loops, "
        f"{facts['isolated']:,} isolated, {facts['features']:,} features, {facts['classes']:,} classes"
    )
