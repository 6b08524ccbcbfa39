"""A job's settings with some changes, as if those had been typed too.

These start from what the settings were composed of. A change that was made with `model_copy` may be lost.
"""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

from omegaconf import OmegaConf
from pydantic import ValidationError

from gcn_runner.settings.run import Settings
from gcn_runner.words.checking import checked, origin_of
from gcn_runner.words.grammar import given, key_of, parse, replaced, spelled, tidy
from gcn_runner.words.guard import guarded
from gcn_runner.words.loader import Loader, set_values
from gcn_runner.words.mistakes import worded_errors
from gcn_runner.words.pinning import pinned
from gcn_runner.words.python import IN_MEMORY, in_memory
from gcn_runner.words.shipped import GROUPS

NOT_REPEATED = ("tune", "resume", "rerun", "experiment")


def revised(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """With changes such as `{"model.hidden": 32, "K": 3}`. It reads no file, unless one of them is a group's choice."""
    words, origin = _words(changes), settings.origin
    if any(key in GROUPS for key in changes):
        return recomposed(settings, words)
    if (quick := _without_resolving(settings, changes, words)) is not None:
        return quick
    with guarded(), worded_errors():
        touched = {key.partition(".")[0] for key in changes}  # OmegaConf is slow to take in an interpolation
        config = OmegaConf.create({k: v for k, v in origin.tree.items() if k in touched}, flags={"struct": True})
        set_values(config, map(parse, words))
        changed: Any = OmegaConf.to_container(config)
    update = {"tree": origin.tree | changed, "words": tuple(replaced(origin.words, words))}
    return checked(origin.model_copy(update=update))


def _without_resolving(settings: Settings, changes: Mapping[str, Any], words: list[str]) -> Settings | None:
    """Parsing interpolations takes as long as a small trial. It can be spared for numbers that none of them names."""
    tree, values, calls = (
        deepcopy(settings.origin.tree),
        settings.model_dump(),
        " ".join(_interpolations(settings.origin.tree)),
    )
    for key, value in changes.items():
        group, _, name = key.partition(".")
        is_free = (
            group in ("model", "train") and name in tree[group] and not re.search(rf"\b{re.escape(name)}\b", calls)
        )
        if not (is_free and isinstance(value, int | float)):
            return None
        tree[group][name] = values[group][name] = value
    origin = settings.origin.model_copy(update={"tree": tree, "words": tuple(replaced(settings.origin.words, words))})
    how = {"given": given(origin.words), "config_dirs": settings.config_dirs, "known_dataset": settings.known_dataset}
    try:
        return Settings.model_validate(values | how | {"origin": origin})
    except ValidationError:
        return None  # the long way words the error


def _interpolations(node: Any) -> Iterator[str]:
    if isinstance(node, dict | list):
        for item in node.values() if isinstance(node, dict) else node:
            yield from _interpolations(item)
    elif isinstance(node, str) and "${" in node:
        yield node


def recomposed(settings: Settings, words: Sequence[str]) -> Settings:
    """With words such as `["model=gpr", "tune=none"]`, each in place of a typed one that has its key."""
    origin = settings.origin
    typed = [word for word in origin.words if key_of(word) != "rerun"]  # its other words say all that it stands for
    config = Loader(origin.sources).compose(replaced(typed, map(tidy, words)), origin.name)
    new = origin_of(config, config.hydra).model_copy(update={"sources": origin.sources})
    return checked(in_memory(new) if origin.tree["dataset"] == IN_MEMORY else new)


def command_of(settings: Settings, changes: Mapping[str, Any]) -> str:
    """The command of one plain run, with no search, that has these settings with those changes."""
    settings = revised(settings, changes)
    origin = settings.origin
    words = [word for word in origin.words if key_of(word).partition(".")[0] not in NOT_REPEATED]
    loader = Loader(origin.sources)
    if any(key_of(word) == "experiment" for word in origin.words):
        wanted = settings.model_dump(mode="json")
        words = pinned(
            loader, origin.name, words, wanted, lambda key: key.startswith((*NOT_REPEATED, "data_", "cache_"))
        )
    if OmegaConf.select(loader.compose(words, origin.name), "tune.name", default="none") != "none":
        words.append("tune=none")  # the model brings a search of its own
    flags = [flag for folder in settings.config_dirs[:1] for flag in ("--config-dir", str(folder))]
    flags += ["--config-name", origin.name] if origin.name not in (None, "config") else []
    return shlex.join(["gcn-run", *flags, *words])


def _words(changes: Mapping[str, Any]) -> list[str]:
    return [f"{key}={spelled(value)}" for key, value in changes.items()]
