"""The groups in conf/, and the keys that their choices set."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from gcn_runner.settings.model import Options

CONF = "gcn_runner.conf"
SETTING_GROUPS = ("model", "dataset", "train", "split", "device", "tune")  # a model may choose some of the others
GROUPS = (*SETTING_GROUPS, "experiment")
SPACES = ("model.space", "tune.space")  # what a search may try


def choices(group: str) -> list[str]:
    return sorted(path.name.removesuffix(".yaml") for path in files(CONF).joinpath(group).iterdir())


def keys_by_choice(group: str) -> dict[str, list[str]]:
    if group not in SETTING_GROUPS:
        return {}
    return {name: [key for key in _read(f"{group}/{name}.yaml") if key != "defaults"] for name in choices(group)}


def option_keys() -> list[str]:
    """Settings of any model that no file has to declare. In config.yaml they would swallow a filter's arguments."""
    return [f"model.{name}" for name in Options.model_fields]


def all_keys() -> list[str]:
    shared = _read("config.yaml")
    keys = [key for key in shared if key not in ("defaults", "hydra")] + list(GROUPS)
    keys += [f"model.{key}" for key in shared["model"]] + option_keys()
    for group in sorted(SETTING_GROUPS, key=lambda group: group != "train"):  # `epochs` and `lr` mean the training's
        keys += [f"{group}.{key}" for own in keys_by_choice(group).values() for key in own]
    return list(dict.fromkeys(keys))


@cache
def _read(name: str) -> Any:
    return yaml.safe_load(files(CONF).joinpath(name).read_bytes()) or {}
