"""The jobs that a sweep's words stand for."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.types import Override, ValueType
from hydra.types import RunMode
from omegaconf import DictConfig

from gcn_runner.errors import UserError
from gcn_runner.words.grammar import given, key_of, parse
from gcn_runner.words.loader import Loader
from gcn_runner.words.shipped import GROUPS, SETTING_GROUPS

MOST_JOBS = 100_000


def hydra_settings(loader: Loader, name: str, words: Iterable[str]) -> DictConfig:
    """Hydra's own settings, which an experiment's file may change. A key inside a group has no bearing on them."""
    bearing = [word for word in words if "." not in key_of(word) or parse(word).is_hydra_override()]
    bearing = [word for word in bearing if key_of(word) != "rerun" and not word.partition("=")[2].startswith("{")]
    return loader.load_configuration(name, bearing, RunMode.RUN, validate_sweep_overrides=False).hydra


def presets(loader: Loader, name: str, words: Iterable[str]) -> list[str]:
    """The words that an experiment's file sweeps over."""
    params = hydra_settings(loader, name, words).sweeper.get("params") or {}
    return without_globs(loader, [f"{key}={values}" for key, values in params.items()])


def without_globs(loader: Loader, words: Iterable[str]) -> list[str]:
    """`model=glob(*)` as the list that it means."""
    found = []
    for word in words:
        if (override := parse(word)).value_type == ValueType.GLOB_CHOICE_SWEEP:
            if not (names := list(replace(override, config_loader=loader).sweep_string_iterator())):
                raise UserError(f"{word} matches nothing.")
            word = f"{override.get_key_element()}={','.join(names)}"
        found.append(word)
    return found


def swept_keys(words: Iterable[str]) -> list[str]:
    """A later word takes the place of an earlier one with its key.

    >>> swept_keys(["K=1,2", "runs=1,2", "model={hidden:8,bias:true},{hidden:4}", "runs=3"])
    ['K', 'model.hidden', 'model.bias']
    """
    keys: list[str] = []
    for key, override in {key_of(word): parse(word) for word in words}.items():
        if override.is_sweep_override():
            keys += [k for word in _alternatives(override) for k in given([word])] if key in GROUPS else [key]
    return list(dict.fromkeys(keys))


def _alternatives(override: Override) -> list[str]:
    if not override.is_sweep_override():
        return [str(override.input_line)]
    values = itertools.islice(override.sweep_string_iterator(), MOST_JOBS + 1)
    return [f"{override.get_key_element()}={value}" for value in values]


def combinations(words: Iterable[str]) -> list[list[str]]:
    overrides = {override.get_key_element(): override for override in map(parse, words)}.values()
    if any(override.is_interval_sweep() for override in overrides):
        raise UserError("An interval needs a sampler. Add hydra/sweeper=search, or list the values.")
    sizes = {override.input_line: len(_alternatives(override)) for override in overrides}
    if empty := [word for word, size in sizes.items() if not size]:
        raise UserError(f"{empty[0]} has no values, so there is nothing to run.")
    if math.prod(sizes.values()) > MOST_JOBS:
        raise UserError(f"A sweep has at most {MOST_JOBS:,} jobs. Put seeds in runs=, or search with tune=quick.")
    deletions = [str(override.input_line) for override in overrides if override.is_delete()]
    jobs = BasicSweeper.split_arguments([override for override in overrides if not override.is_delete()], None)[0]
    return [job + deletions for job in jobs]


def opened(loader: Loader, name: str, words: Sequence[str], presets: Sequence[str]) -> list[str]:
    """`words`, with `++` before each key that only some choices of a swept group have. Each job checks its own."""
    last = {key_of(word): parse(word) for word in [*presets, *words]}
    swept = [group for group in SETTING_GROUPS if group in last and last[group].is_sweep_override()]
    keys: set[str] = set()
    for group in swept:
        if any(key.startswith(f"{group}.") for key in last):
            configs = [loader.compose(chosen, name)[group] for chosen in ([], *zip(_alternatives(last[group])))]
            own = [set(config.keys()) for config in configs]
            keys |= {f"{group}.{key}" for key in set.union(*own) - set.intersection(*own)}
    return [f"++{word}" if word.partition("=")[0] in keys else word for word in words]


def check_choices(loader: Loader, name: str, jobs: Iterable[Sequence[str]], of_hydra: Sequence[str]) -> None:
    """Compose one job for each choice of a group, so that a misspelt one is refused before any job has run."""
    seen: set[str] = set()
    for job in jobs:
        if choices := {word for word in job if key_of(word) in GROUPS} - seen:
            loader.compose([*of_hydra, *job], name)
            seen |= choices
