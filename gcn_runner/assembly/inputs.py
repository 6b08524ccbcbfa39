"""The graph that some settings call for, which for a task with a `source` is that of the stored run."""

import logging
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from gcn_runner.data.graph import Graph
from gcn_runner.data.sources import load_graph
from gcn_runner.data.wording import Caution
from gcn_runner.errors import UserError
from gcn_runner.results import moved
from gcn_runner.results.configs import find_config, read_config
from gcn_runner.settings.datasets import Dataset, Published
from gcn_runner.settings.problem import Problem
from gcn_runner.settings.run import Settings
from gcn_runner.targets.catalog import label_reader

log = logging.getLogger(__name__)

# Settings of a data set that say where to fetch it, or how to scale it. Typing them names no other data set.
FETCHING_KEYS = ("url", "timeout")
ADJUSTING_KEYS = (*FETCHING_KEYS, "scaling")
# Settings that a new file takes over from the stored run's, if both are of one of these kinds.
INHERITED_KEYS = ("id", "label", "source", "target", "weight", "unlabelled", "adjacency")
INHERITING_KINDS = ("csv", "file", "signals")


def training_graph(settings: Settings) -> Graph:
    """The graph to train on. Its notes are not yet shown, since a search may read it many times."""
    return load_graph(settings.dataset, settings.data_dir, settings.cache_dir, label_reader(settings.problem))


def graph_of(
    settings: Settings,
    dataset: Dataset | None = None,
    treatment: Mapping[str, Any] | None = None,
    problem: Problem | None = None,
) -> Graph:
    """The last three are a stored run's, where they take the place of the settings'."""
    dataset = dataset or settings.dataset
    reader = label_reader(problem or settings.problem)
    return noted(load_graph(dataset, _data_dir(dataset, settings), settings.cache_dir, reader, treatment))


def any_graph_of(settings: Settings, dataset: Dataset | None = None, problem: Problem | None = None) -> Graph:
    """The graph, for a task that needs no labels."""
    dataset = dataset or settings.dataset
    reader = label_reader(problem or settings.problem).lenient()
    return noted(load_graph(dataset, _data_dir(dataset, settings), settings.cache_dir, reader))


def _data_dir(dataset: Dataset, settings: Settings) -> Path:
    """Where the stored run found its files, if they are still there and the user names no other folder.

    That holds only for files with pinned checksums. PyG would unpickle what it finds in a folder.
    """
    if settings.source is None or "data_dir" in settings.given or not isinstance(dataset, Published):
        return settings.data_dir
    try:
        stored_data_dir = read_config(find_config(settings.source)).get("data_dir")
    except UserError:  # a checkpoint can be used without the rest of its run
        return settings.data_dir
    return moved.data_dir_beside(settings.source, str(stored_data_dir), dataset.name) or settings.data_dir


def noted(graph: Graph) -> Graph:
    """Tell the user what the reader did."""
    for note in graph.notes:
        level = logging.WARNING if isinstance(note, Caution) else logging.INFO
        log.log(level, "%s", note)
    return graph


def names_a_dataset(settings: Settings) -> bool:
    for key in settings.given:
        group, _, setting = key.partition(".")
        if group == "dataset" and setting not in ADJUSTING_KEYS:
            return True
    return False


def dataset_after(saved: Mapping[str, Any], settings: Settings) -> Dataset:
    """The data set of a saved run, unless the user names another."""
    if names_a_dataset(settings):
        return _with_inherited_names(saved, settings)
    # A run's folder chooses neither what is instantiated nor whom to download from.
    if saved["name"] == "pyg":
        raise UserError(f"Name the data set again: dataset=pyg dataset.cls={saved['cls']}, with its args.")
    if settings.source is not None:
        saved = moved.dataset_beside(settings.source, saved)
    dataset = _validated(saved)
    if isinstance(dataset, Published):
        return dataset.model_copy(update=_fetching(dataset, settings))
    return dataset


def _with_inherited_names(saved: Mapping[str, Any], settings: Settings) -> Dataset:
    """A new table or file has the columns' names of the saved one, unless the user says otherwise."""
    kind = settings.dataset.name
    if kind != saved["name"] or kind not in INHERITING_KINDS:
        return settings.dataset
    values = settings.dataset.model_dump()
    for key in INHERITED_KEYS:
        if key in saved and f"dataset.{key}" not in settings.given:
            values[key] = saved[key]
    return _validated(values)


def _validated(values: Mapping[str, Any]) -> Dataset:
    try:
        return TypeAdapter(Dataset).validate_python(dict(values))
    except ValidationError as error:
        raise UserError(
            "The run's data set is damaged in its checkpoint, or is from a later gcn-run.\nName one with dataset=."
        ) from error


def _fetching(dataset: Published, settings: Settings) -> dict[str, Any]:
    """The data set's own address and timeout, or the user's.

    `settings.dataset` is the default one. Its address serves only the data sets that are published with it.
    """
    shipped = _shipped_settings(dataset.name)
    is_sibling = type(settings.dataset) is type(dataset)
    fetching = {}
    for key in FETCHING_KEYS:
        if is_sibling or f"dataset.{key}" in settings.given:
            fetching[key] = getattr(settings.dataset, key)
        else:
            fetching[key] = shipped[key]
    return fetching


def _shipped_settings(name: str) -> dict[str, Any]:
    """Those in conf/dataset/, where a file may build on another. A mapping among its defaults is for another group."""
    path = files("gcn_runner.conf").joinpath("dataset").joinpath(f"{name}.yaml")
    values = yaml.safe_load(path.read_bytes())
    for parent in values.pop("defaults", ()):
        if isinstance(parent, str) and parent != "_self_":
            values = _shipped_settings(parent) | values
    return values
