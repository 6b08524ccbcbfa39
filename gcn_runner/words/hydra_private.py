"""All that gcn-run takes from Hydra's private parts. Any release of Hydra may change them, hence our upper bound.

Its public entry points own the process: they keep global state, compose every job of a sweep before the first one
starts, and word their own errors.
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl, get_overrides_dirname
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path, get_args_parser
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig

from gcn_runner.settings.resolvers import PARSING
from gcn_runner.words.shipped import may_be_replaced

__all__ = ["Callbacks", "Hydra", "get_args_parser", "get_overrides_dirname"]  # these are used as they are


@contextmanager
def guarded() -> Iterator[None]:
    """Make Hydra safe to call from a thread of someone else's program.

    Its parsers and plugins are shared, and merely reading a `version_base` that is not set sets it.
    """
    with PARSING:
        before = version.getbase()
        try:
            yield
        finally:
            if before is version._UNSPECIFIED_ and version.getbase() is version.__compat_version__:
                version.VersionBase.instance().version_base = before


def flags_of(parser: ArgumentParser) -> list[str]:
    return list(parser._option_string_actions)


def is_grid_sweeper(sweeper: DictConfig) -> bool:
    """Whether `hydra.sweeper` is Hydra's own, which runs every combination."""
    return sweeper._target_ == f"{BasicSweeper.__module__}.{BasicSweeper.__name__}"


def every_combination(overrides: list[Override]) -> list[list[str]]:
    (only_batch,) = BasicSweeper.split_arguments(overrides, max_batch_size=None)
    return only_batch


def apply_override(config: DictConfig, override: Override) -> None:
    ConfigLoaderImpl._apply_overrides_to_config([override], config)


def override_of_entry(override: Override, name: str, value: Any) -> Override:
    """`model.hidden=8`, for that entry of `model={hidden:8}`."""
    return replace(override, key_or_group=f"{override.key_or_group}.{name}", _value=value)


class UsersFirstRepository(ConfigRepository):
    """Where both the user's folder and conf/ have a file of some name, Hydra would always take ours."""

    def _find_object_source(self, config_path: str, object_type: ObjectType | None) -> Any:
        if object_type == ObjectType.CONFIG and may_be_replaced(config_path):
            for source in self.sources:
                if source.scheme() == "file" and source.is_config(config_path):
                    return source
        return super()._find_object_source(config_path, object_type)


class HydraLoader(ConfigLoaderImpl):
    """Hydra's loader, without its global state. It searches the address `main`, and then the user's `config_dir`."""

    def __init__(self, main: str, config_dir: Path | None) -> None:
        with guarded():
            search_path = create_config_search_path(main)
            if config_dir is not None:
                search_path.prepend("command-line", f"file://{config_dir}", SearchPathQuery(provider="schema"))
            super().__init__(search_path)
            self.repository = UsersFirstRepository(search_path)

    def repository_under(self, config_name: str | None, hydra_words: list[str]) -> Any:
        """The repository with the folders that `hydra.searchpath` adds, in the main file or in these words."""
        _, repository = self._parse_overrides_and_create_caching_repo(config_name, hydra_words)
        return repository

    def _load_single_config(self, default: Any, repo: Any) -> Any:
        """Hydra would check a file against any schema of the same name that a host program has stored."""
        repo.load_config(default.config_path).is_schema_source = True
        return super()._load_single_config(default, repo)
