"""The settings that a job leaves beside its result."""

from pathlib import Path
from typing import Any

import yaml

from gcn_runner.errors import UserError
from gcn_runner.files import write_text
from gcn_runner.results.sweeps import MANIFEST
from gcn_runner.settings.run import Settings


def prefix_of(task: str) -> str:
    """What a task puts before the names of its config and its log, since it may share a run's folder."""
    return "" if task == "train" else f"{task}-"


def write_config(folder: Path, settings: Settings) -> None:
    values = settings.model_dump(mode="json") | settings.record()
    text = yaml.safe_dump(values, sort_keys=False, allow_unicode=True)
    write_text(folder / f"{prefix_of(settings.task)}config.yaml", text)


def find_config(folder: Path, task: str = "train") -> Path:
    """That of `task`, or else of any task that the folder holds."""
    of_other_tasks = sorted(folder.glob("*-config.yaml"))
    for path in [folder / f"{prefix_of(task)}config.yaml", folder / "config.yaml", *of_other_tasks]:
        if path.is_file():
            return path
    if (folder / MANIFEST).exists():
        raise UserError(f"{folder} holds a sweep, whose jobs each have their own settings. Name the folder of one.")
    raise UserError(f"{folder} is not the folder of a finished run or a sweep: it has no config.yaml or sweep.json.")


def read_config(path: Path) -> dict[str, Any]:
    try:
        values = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise UserError(f"{path} is damaged: it is not valid YAML.") from error
    if not isinstance(values, dict):
        raise UserError(f"{path} is damaged: it holds no settings.")
    if _is_karate_of_fixed_size(values):
        values["model"] |= {"hidden": 4, "layers": 3}
    return values


def _is_karate_of_fixed_size(values: dict[str, Any]) -> bool:
    """The release that has no `tune` built the same karate network whatever sizes it stored."""
    return values.get("task") == "karate" and "tune" not in values and isinstance(values.get("model"), dict)
