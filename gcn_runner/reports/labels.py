"""Finds the few settings by which a set of results is told apart."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

Result = Mapping[str, Any]

ALWAYS = ("dataset", "model", "K")
POOLED = ("seed", "runs")


def _leaves(prefix: str, settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """
    >>> dict(_leaves("model", {"hidden": 8, "args": {"heads": 2}}))
    {'model.hidden': 8, 'model.args.heads': 2}
    """
    for key, value in settings.items():
        yield from _leaves(f"{prefix}.{key}", value) if isinstance(value, dict) else [(f"{prefix}.{key}", value)]


def setting_values(result: Result) -> dict[str, str]:
    """Each setting that took effect, by its key on the command line. What a search chose is its outcome, and blank."""
    tuning = result.get("tuning") or {}
    values: dict[str, Any] = {"tune": tuning.get("name", "none"), "tune.trials": tuning.get("budget")}
    for group, settings in result["settings"].items():
        if isinstance(settings, dict):
            values |= {group: settings.get("name")} | dict(_leaves(group, settings))
    values["K"] = result["K"]
    chosen = set(tuning.get("chosen", ()))
    if result["model"] == "auto":
        chosen |= {key for key in values if key.partition(".")[0] in ("K", "model", "train")} - set(result["overrides"])
    values |= dict.fromkeys(chosen | ({"K", "model.K"} if chosen & {"K", "model.K"} else set()))
    values |= {"dataset": result["dataset"], "model": result["model"], "measure": result.get("measure", "acc")}
    values |= {"data_hash": result["data"]["hash"], "split_hash": result["split"]["hash"]}
    values["configuration"] = result["configuration"]
    return {key: "" if v is None else v if isinstance(v, str) else json.dumps(v) for key, v in values.items()}


def label_keys(results: Sequence[Result], swept: Sequence[str]) -> list[str]:
    """The swept keys, the typed ones that vary, and as many more as it takes to tell the results apart."""
    values = [setting_values(result) for result in results]
    known = list(dict.fromkeys(key for own in values for key in own))

    def spelled_out(key: str) -> list[str]:
        """`model={hidden:8,dropout:0.1}` sets two keys."""
        typed = [result["overrides"].get(key, "") for result in results]
        names = {name for text in typed if text.startswith("{") for name in re.findall(r"(\w+)\s*:", text)}
        return [leaf for leaf in known if leaf.startswith(f"{key}.") and leaf.rpartition(".")[2] in names] or [key]

    def distinct(chosen: Iterable[str]) -> int:
        return len({tuple(own.get(key) for key in chosen) for own in values})

    keys = [*ALWAYS, *(leaf for key in swept if key not in POOLED for leaf in spelled_out(key))]
    keys = list(dict.fromkeys(keys + ["model.rank"] * any(result["approximate"] for result in results)))
    typed = {leaf for key in {key for result in results for key in result["overrides"]} for leaf in spelled_out(key)}
    keys += [key for key in sorted(typed - set(keys)) if distinct(["dataset", key]) > distinct(["dataset"])]
    for key in known:
        if distinct([*keys, key]) > distinct(keys):
            keys.append(key)
    return keys
