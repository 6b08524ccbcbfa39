"""Fills in the interpolations of a YAML file, such as `${train.lr}` or `${known:0.5,{cora:0.8}}`.

OmegaConf has one table of functions for the whole process. Ours go into it under a prefix, which is added to the calls
just before they are made, so a host program can have a `by` of its own.
"""

import re
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import platformdirs
from omegaconf import DictConfig, OmegaConf

from gcn_runner.settings.keys import Tree

PREFIX = "gcn_runner."
PARSING = threading.RLock()  # OmegaConf's and Hydra's parsers are shared by all threads


def by(key: Any, default: Any, exceptions: Mapping[Any, Any]) -> Any:
    """`${by:${dataset.name},0.1,{pubmed:0.2}}` is 0.2 on Pubmed, and 0.1 elsewhere."""
    return exceptions.get(key, default)


def known(default: Any, entries: Mapping[str, Any], *, _root_: DictConfig) -> Any:
    """The entry for `dataset/split`, or else for the data set, or else the default."""
    dataset = _root_.dataset.name
    for name in (f"{dataset}/{_root_.split.name}", dataset):
        if name in entries:
            _lookups(_root_)["known_dataset"] = True
            return entries[name]
    _lookups(_root_).setdefault("known_dataset", False)
    return default


def _lookups(config: DictConfig) -> dict[str, bool]:
    """Where the calls of `known` note whether one of them had an entry."""
    return OmegaConf.get_cache(config)["known"]


def user_cache(name: str) -> str:
    return str(platformdirs.user_cache_path("gcn-run") / name)


RESOLVERS: dict[str, Any] = {"by": by, "known": known, "user_cache": user_cache}
CALL = re.compile(rf"(?P<backslashes>\\*)\$\{{\s*(?P<function>{'|'.join(RESOLVERS)})\s*:")


class Resolved(NamedTuple):
    values: Tree
    known_dataset: bool | None  # whether any call of `known` had an entry; None if there was no call


def register(prefix: str) -> None:
    for name, function in RESOLVERS.items():
        if not OmegaConf.has_resolver(prefix + name):
            OmegaConf.register_new_resolver(prefix + name, function)


def resolve(tree: Tree, complete: bool = True) -> Resolved:
    """A tree that is not `complete` may hold values that are still to be given."""
    with PARSING:
        register(PREFIX)
        config = OmegaConf.create(_map_text(_with_prefixed_calls, tree))
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=complete)
    return Resolved(values, _lookups(config).get("known_dataset"))


def literal(value: Any) -> Any:
    r"""What a tree has to hold in order to resolve to `value`, whose text stays text.

    >>> literal(["${seed}", 3])
    ['\\${seed}', 3]
    """
    return _map_text(lambda text: re.sub(r"(\\*)\$\{", r"\1\1\\${", text), value)


def texts_in(node: Any) -> Iterator[str]:
    """Every value in a tree that is text."""
    if isinstance(node, dict):
        node = list(node.values())
    if isinstance(node, list):
        for item in node:
            yield from texts_in(item)
    elif isinstance(node, str):
        yield node


def _map_text(function: Callable[[str], str], node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _map_text(function, item) for key, item in node.items()}
    if isinstance(node, list):
        return [_map_text(function, item) for item in node]
    if isinstance(node, str):
        return function(node)
    return node


def _with_prefixed_calls(text: str) -> str:
    def prefixed(call: re.Match[str]) -> str:
        is_plain_text = len(call["backslashes"]) % 2 == 1
        if is_plain_text:
            return call[0]
        return call["backslashes"] + "${" + PREFIX + call["function"] + ":"

    return CALL.sub(prefixed, text)
