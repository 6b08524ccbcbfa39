"""The settings that a job leaves beside its result."""

from pathlib import Path
from typing import Any

import yaml

from gcn_runner.errors import UserError
from gcn_runner.files import write_text
from gcn_runner.results.sweeps import MANIFEST
from gcn_runner.settings.run import Settings


def prefix_of(task: str) -> str:
    """Other tasks may share a run's folder."""
    return "" if task == "train" else f"{task}-"


def write_config(folder: Path, settings: Settings) -> None:
    values = settings.model_dump(mode="json") | settings.record()
    text = yaml.safe_dump(values, sort_keys=False, allow_unicode=True)
    write_text(folder / f"{prefix_of(settings.task)}config.yaml", text)


def find_config(folder: Path, task: str = "train") -> Path:
    """That of `task`, or else of any task that the folder holds."""
    paths = [folder / f"{prefix_of(task)}config.yaml", folder / "config.yaml", *sorted(folder.glob("*-config.yaml"))]
    if found := next((path for path in paths if path.is_file()), None):
        return found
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
    if values.get("task") == "karate" and "tune" not in values and isinstance(values.get("model"), dict):
        values["model"] |= {"hidden": 4, "layers": 3}  # a release without `tune` built this, whatever it stored
    return values
