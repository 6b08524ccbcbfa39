"""`rerun=<folder>`: a stored job's values with the typed ones on top, and the jobs of a stored sweep."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from omegaconf import DictConfig, open_dict
from pydantic import ValidationError

from gcn_runner.console import LOGGER
from gcn_runner.errors import UserError
from gcn_runner.files import read_json
from gcn_runner.results import moved
from gcn_runner.results.configs import find_config, read_config
from gcn_runner.results.formats import FORMAT, RESULT_FILES
from gcn_runner.results.sweeps import Sweep
from gcn_runner.settings.keys import GROUPS, SPACES, Tree, differing, group_of, leaves, with_values, without_keys
from gcn_runner.settings.messages import problems
from gcn_runner.settings.origin import Origin
from gcn_runner.settings.printing import key_of, spelled
from gcn_runner.settings.resolvers import literal, resolve, texts_in
from gcn_runner.settings.run import Settings
from gcn_runner.words.assigning import assign, forced
from gcn_runner.words.grammar import given, parse, replaced
from gcn_runner.words.loader import Loader, Request, tree_of, words_of

# The settings that name code, each with a pattern for the values that are ours.
CODE = {
    "model.filter": r"\w+",
    "model.module": r"gcn_runner\.nn\.baselines:\w+",
    "model.gains": r"[^:]*",
    "train.loss": "",
    "dataset.cls": "",
}
THE_MODEL_ITSELF = ("model.filter", "model.module")
# A folder does not choose whom to download from, or where to find compiled code.
NEVER_RESTORED = ("resume", "rerun", "experiment", "cache_dir", "data_dir", "dataset.url", "dataset.timeout")
CHOSEN_BY_THE_MODEL = ("train", "tune")
KEY = re.compile(r"\w[\w-]*(\.\w[\w-]*)*", re.ASCII)


def rerun_folder(words: Sequence[str]) -> Path | None:
    values = [parse(word).value() for word in words if key_of(word) == "rerun"]
    if not values or values[-1] is None:
        return None
    return Path(str(values[-1]))


class RerunLoader(Loader):
    """Puts the stored values between those of the YAML files and those that are typed."""

    def fulfil(self, request: Request) -> DictConfig:
        rerun = Rerun.asked_by(request.words)
        if rerun is None:
            return super().fulfil(request)
        rerun.require_named()
        stored_choices = [f"{group}={name}" for group, name in rerun.choices().items() if self.offers(group, name)]
        config = self.compose_choices(replace(request, choices=replaced(stored_choices, request.choices)))
        tree = tree_of(config, config.hydra)
        with open_dict(config):
            for key, value in differing(rerun.restored(tree), tree).items():
                config[key] = value
        # A key that needed a + for the stored job is there by now, and Hydra would refuse to add it again.
        assign(config, [forced(override) if override.is_add() else override for override in request.assignments])
        return config

    def origin(self, config: DictConfig, hydra: Any) -> Origin:
        """What was typed for the stored job counts as typed, so that a search holds the same settings fixed."""
        origin = super().origin(config, hydra)
        rerun = Rerun.asked_by(words_of(hydra))
        if rerun is None:
            return origin
        return replace(origin, given=rerun.carried_over(origin.tree) | origin.given)


@dataclass(frozen=True)
class Rerun:
    """A finished job, and the command that repeats it.

    Attributes:
        values: The job's settings. Those that have been added since have their neutral values.
        stated: The keys that were typed for the job, with their text.
        typed: The keys that are typed now, with their text.
    """

    folder: Path
    values: Tree
    stated: dict[str, str]
    typed: dict[str, str]

    @classmethod
    def asked_by(cls, words: Sequence[str]) -> "Rerun | None":
        folder = rerun_folder(words)
        return None if folder is None else cls.of(folder, given(words))

    @classmethod
    def of(cls, folder: Path, typed: dict[str, str]) -> "Rerun":
        values = _stored_values(find_config(folder, typed.get("task", "train")))
        return cls(folder, values, _stated(folder / RESULT_FILES[values["task"]]), typed)

    def choices(self) -> dict[str, str]:
        """The stored choice of each group that keeps it."""
        kept = [group for group in GROUPS if group in self.stated or group not in self._chosen_anew]
        return {group: self.values[group]["name"] for group in kept}

    def restored(self, tree: Tree) -> Tree:
        """Today's files with the stored values. One that they already give is left, so it can still follow another."""
        stored = leaves(self.values)
        stated = {key: stored[key] for key in self.carried_over(tree) if key in stored}
        tree = with_values(tree, literal(stated))
        current = leaves(resolve(tree, complete=False).values)
        changes = {key: value for key, value in differing(stored, current).items() if self._restores(key)}
        added_since = [key for key in current if key not in stored and self._restores(key)]
        return without_keys(with_values(tree, literal(changes)), added_since)

    def carried_over(self, tree: Tree) -> dict[str, str]:
        """What was stated and still holds. A group that is chosen anew keeps the stated keys that it has too."""
        known_keys = {*GROUPS, *leaves(tree)} - self._withheld
        return {key: text for key, text in self.stated.items() if self._restores(key) or key in known_keys}

    def require_named(self, models_of_sweep: Sequence[str] = ()) -> None:
        """Refuse to run code, or to use a graph, that only the folder names."""
        if "experiment" in self.typed:
            raise UserError("rerun= and experiment= each say what to run. Leave out one of them.")
        if self.values["dataset"]["name"] == "python" and "dataset" not in self.typed:
            raise UserError(f"{self.folder} was trained on a graph in Python. Name one with dataset=.")
        for key, code in self._users_code.items():
            if not self._is_named(key):
                raise UserError(
                    f"{self.folder} used {code}, and a folder never chooses what code runs.\n"
                    f"Name it again: add {self._how_to_name(key, models_of_sweep)}."
                )

    def _restores(self, key: str) -> bool:
        return key not in self._withheld and group_of(key) not in self._chosen_anew

    @cached_property
    def _chosen_anew(self) -> set[str]:
        """The groups for which another file is chosen, whose own values then hold."""
        groups = set()
        for group in GROUPS:
            stored_names = (self.values[group]["name"], self.stated.get(group))
            if group in self.typed and self.typed[group] not in stored_names:
                groups.add(group)
        if "model" in groups:
            groups.update(CHOSEN_BY_THE_MODEL)
        return groups

    @cached_property
    def _withheld(self) -> set[str]:
        """The keys whose stored values are not used."""
        keys = {*NEVER_RESTORED, *self._users_code}
        # The stored model.K is the order that took effect, whichever of the two keys gave it.
        was_top_level = "K" in self.stated and self.values["K"] is not None
        keys.add("model.K" if was_top_level and "model.K" not in self.typed else "K")
        # PyG unpickles what it finds in a folder, but our own files have checksums.
        is_checked = self.values["dataset"]["name"] != "pyg"
        if is_checked and "data_dir" in self.stated and Path(self.values["data_dir"]).is_dir():
            keys.remove("data_dir")
        return keys

    @cached_property
    def _users_code(self) -> dict[str, str]:
        """The stored settings that name code, and the entries of a space that would have a trial do so."""
        code = {}
        for key, value in leaves(self.values).items():
            if key in CODE and value and not re.fullmatch(CODE[key], str(value)):
                code[key] = str(value)
            elif key.startswith(SPACES) and any(":" in text for text in texts_in(value)):
                code[key] = spelled(value)
        return code

    def _is_named(self, key: str) -> bool:
        """Whether the command names the code itself, or a file in its place."""
        if key in self.typed:
            return True
        if key == "dataset.cls":
            return "dataset" in self._chosen_anew
        if key in THE_MODEL_ITSELF:
            return "model" in self.typed
        if key in self.stated:
            return False  # no file would bring it back, so it would be dropped without a word
        return "model" in self.typed or group_of(key) in self.typed

    def _how_to_name(self, key: str, models_of_sweep: Sequence[str]) -> str:
        word = shlex.quote(f"{key}={self._users_code[key]}")
        if key == "dataset.cls":
            return f"{word}. Its args will be {spelled(self.values['dataset']['args'])}"
        if key in self.stated and key not in THE_MODEL_ITSELF:
            return word
        models = models_of_sweep or [self.stated.get("model", self.values["model"]["name"])]
        by_file = "--config-dir DIR " + shlex.quote(f"model={','.join(models)}")
        return by_file if len(models) > 1 else f"{by_file}, or {word}"


