"""Composes the YAML files that some words choose, and sets the values that the others give."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl, get_overrides_dirname
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.override_parser.types import Override, OverrideType, ValueType
from hydra.errors import ConfigCompositionException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import ConfigAttributeError, ConfigKeyError

from gcn_runner.errors import UserError
from gcn_runner.words.grammar import parse
from gcn_runner.words.guard import guarded
from gcn_runner.words.mistakes import unknown_key, worded_errors
from gcn_runner.words.repository import Repository
from gcn_runner.words.shipped import CONF, SPACES, option_keys


class Loader(ConfigLoaderImpl):
    """Hydra's loader, without its global state. It composes each set of choices once, however many jobs share it."""

    def __init__(self, sources: Iterable[tuple[str, str]]) -> None:
        """`sources` are the providers and addresses of Hydra's search path."""
        path = ConfigSearchPathImpl()
        for provider, address in sources:
            path.append(provider, address)
        with guarded():
            super().__init__(path)
            self.repository = Repository(path)
        self._composed: dict[Any, DictConfig] = {}
        self._repositories: dict[Any, Any] = {}

    @classmethod
    def over(cls, config_dir: Path | None, main: str = f"pkg://{CONF}") -> "Loader":
        with guarded():
            path = create_config_search_path(main)
        if config_dir is not None:
            if not config_dir.is_dir():
                raise UserError(f"The config folder {config_dir} does not exist.")
            path.prepend("command-line", f"file://{config_dir.absolute()}", SearchPathQuery(provider="schema"))
        return cls((entry.provider, entry.path) for entry in path.get_path())

    def __getstate__(self) -> dict[str, Any]:
        """A launcher sends the loader along with each job."""
        return vars(self) | {"_composed": {}, "_repositories": {}}

    def compose(self, words: Sequence[str], name: str | None = "config") -> DictConfig:
        with worded_errors():
            return self.load_configuration(name, list(words), RunMode.RUN)

    def offers(self, group: str, choice: object) -> bool:
        return choice in self.repository.get_group_options(group)

    @guarded()
    def load_configuration(
        self,
        config_name: str | None,
        overrides: list[str],
        run_mode: RunMode,
        from_shell: bool = True,
        validate_sweep_overrides: bool = True,
    ) -> DictConfig:
        parsed = [parse(word) for word in overrides]
        if validate_sweep_overrides:
            _refuse_stray_sweeps(parsed, run_mode)
        own = [override for override in parsed if not override.is_hydra_override()]
        of_hydra = [str(override.input_line) for override in parsed if override.is_hydra_override()]
        single = [override for override in own if not override.is_sweep_override()]
        chosen = [override for override in single if self._chooses(override, config_name, of_hydra)]
        words = [*of_hydra, *(str(override.input_line) for override in chosen)]
        if (key := (config_name, *words)) not in self._composed:
            self._composed[key] = super().load_configuration(
                config_name, words, run_mode, validate_sweep_overrides=False
            )
        config = copy.deepcopy(self._composed[key])
        set_values(config, [override for override in single if override not in chosen])
        config.hydra.overrides.task = [override.input_line for override in own]
        config.hydra.job.override_dirname = get_overrides_dirname(own, **config.hydra.job.config.override_dirname)
        return config

    def _chooses(self, override: Override, name: str | None, of_hydra: list[str]) -> bool:
        if (key := (name, *of_hydra)) not in self._repositories:
            self._repositories[key] = self._parse_overrides_and_create_caching_repo(name, of_hydra)[1]
        is_group = "." not in override.key_or_group and self._repositories[key].group_exists(override.key_or_group)
        if is_group and not override.is_delete() and not isinstance(override.value(), str | list | dict):
            options = ", ".join(self._repositories[key].get_group_options(override.key_or_group))
            raise UserError(f"{override.input_line} is not one of the choices. Leave it out, or choose from {options}.")
        return is_group and not isinstance(override.value(), dict)

    def _load_single_config(self, default: Any, repo: Any) -> Any:
        """Hydra would check a file against any schema of the same name that a host program has stored."""
        repo.load_config(default.config_path).is_schema_source = True
        return super()._load_single_config(default, repo)


def _refuse_stray_sweeps(overrides: list[Override], run_mode: RunMode) -> None:
    for override in overrides:
        if override.is_sweep_override() and override.is_hydra_override():
            raise UserError(f"{override.input_line} has several values, and Hydra's own settings cannot be swept.")
        if override.is_sweep_override() and run_mode == RunMode.RUN:
            or_quote = ", or put the value in inner quotes" * (override.value_type == ValueType.SIMPLE_CHOICE_SWEEP)
            raise UserError(f"{override.input_line} has several values. Add -m to sweep over them{or_quote}.")


def set_values(config: DictConfig, overrides: Iterable[Override]) -> None:
    """As Hydra does, but a model's options, its `args` and the entries of a search's space need no `+`."""
    for override in overrides:
        key, value = override.key_or_group, override.value()
        head = ".".join(key.split(".")[:2])
        if key in ("model", *SPACES) and isinstance(value, dict) and not override.is_delete():
            set_values(config, [replace(override, key_or_group=f"{key}.{k}", _value=v) for k, v in value.items()])
        elif head in SPACES and key != head:
            _set_entry(config, head, key.removeprefix(f"{head}."), override)
        elif override.is_delete() and value is None:
            _delete(config, key)
        else:
            is_open = head in option_keys() and not override.is_delete()
            _set(config, replace(override, type=OverrideType.FORCE_ADD) if is_open else override)


def _set_entry(config: DictConfig, key: str, name: str, override: Override) -> None:
    """A space's keys are the names of settings, dots and all. An entry is replaced, and never merged."""
    if not isinstance(OmegaConf.select(config, key), DictConfig):
        OmegaConf.update(config, key, {}, merge=False, force_add=True)
    space = OmegaConf.select(config, key)
    with open_dict(space):
        if override.is_delete():
            space.pop(name, None)
        else:
            space[name] = override.value()


def _set(config: DictConfig, override: Override) -> None:
    try:
        ConfigLoaderImpl._apply_overrides_to_config([override], config)
    except ConfigCompositionException as error:
        if isinstance(error.__cause__, ConfigAttributeError | ConfigKeyError):
            in_value = isinstance(override.value(), dict) and error.__cause__.full_key
            raise unknown_key(in_value or override.key_or_group) from error
        raise


def _delete(config: DictConfig, key: str) -> None:
    """Hydra takes a key whose value is null for one that is not there."""
    group, _, name = key.rpartition(".")
    parent = OmegaConf.select(config, group)
    if not isinstance(parent, DictConfig) or name not in parent.keys():  # noqa: SIM118, `in` would resolve it
        raise unknown_key(key)
    with open_dict(parent):
        del parent[name]
