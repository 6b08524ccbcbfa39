"""Runs one task into one folder."""

import importlib
from pathlib import Path

import yaml

from gcn_runner.console import transcript
from gcn_runner.errors import UserError
from gcn_runner.files import staged, write_text
from gcn_runner.jobs.folders import occupied
from gcn_runner.jobs.idle import warn_of_idle_settings
from gcn_runner.results.formats import OPTIONAL_FILES, RESULT_FILES
from gcn_runner.settings.run import Settings
from gcn_runner.tasks import Job

MISTAKES = (UserError, OSError, MemoryError)  # these get a short message, and any other error its traceback


def cause_of(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "The memory ran out. Use a smaller model or graph, or allow the job more."
    return str(error)


def prepare(settings: Settings) -> Job:
    return importlib.import_module(f"gcn_runner.tasks.{settings.task}").prepare(settings)


def execute(job: Job, settings: Settings, folder: Path, log_lines: list[str]) -> str:
    """Until the job has finished, whatever `folder` held stays as it was."""
    prefix = "" if settings.task == "train" else f"{settings.task}-"  # others may share a run's folder
    with occupied(folder), staged(folder, RESULT_FILES[settings.task], OPTIONAL_FILES.get(settings.task, ())) as stage:
        text = job.run(stage)
        resolved = settings.model_dump(mode="json") | settings.record()
        write_text(stage / f"{prefix}config.yaml", yaml.safe_dump(resolved, sort_keys=False, allow_unicode=True))
        write_text(stage / f"{prefix}run.log", "".join(log_lines) + text + "\n")
    return text


def run(settings: Settings, folder: Path) -> str:
    with transcript() as lines:
        warn_of_idle_settings(settings)
        return execute(prepare(settings), settings, folder, lines)