def _stored_values(path: Path) -> Tree:
    try:
        stored = moved.config_beside(path.parent, read_config(path))
        values = Settings.of(stored).model_dump(mode="json")
    except ValidationError as error:
        sentences = list(problems(error).values())
        fault = sentences[0].partition(" Add --cfg")[0]
        raise UserError(f"{path} is damaged, or from a later gcn-run. {fault}") from error
    for key in leaves(values):
        if not KEY.fullmatch(key):
            raise UserError(f"{path} is damaged: {key!r} is not the name of a setting.")
    return values


def _stated(result_file: Path) -> dict[str, str]:
    """A job can be repeated from its settings alone, so a missing or damaged result is no error."""
    try:
        overrides = read_json(result_file, FORMAT).get("overrides")
    except (FileNotFoundError, UserError):
        return {}
    if not isinstance(overrides, dict):
        return {}
    return {key: str(text) for key, text in overrides.items() if group_of(key) in Settings.model_fields}


class FinishedJob(NamedTuple):
    folder: Path
    labels: dict[str, str]


def repeated_jobs(sweep: Sweep, combinations: Sequence[list[str]]) -> list[list[str]]:
    """The words that repeat each finished job of `sweep`, under each combination of the typed words."""
    finished = _finished_jobs(sweep)
    selecting = _selecting_keys(sweep, finished, [given(words) for words in combinations])
    models = list(dict.fromkeys(job.labels["model"] for job in finished if "model" in job.labels))
    repeats: dict[tuple[str, ...], list[str]] = {}
    for job in finished:
        for words in combinations:
            typed = given(words)
            if _is_selected(job, typed, selecting):
                Rerun.of(job.folder, typed).require_named(models)
                repeat = replaced(words, [f"rerun={spelled(job.folder)}"])
                repeats[tuple(repeat)] = repeat  # two tickets may share a folder
    if not repeats:
        raise UserError(f"{sweep.folder} has no finished job to repeat.")
    return list(repeats.values())


