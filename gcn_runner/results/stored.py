"""Reads a finished job's result, and names any file of it that is damaged."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from gcn_runner.errors import UserError
from gcn_runner.files import read_json
from gcn_runner.results.formats import FORMAT, RESULT_FILES
from gcn_runner.results.history import read_history
from gcn_runner.results.schemas import SCHEMAS


def read_result(folder: Path, task: str) -> dict[str, Any]:
    """The result file's content. Raises FileNotFoundError if the job has not finished."""
    path = folder / RESULT_FILES[task]
    result = read_json(path, FORMAT)
    try:
        SCHEMAS[task].model_validate(result)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        cause = f"it lacks {key}" if fault["type"] == "missing" else f"{key} is not valid"
        raise UserError(f"{path} is damaged: {cause if key else fault['ctx']['error']}.") from error
    return result


def require_whole(folder: Path, task: str) -> dict[str, Any]:
    """As `read_result`, and a trained run's history and weights have to be whole too."""
    from gcn_runner.results.checkpoint import INDEX, Checkpoint

    result = read_result(folder, task)
    if task != "train":
        return result
    read_history(folder, result["runs"])
    if (folder / INDEX).exists():
        try:
            checkpoint = Checkpoint.open(folder)
            scored = sum(not run["diverged"] for run in result["runs"])
            whole = bool(checkpoint.splits) and (not scored or sum(1 for _ in checkpoint.trained_runs()) == scored)
        except (LookupError, TypeError):
            whole = False
        if not whole:
            raise UserError(f"{folder / INDEX} is damaged: it does not list the weights of every run.")
    elif _saved_weights(folder / "config.yaml"):
        raise UserError(f"{folder / INDEX} is missing.")
    return result


def _saved_weights(config: Path) -> bool:
    try:
        return bool(yaml.safe_load(config.read_bytes())["save_weights"])
    except (FileNotFoundError, yaml.YAMLError, KeyError, TypeError) as error:
        raise UserError(f"{config} is missing or damaged.") from error
