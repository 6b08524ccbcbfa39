"""Composes the YAML files that some words choose, and sets the values that the others give."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Override, ValueType
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from gcn_runner.errors import UserError
from gcn_runner.settings.keys import Tree
from gcn_runner.settings.origin import Origin
from gcn_runner.words.assigning import assign
from gcn_runner.words.grammar import given, parse
from gcn_runner.words.hydra_private import HydraLoader, get_overrides_dirname, guarded
from gcn_runner.words.mistakes import worded_errors
from gcn_runner.words.shipped import CONF

OUR_CONFIGS = f"pkg://{CONF}"


@dataclass
class Request:
    """A command's words, sorted by what they do. One with several values is only in `words`.

    Attributes:
        name: Of the main YAML file.
        of_hydra: Those that set Hydra's own settings.
        choices: Those that choose a file, such as `model=cheb`.
        assignments: Those that set a value, such as `K=3`.
    """

    name: str | None
    mode: RunMode
    words: list[str]
    of_hydra: list[str]
    choices: list[str] = field(default_factory=list)
    assignments: list[Override] = field(default_factory=list)


class Loader(HydraLoader):
    """Composes each set of choices once, however many jobs share it."""

    def __init__(self, config_dir: Path | None = None, main: str = OUR_CONFIGS) -> None:
        if config_dir is not None and not config_dir.is_dir():
            raise UserError(f"The config folder {config_dir} does not exist.")
        super().__init__(main, config_dir and config_dir.absolute())
        self._compositions: dict[Any, DictConfig] = {}
        self._repositories: dict[Any, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A launcher sends the loader along with each job."""
        return vars(self) | {"_compositions": {}, "_repositories": {}}

    def compose(self, words: Sequence[str], name: str | None = "config") -> DictConfig:
        with worded_errors():
            return self.load_configuration(name, list(words), RunMode.RUN)

    def offers(self, group: str, choice: object) -> bool:
        return choice in self.repository.get_group_options(group)

    @guarded()
    def origin(self, config: DictConfig, hydra: Any) -> Origin:
        """`hydra` is the config's own node of that name, which Hydra takes out before a job sees the config."""
        folders = [source.path for source in hydra.runtime.config_sources if source.schema == "file"]
        config_dirs = tuple(Path(folder).expanduser().absolute() for folder in folders)
        return Origin(tree_of(config, hydra), given(hydra.overrides.task), config_dirs)

    @guarded()
    def load_configuration(
        self,
        config_name: str | None,
        overrides: list[str],
        run_mode: RunMode,
        from_shell: bool = True,
        validate_sweep_overrides: bool = True,
    ) -> DictConfig:
        """What Hydra and its launchers call for each config that they need."""
        if validate_sweep_overrides:
            _refuse_stray_sweeps(overrides, run_mode)
        config = self.fulfil(self._sort(config_name, run_mode, overrides))
        of_task = [override for override in map(parse, overrides) if not override.is_hydra_override()]
        config.hydra.overrides.task = [override.input_line for override in of_task]
        config.hydra.job.override_dirname = get_overrides_dirname(of_task, **config.hydra.job.config.override_dirname)
        return config

    def fulfil(self, request: Request) -> DictConfig:
        config = self.compose_choices(request)
        assign(config, request.assignments)
        return config

    def compose_choices(self, request: Request) -> DictConfig:
        words = [*request.of_hydra, *request.choices]
        key = (request.name, *words)
        if key not in self._compositions:
            self._compositions[key] = super().load_configuration(
                request.name, words, request.mode, validate_sweep_overrides=False
            )
        return copy.deepcopy(self._compositions[key])

    def _sort(self, name: str | None, mode: RunMode, words: list[str]) -> Request:
        request = Request(name, mode, words, of_hydra=[word for word in words if parse(word).is_hydra_override()])
        for word in words:
            override = parse(word)
            if override.is_hydra_override() or override.is_sweep_override():
                continue
            if self._chooses_a_file(override, request):
                request.choices.append(word)
            else:
                request.assignments.append(override)
        return request

    def _chooses_a_file(self, override: Override, request: Request) -> bool:
        key = (request.name, *request.of_hydra)
        if key not in self._repositories:
            self._repositories[key] = self.repository_under(request.name, request.of_hydra)
        repository = self._repositories[key]
        group = override.key_or_group
        if "." in group or not repository.group_exists(group) or isinstance(override.value(), dict):
            return False
        if not override.is_delete() and not isinstance(override.value(), str | list):
            options = ", ".join(repository.get_group_options(group))
            raise UserError(f"{override.input_line} is not one of the choices. Leave it out, or choose from {options}.")
        return True


def tree_of(config: DictConfig, hydra: Any) -> Tree:
    """The config's values, unresolved. A model with no name of its own gets that of its file."""
    tree: Any = OmegaConf.to_container(config)
    tree.pop("hydra", None)
    if isinstance(tree.get("model"), dict) and not tree["model"].get("name"):
        tree["model"]["name"] = hydra.runtime.choices.get("model")
    return tree


def words_of(hydra: Any) -> list[str]:
    """A config's words, as they were typed. Plainly reading that list would resolve each `${...}` in it."""
    words: Any = OmegaConf.to_container(hydra.overrides.task)
    return words


def _refuse_stray_sweeps(words: list[str], mode: RunMode) -> None:
    for word in words:
        override = parse(word)
        if not override.is_sweep_override():
            continue
        if override.is_hydra_override():
            raise UserError(f"{word} has several values, and Hydra's own settings cannot be swept.")
        if mode == RunMode.RUN:
            cure = "Add -m to sweep over them"
            if override.value_type == ValueType.SIMPLE_CHOICE_SWEEP:
                cure += ", or put the value in inner quotes"
            raise UserError(f"{word} has several values. {cure}.")
