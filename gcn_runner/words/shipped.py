"""The choices that conf/ offers for each group, and the keys that they set."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from gcn_runner.settings.keys import GROUPS
from gcn_runner.settings.model import Options

CONF = "gcn_runner.conf"
CHOSEN_BY_FILE = (*GROUPS, "experiment")  # the value of each of these keys names a YAML file

# These names always mean our files. The list is closed: a name that is shipped later must not displace a user's file.
RESERVED = {
    "": "config",
    "dataset": "citeseer cora csv karate npz pubmed pyg sbm uniform",
    "device": "auto cpu cuda",
    "experiment": "depth filters karate scaling table1 table2 table3",
    "model": "appnp bernnet cheb chebnet2 first_order gcn gpr mlp neighbors_only sgc single_param spectral",
    "split": "auto fraction kfold public random",
    "train": "appnp best_loss best_val paper sgc",
}


def may_be_replaced(config_path: str) -> bool:
    """Whether a user's file of this name wins over ours.

    >>> may_be_replaced("model/gcn.yaml"), may_be_replaced("model/gat.yaml")
    (False, True)
    """
    group, _, name = config_path.removesuffix(".yaml").rpartition("/")
    return group in RESERVED and name not in RESERVED[group].split()


def choices(group: str) -> list[str]:
    return sorted(path.name.removesuffix(".yaml") for path in files(CONF).joinpath(group).iterdir())


def names_by_choice(group: str) -> dict[str, list[str]]:
    """The names of the settings that each choice's own file has."""
    if group not in GROUPS:
        return {}
    return {choice: _names_in(f"{group}/{choice}.yaml") for choice in choices(group)}


def option_keys() -> list[str]:
    """Settings of any model that no file has to declare. In config.yaml they would swallow a filter's arguments."""
    return [f"model.{name}" for name in Options.model_fields]


def all_keys() -> list[str]:
    """Where two end alike, the more usual is first: `epochs` and `lr` mean the training's."""
    keys = [*_names_in("config.yaml"), *CHOSEN_BY_FILE]
    keys += [f"model.{name}" for name in _read("config.yaml")["model"]]
    keys += option_keys()
    for group in ("train", *GROUPS):
        for names in names_by_choice(group).values():
            keys += [f"{group}.{name}" for name in names]
    return list(dict.fromkeys(keys))


def _names_in(file: str) -> list[str]:
    return [name for name in _read(file) if name not in ("defaults", "hydra")]


@cache
def _read(file: str) -> Any:
    return yaml.safe_load(files(CONF).joinpath(file).read_bytes()) or {}
