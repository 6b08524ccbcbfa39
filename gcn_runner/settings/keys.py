"""A key, such as `train.lr`, names one value in the nested dicts that settings are made of."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

Tree = dict[str, Any]

# Each group is a folder of conf/, a line under `defaults` in conf/config.yaml, and a field of `Settings`.
# The model is first, since its file may choose some of the others.
GROUPS = ("model", "dataset", "problem", "train", "split", "device", "tune")
SPACES = ("model.space", "tune.space")  # what a search may try; the names of their entries are keys, dots and all
ARGUMENTS = ("model.args", "dataset.args")  # of a user's module, and of a PyG data set


def group_of(key: str) -> str:
    """
    >>> group_of("train.lr"), group_of("runs")
    ('train', 'runs')
    """
    return key.partition(".")[0]


def holds_settings(key: str, value: Mapping[str, Any]) -> bool:
    """Whether the entries of this mapping are settings. Any other mapping is one value."""
    return key in (*GROUPS, *SPACES, *ARGUMENTS)


def leaves(
    tree: Mapping[str, Any],
    is_branch: Callable[[str, Mapping[str, Any]], bool] = holds_settings,
    prefix: str = "",
) -> dict[str, Any]:
    """Each value by its key. A mapping is opened if `is_branch(key, mapping)`.

    >>> leaves({"K": 2, "model": {"hidden": 8, "args": {"sizes": {"a": 1}}}})
    {'K': 2, 'model.hidden': 8, 'model.args.sizes': {'a': 1}}
    """
    values = {}
    for name, value in tree.items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping) and is_branch(key, value):
            values.update(leaves(value, is_branch, f"{key}."))
        else:
            values[key] = value
    return values


def value_at(tree: Mapping[str, Any], key: str) -> Any:
    """None if there is no such key."""
    node: Any = tree
    for name in _path(key):
        if not isinstance(node, Mapping):
            return None
        node = node.get(name)
    return node


def with_values(tree: Tree, values: Mapping[str, Any]) -> Tree:
    """A copy of `tree` in which each key has its new value.

    >>> with_values({"train": {"lr": 0.01}}, {"train.lr": 0.1, "tune.space.train.lr": [1, 2]})
    {'train': {'lr': 0.1}, 'tune': {'space': {'train.lr': [1, 2]}}}
    """
    tree = deepcopy(tree)
    for key, value in values.items():
        *branches, name = _path(key)
        _branch(tree, branches)[name] = value
    return tree


def without_keys(tree: Tree, keys: list[str]) -> Tree:
    """A copy of `tree` that lacks these keys."""
    tree = deepcopy(tree)
    for key in keys:
        *branches, name = _path(key)
        _branch(tree, branches).pop(name, None)
    return tree


def differing(values: Mapping[str, Any], others: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `values` that `others` lack, or have otherwise.

    >>> differing({"a": 1, "b": 2, "c": None}, {"a": 1, "b": 3})
    {'b': 2, 'c': None}
    """
    return {key: value for key, value in values.items() if key not in others or others[key] != value}


def _path(key: str) -> list[str]:
    for space in SPACES:
        if key.startswith(f"{space}."):
            return [*space.split("."), key.removeprefix(f"{space}.")]
    return key.split(".")


def _branch(tree: Tree, names: list[str]) -> Tree:
    """The dict that these names lead to. It is made if it is missing."""
    for name in names:
        if not isinstance(tree.get(name), dict):
            tree[name] = {}
        tree = tree[name]
    return tree
