"""`rerun=<folder>` stands for the words that give the settings in that folder."""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.types import RunMode
from omegaconf import DictConfig
from pydantic import ValidationError

from gcn_runner.errors import UserError
from gcn_runner.files import read_json
from gcn_runner.results.configs import find_config, read_config
from gcn_runner.results.formats import FORMAT, RESULT_FILES
from gcn_runner.settings.messages import problems
from gcn_runner.settings.run import Origin, Settings
from gcn_runner.words.grammar import given, key_of, parse, replaced, spelled
from gcn_runner.words.loader import Loader
from gcn_runner.words.pinning import flat, pinned
from gcn_runner.words.shipped import SETTING_GROUPS

# The settings that name code, and those of their values that are ours.
CODE = {"model.filter": r"\w+", "model.module": r"gcn_runner\.nn\.baselines:\w+", "dataset.cls": ""}
# A folder does not choose whom to download from, or where to find compiled code.
NOT_RESTORED = ("resume", "rerun", "experiment", "cache_dir", "data_dir", "dataset.url", "dataset.timeout")


class RerunLoader(Loader):
    def load_configuration(
        self,
        config_name: str | None,
        overrides: list[str],
        run_mode: RunMode,
        from_shell: bool = True,
        validate_sweep_overrides: bool = True,
    ) -> DictConfig:
        if folder := rerun_folder(overrides):
            overrides = replaced(StoredJob.read(folder, overrides).words(self, config_name, overrides), overrides)
        return super().load_configuration(config_name, overrides, run_mode, from_shell, validate_sweep_overrides)


def rerun_folder(words: list[str]) -> Path | None:
    value = next((parse(word).value() for word in reversed(words) if key_of(word) == "rerun"), None)
    return None if value is None else Path(str(value))


@dataclass(frozen=True)
class StoredJob:
    """A finished job's settings, and the text of those that were typed for it."""

    folder: Path
    values: dict[str, Any]
    stated: dict[str, str]

    @classmethod
    def read(cls, folder: Path, words: list[str]) -> "StoredJob":
        """Settings that have been added since get their neutral values."""
        path = find_config(folder, given(words).get("task", "train"))
        unknown = {"given": {}, "config_dirs": (), "origin": Origin(words=(), tree={}, sources=(), name=None)}
        try:
            values = Settings.model_validate(read_config(path) | unknown).model_dump(mode="json")
        except ValidationError as error:
            fault = next(iter(problems(error).values())).partition(" Add --cfg")[0]
            raise UserError(f"{path} is damaged, or from a later gcn-run. {fault}") from error
        if odd := [key for key in flat(values) if not re.fullmatch(r"\w[\w-]*(\.\w[\w-]*)*", key, re.ASCII)]:
            raise UserError(f"{path} is damaged: {odd[0]!r} is not the name of a setting.")
        stated = None
        with suppress(FileNotFoundError, UserError):
            stated = read_json(folder / RESULT_FILES[values["task"]], FORMAT).get("overrides")
        return cls(folder, values, stated if isinstance(stated, dict) else {})

    def words(self, loader: Loader, name: str | None, typed_words: list[str]) -> list[str]:
        """Where a group is chosen anew, only what was typed for the stored job carries over."""
        single = [word for word in typed_words if not parse(word).is_sweep_override()]
        typed = given(typed_words)
        self.require_named(typed)
        anew = {group for group in SETTING_GROUPS if self._is_replaced(group, typed)}
        anew |= {"train", "tune"} if "model" in anew else set()
        left = {*NOT_RESTORED, *self._code()}
        # The stored model.K is the order that took effect, whichever key gave it.
        left.add("model.K" if "K" in self.stated and self.values["K"] is not None and "model.K" not in typed else "K")
        if (
            self.values["dataset"]["name"] != "pyg"
            and "data_dir" in self.stated
            and Path(self.values["data_dir"]).is_dir()
        ):
            left.remove("data_dir")  # PyG unpickles what it finds there, but our own files have checksums
        choices = [word for word in single if key_of(word) in SETTING_GROUPS and key_of(word) in given([word])]
        searchpath = [word for word in single if key_of(word) == "hydra.searchpath"]
        return pinned(
            loader,
            name,
            [*searchpath, *choices],
            self.values,
            is_free=lambda key: key in left or key.partition(".")[0] in anew,
            stated=self.stated.keys() - left,
        )

    def require_named(self, typed: dict[str, str], models: str = "") -> None:
        """Refuse to run code, or to use a graph, that only the folder names. `models` are those of its sweep."""
        if "experiment" in typed:
            raise UserError("rerun= and experiment= each say what to run. Leave out one of them.")
        if self.values["dataset"]["name"] == "python" and "dataset" not in typed:
            raise UserError(f"{self.folder} was trained on a graph in Python. Name one with dataset=.")
        for key, value in self._code().items():
            if key in typed or (self._is_replaced("dataset", typed) if key == "dataset.cls" else "model" in typed):
                continue
            if key == "dataset.cls":
                cure = f"{shlex.quote(f'{key}={value}')}. Its args will be {spelled(self.values['dataset']['args'])}"
            else:
                choice = shlex.quote(f"model={models or self.stated.get('model', self.values['model']['name'])}")
                cure = f"--config-dir DIR {choice}" + ("" if "," in models else f", or {shlex.quote(f'{key}={value}')}")
            raise UserError(
                f"{self.folder} used {value}, and a folder never chooses what code runs.\nName it again: add {cure}."
            )

    def _is_replaced(self, group: str, typed: dict[str, str]) -> bool:
        return group in typed and typed[group] not in (self.values[group]["name"], self.stated.get(group))

    def _code(self) -> dict[str, Any]:
        named = {key: value for key, value in flat(self.values).items() if key in CODE and value}
        return {key: value for key, value in named.items() if not re.fullmatch(CODE[key], str(value))}
