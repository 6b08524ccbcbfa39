"""Runs one task into one folder."""

import importlib
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from gcn_runner.console import transcript
from gcn_runner.files import fingerprint, read_json, staged, write_text
from gcn_runner.results.formats import FORMAT, OPTIONAL_FILES, RESULT_FILES
from gcn_runner.settings.run import Settings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """Work that is ready to start.

    Attributes:
        title: What to call it in messages.
        identity: JSON values that decide the result. Jobs with equal ones are the same job.
        run: Fills a folder, and returns what to tell the user.
    """

    title: str
    identity: Any
    run: Callable[[Path], str]

    @property
    def folder_name(self) -> str:
        return f"{re.sub(r'[^A-Za-z0-9_]+', '-', self.title).strip('-')[:60]}-{fingerprint(self.identity)[:10]}"


def prepare(settings: Settings) -> Job:
    return importlib.import_module(f"{__package__}.{settings.task}").prepare(settings)


def execute(job: Job, settings: Settings, folder: Path, log_lines: list[str]) -> str:
    """Until the job has finished, whatever `folder` held stays as it was."""
    prefix = "" if settings.task == "train" else f"{settings.task}-"  # others may share a run's folder
    with staged(folder, RESULT_FILES[settings.task], OPTIONAL_FILES.get(settings.task, ())) as stage:
        text = job.run(stage)
        resolved = settings.model_dump(mode="json", exclude={"given", "config_dirs"}) | settings.record()
        write_text(stage / f"{prefix}config.yaml", yaml.safe_dump(resolved, sort_keys=False, allow_unicode=True))
        write_text(stage / f"{prefix}run.log", "".join(log_lines) + text + "\n")
    return text


def run(settings: Settings, folder: Path) -> str:
    with transcript() as lines:
        warn_of_idle_settings(settings)
        return execute(prepare(settings), settings, folder, lines)


def warn_of_idle_settings(settings: Settings, in_sweep: bool = False) -> None:
    """In a sweep, K is meant for those models that have one."""
    train, reasons = settings.train, {}
    for key in {"window", "patience", "monitor"} - set(train.in_effect()):
        reasons[f"train.{key}"] = f"train.stop is {train.stop}"
    if settings.model.K is None and not in_sweep and settings.task != "predict":
        reasons["K"] = f"{settings.model.name} has no order"
    if settings.task != "predict":
        reasons["embeddings"] = "it goes with task=predict"
    if settings.task not in ("predict", "report", "spectrum"):
        reasons["source"] = "it goes with task=predict, report or spectrum"
    for key, value in settings.given.items():
        if key in reasons:
            log.warning("%s=%s has no effect: %s.", key, value, reasons[key])


def read_result(folder: Path, task: str) -> dict[str, Any]:
    return read_json(folder / RESULT_FILES[task], FORMAT)
