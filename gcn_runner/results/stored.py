"""Reads a finished job's result, and names any file of it that is damaged."""

from pathlib import Path

import yaml

from gcn_runner.errors import UserError
from gcn_runner.results.history import read_history
from gcn_runner.results.metrics import Metrics
from gcn_runner.results.record import Result
from gcn_runner.results.tasks import Description, Karate, Prediction, Spectrum, Timing

RECORDS: tuple[type[Result], ...] = (Metrics, Prediction, Description, Timing, Karate, Spectrum)
RECORD_OF_TASK = {record.task: record for record in RECORDS}


def read_result(folder: Path, task: str) -> Result:
    """Raises FileNotFoundError if the job has not finished."""
    return RECORD_OF_TASK[task].read(folder)


def require_whole(folder: Path, task: str) -> Result:
    """As `read_result`, and a trained run's history and weights have to be whole too."""
    result = read_result(folder, task)
    if isinstance(result, Metrics):
        read_history(folder, result.runs)
        _require_weights(folder, scored_runs=sum(not run.diverged for run in result.runs))
    return result


def _require_weights(folder: Path, scored_runs: int) -> None:
    from gcn_runner.results.checkpoint import INDEX, Checkpoint

    if not (folder / INDEX).exists():
        if _saves_weights(folder / "config.yaml"):
            raise UserError(f"{folder / INDEX} is missing.")
        return
    incomplete = UserError(f"{folder / INDEX} is damaged: it does not list the weights of every run.")
    try:
        checkpoint = Checkpoint.open(folder)
        has_splits = bool(checkpoint.splits)
        stored_runs = sum(1 for _ in checkpoint.trained_runs()) if scored_runs else 0
        for member in checkpoint.members:
            member.require_files()
    except (LookupError, TypeError) as error:
        raise incomplete from error
    if not has_splits or stored_runs != scored_runs:
        raise incomplete


def _saves_weights(config: Path) -> bool:
    try:
        return bool(yaml.safe_load(config.read_bytes())["save_weights"])
    except (FileNotFoundError, yaml.YAMLError, KeyError, TypeError) as error:
        raise UserError(f"{config} is missing or damaged.") from error
