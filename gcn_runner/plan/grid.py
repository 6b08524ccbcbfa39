"""The jobs that a sweep's words stand for."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hydra.core.override_parser.types import Override, ValueType
from hydra.types import RunMode
from omegaconf import DictConfig

from gcn_runner.errors import UserError
from gcn_runner.settings.keys import GROUPS
from gcn_runner.settings.printing import key_of
from gcn_runner.words.grammar import given, parse, text_of
from gcn_runner.words.hydra_private import every_combination
from gcn_runner.words.loader import Loader
from gcn_runner.words.shipped import CHOSEN_BY_FILE

MOST_JOBS = 100_000


def hydra_settings(loader: Loader, name: str, words: Iterable[str]) -> DictConfig:
    """Hydra's own settings, which an experiment's file may change."""
    bearing = [word for word in words if _may_bear_on_hydra(word)]
    return loader.load_configuration(name, bearing, RunMode.RUN, validate_sweep_overrides=False).hydra


def _may_bear_on_hydra(word: str) -> bool:
    """A key inside a group does not, and until the swept choices are made it may not even exist."""
    if key_of(word) == "rerun" or text_of(word).startswith("{"):
        return False
    return "." not in key_of(word) or parse(word).is_hydra_override()


def preset_words(loader: Loader, hydra: DictConfig) -> list[str]:
    """The words that an experiment's file sweeps over."""
    params = hydra.sweeper.get("params") or {}
    return without_globs(loader, [f"{key}={values}" for key, values in params.items()])


def without_globs(loader: Loader, words: Iterable[str]) -> list[str]:
    """`model=glob(*)` as the list that it means."""
    return [_without_glob(loader, word) for word in words]


def _without_glob(loader: Loader, word: str) -> str:
    override = parse(word)
    if override.value_type != ValueType.GLOB_CHOICE_SWEEP:
        return word
    names = list(replace(override, config_loader=loader).sweep_string_iterator())
    if not names:
        raise UserError(f"{word} matches nothing.")
    return f"{override.get_key_element()}={','.join(names)}"


def swept_keys(words: Iterable[str]) -> list[str]:
    """The keys that have several values.

    >>> swept_keys(["K=1,2", "runs=1,2", "model={hidden:8,bias:true},{hidden:4}", "runs=3"])
    ['K', 'model.hidden', 'model.bias']
    """
    keys: list[str] = []
    for key, override in _last_of_each_key(words).items():
        if not override.is_sweep_override():
            continue
        if key in CHOSEN_BY_FILE:
            keys += given(_alternatives(override))
        else:
            keys.append(key)
    return list(dict.fromkeys(keys))


def _last_of_each_key(words: Iterable[str]) -> dict[str, Override]:
    return {key_of(word): parse(word) for word in words}


def _alternatives(override: Override) -> list[str]:
    """A word for each of its values, up to one more than a sweep may have."""
    if not override.is_sweep_override():
        return [str(override.input_line)]
    values = itertools.islice(override.sweep_string_iterator(), MOST_JOBS + 1)
    return [f"{override.get_key_element()}={value}" for value in values]


def combinations(words: Iterable[str]) -> list[list[str]]:
    """The words of each job.

    >>> combinations(["model=gcn,cheb", "K=2", "~model.space"])
    [['model=gcn', 'K=2', '~model.space'], ['model=cheb', 'K=2', '~model.space']]
    """
    last_of_each = {override.get_key_element(): override for override in map(parse, words)}
    overrides = list(last_of_each.values())
    _require_a_countable_grid(overrides)
    deletions = [str(override.input_line) for override in overrides if override.is_delete()]
    jobs = every_combination([override for override in overrides if not override.is_delete()])
    return [job + deletions for job in jobs]


def _require_a_countable_grid(overrides: list[Override]) -> None:
    if any(override.is_interval_sweep() for override in overrides):
        raise UserError("An interval needs a sampler. Add hydra/sweeper=search, or list the values.")
    sizes = [len(_alternatives(override)) for override in overrides]
    if 0 in sizes:
        raise UserError(f"{overrides[sizes.index(0)].input_line} has no values, so there is nothing to run.")
    if math.prod(sizes) > MOST_JOBS:
        raise UserError(f"A sweep has at most {MOST_JOBS:,} jobs. Put seeds in runs=, or search with tune=quick.")


def opened(loader: Loader, name: str, words: Sequence[str], presets: Sequence[str]) -> list[str]:
    """`words`, with `++` before each key that only some choices of a swept group have. Each job checks its own."""
    overrides = _last_of_each_key([*presets, *words])
    uneven: set[str] = set()
    for group in GROUPS:
        is_swept = group in overrides and overrides[group].is_sweep_override()
        if is_swept and any(key.startswith(f"{group}.") for key in overrides):
            uneven |= _keys_of_only_some(loader, name, group, _alternatives(overrides[group]))
    return [f"++{word}" if word.partition("=")[0] in uneven else word for word in words]


def _keys_of_only_some(loader: Loader, name: str, group: str, choices: list[str]) -> set[str]:
    """The default choice counts too, since what the jobs share is composed with it."""
    configs = [loader.compose([], name)] + [loader.compose([choice], name) for choice in choices]
    names = [set(config[group].keys()) for config in configs]
    return {f"{group}.{setting}" for setting in set.union(*names) - set.intersection(*names)}


def check_choices(loader: Loader, name: str, jobs: Iterable[Sequence[str]], of_hydra: Sequence[str]) -> None:
    """Compose one job for each choice of a group, so that a misspelt one is refused before any job has run."""
    seen: set[str] = set()
    for job in jobs:
        choices = {word for word in job if key_of(word) in CHOSEN_BY_FILE}
        if not choices <= seen:
            loader.compose([*of_hydra, *job], name)
            seen |= choices