def _finished_jobs(sweep: Sweep) -> list[FinishedJob]:
    tickets = sweep.tickets()
    if not tickets:  # a copy of a sweep may lack its hidden files
        results = sorted(sweep.folder.glob(f"[!.]*/{RESULT_FILES[sweep.task]}"))
        return [FinishedJob(result.parent, {}) for result in results]
    jobs = [FinishedJob(sweep.folder / ticket.folder, ticket.labels) for ticket in tickets if ticket.folder]
    jobs = [job for job in jobs if job.folder.is_dir()]
    if len(jobs) < sweep.total:
        LOGGER.warning("Only %d of its %d jobs left a result to repeat.", len(jobs), sweep.total)
    return jobs


def _selecting_keys(sweep: Sweep, jobs: list[FinishedJob], typed: list[dict[str, str]]) -> list[str]:
    """A key that was swept, and is typed with values that it had, picks among the jobs and changes none."""
    keys = []
    for key in sweep.swept:
        stored_texts = {job.labels[key] for job in jobs if key in job.labels}
        if all(texts.get(key) in stored_texts for texts in typed):
            keys.append(key)
    return keys


def _is_selected(job: FinishedJob, typed: Mapping[str, str], selecting: list[str]) -> bool:
    """A job for which a key had no meaning, as K has none for GCN, goes with any value of it."""
    return all(job.labels.get(key, "") in (typed[key], "") for key in selecting)
