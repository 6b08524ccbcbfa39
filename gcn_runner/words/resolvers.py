"""The functions that a YAML file can call, as in `${known:0.5,{cora:0.8}}`.

OmegaConf has one table of them for the whole process. Ours go into it under a prefix, which is added to the calls just
before they are made, so a host program can have a `by` of its own.
"""

import re
from collections.abc import Mapping
from typing import Any

import platformdirs
from omegaconf import DictConfig, OmegaConf

from gcn_runner.words.guard import guarded

PREFIX = "gcn_runner."


def by(key: Any, default: Any, exceptions: Mapping[Any, Any]) -> Any:
    """`${by:${dataset.name},0.1,{pubmed:0.2}}` is 0.2 on Pubmed, and 0.1 elsewhere."""
    return exceptions.get(key, default)


def known(default: Any, entries: Mapping[str, Any], *, _root_: DictConfig) -> Any:
    """The entry for `dataset/split`, or else for the data set, or else the default."""
    names = [name for name in (f"{_root_.dataset.name}/{_root_.split.name}", _root_.dataset.name) if name in entries]
    OmegaConf.get_cache(_root_)["known"][bool(names)] = True
    return entries[names[0]] if names else default


def user_cache(name: str) -> str:
    return str(platformdirs.user_cache_path("gcn-run") / name)


RESOLVERS: dict[str, Any] = {"by": by, "known": known, "user_cache": user_cache}
CALL = re.compile(rf"(\\*)\$\{{\s*({'|'.join(RESOLVERS)})\s*:")


def register(prefix: str) -> None:
    for name, function in RESOLVERS.items():
        if not OmegaConf.has_resolver(prefix + name):
            OmegaConf.register_new_resolver(prefix + name, function)


@guarded()
def resolve(tree: dict[str, Any], complete: bool = True) -> tuple[dict[str, Any], bool | None]:
    """The values, and whether any call of `known` had an entry: None if there was no call.

    A tree that is not `complete` may hold values that are still to be given.
    """
    register(PREFIX)
    config = OmegaConf.create(_prefixed(tree))
    values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=complete)
    return values, max(OmegaConf.get_cache(config)["known"], default=None)


def _prefixed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _prefixed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_prefixed(item) for item in value]
    if isinstance(value, str):  # an odd number of backslashes makes a call plain text
        return CALL.sub(lambda call: call[0] if len(call[1]) % 2 else f"{call[1]}${{{PREFIX}{call[2]}:", value)
    return value
