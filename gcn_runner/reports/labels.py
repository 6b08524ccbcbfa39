"""Finds the few settings by which a set of results is told apart. Their values are a row's *labels*."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

from gcn_runner.results.metrics import Metrics
from gcn_runner.settings.keys import group_of, leaves

Labels = dict[str, str]

ALWAYS_SHOWN = ("dataset", "model", "K")
POOLED_OVER = ("seed", "runs")
ORDER_KEYS = {"K", "model.K"}  # two names for one setting
FILE_ROLES = ("target", "targets", "label", "labels", "features", "graph", "data")  # these name no data set


def labels_of(results: Sequence[Metrics], swept: Sequence[str]) -> tuple[list[str], list[Labels]]:
    """The keys to show, and each result's labels under them."""
    names = _dataset_names(results)
    values = [setting_values(metrics) | {"dataset": name} for metrics, name in zip(results, names, strict=True)]
    keys = _telling_keys(results, values, swept)
    labels = []
    for metrics, in_effect in zip(results, values, strict=True):
        known = metrics.overrides | in_effect
        labels.append({key: known.get(key, "") for key in keys})
    return keys, labels


def setting_values(metrics: Metrics) -> Labels:
    """Each setting that took effect, by its key on the command line. What a search chose is its outcome, and blank."""
    values: dict[str, Any] = {"tune": "none"} | dict.fromkeys(("tune.trials", "tune.ensemble", "tune.each_split"))
    if metrics.tuning:
        values = {"tune": metrics.tuning.name or "none", "tune.trials": metrics.tuning.budget}
        values["tune.ensemble"] = metrics.tuning.ensemble is not None
        values["tune.each_split"] = metrics.searched_each_split
    for group, settings in metrics.settings.items():
        if isinstance(settings, dict):
            values[group] = settings.get("name")
            values |= leaves(settings, is_branch=lambda key, mapping: True, prefix=f"{group}.")
    values["K"] = metrics.K
    values |= dict.fromkeys(_searched_keys(metrics, values))
    values |= {
        "dataset": metrics.dataset,
        "model": metrics.model,
        "problem": metrics.problem,
        "measure": metrics.ranked_by.key,
        "data_hash": metrics.data.hash,
        "split_hash": metrics.split.hash,
        "configuration": metrics.configuration,
    }
    return {key: _as_text(value) for key, value in values.items()}


def _searched_keys(metrics: Metrics, keys: Iterable[str]) -> set[str]:
    searched = set(metrics.tuning.chosen) if metrics.tuning else set()
    if metrics.model == "auto":  # it chooses a whole model and its training, but for what was typed
        of_the_model = {key for key in keys if group_of(key) in ("K", "model", "train")}
        searched |= of_the_model - set(metrics.overrides)
    if searched & ORDER_KEYS:
        searched |= ORDER_KEYS
    return searched


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)


def _telling_keys(results: Sequence[Metrics], values: Sequence[Labels], swept: Sequence[str]) -> list[str]:
    """The swept keys, the typed ones that vary, and as many more as it takes to tell the results apart."""
    every_key = list(dict.fromkeys(key for in_effect in values for key in in_effect))

    def distinct(keys: Sequence[str]) -> int:
        return len({tuple(map(in_effect.get, keys)) for in_effect in values})

    keys = list(ALWAYS_SHOWN)
    for key in swept:
        if key not in POOLED_OVER:
            keys += _keys_set_by(key, results, every_key)
    if any(metrics.rank is not None for metrics in results):
        keys.append("model.rank")

    typed = set()
    for key in {key for metrics in results for key in metrics.overrides}:
        typed.update(_keys_set_by(key, results, every_key))
    keys += [key for key in sorted(typed) if distinct(["dataset", key]) > distinct(["dataset"])]

    for key in every_key:
        if distinct([*keys, key]) > distinct(keys):
            keys.append(key)
    return list(dict.fromkeys(keys))


def _keys_set_by(key: str, results: Sequence[Metrics], every_key: Sequence[str]) -> list[str]:
    """Most often the key itself, but `model={hidden:8,dropout:0.1}` sets two others."""
    names = set()
    for metrics in results:
        typed_text = metrics.overrides.get(key, "")
        if typed_text.startswith("{"):
            names.update(re.findall(r"(\w+)\s*:", typed_text))
    below = [other for other in every_key if other.startswith(f"{key}.")]
    return [other for other in below if other.rpartition(".")[2] in names] or [key]


def _dataset_names(results: Sequence[Metrics]) -> list[str]:
    """A data set is named after its file, so different ones of the same name are told apart by their folders."""
    folders: dict[str, dict[str, PurePath]] = defaultdict(dict)  # by name, and then by the data's hash
    for metrics in results:
        if folder := _data_folder(metrics):
            folders[metrics.dataset].setdefault(metrics.data.hash, folder)

    names = []
    for metrics in results:
        namesakes = folders[metrics.dataset]
        place = ""
        if metrics.data.hash in namesakes:
            place = _distinctive_part(namesakes[metrics.data.hash], set(namesakes.values()))
        if not place:
            names.append(metrics.dataset)
        elif metrics.dataset.lower() in FILE_ROLES:
            names.append(place)
        else:
            names.append(f"{place}/{metrics.dataset}")
    return names


def _data_folder(metrics: Metrics) -> PurePath | None:
    dataset = metrics.settings["dataset"]
    file = dataset.get("path") or dataset.get("nodes")
    return PurePath(file).parent if isinstance(file, str) else None  # a generated graph's `nodes` is a count


def _distinctive_part(folder: PurePath, among: set[PurePath]) -> str:
    """The folder's path without the start and the end that all share.

    >>> cats, dogs = PurePath("/data/cats/raw"), PurePath("/data/dogs/raw")
    >>> _distinctive_part(cats, {cats, dogs}), _distinctive_part(cats, {cats})
    ('cats', '')
    """
    paths = [path.parts for path in among]
    start = _shared_length(paths)
    end = _shared_length([parts[start:][::-1] for parts in paths])
    return "/".join(folder.parts[start : len(folder.parts) - end])


def _shared_length(sequences: Sequence[Sequence[str]]) -> int:
    length = 0
    for items in zip(*sequences, strict=False):
        if len(set(items)) > 1:
            break
        length += 1
    return length
