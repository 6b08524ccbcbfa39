"""Runs one task into one folder."""

import importlib
from pathlib import Path

from gcn_runner.console import transcript
from gcn_runner.errors import UserError
from gcn_runner.files import staged, write_text
from gcn_runner.jobs.differences import differences, verdict
from gcn_runner.jobs.folders import occupied, require_new_folder
from gcn_runner.jobs.idle import warn_of_idle_settings
from gcn_runner.results.configs import prefix_of, write_config
from gcn_runner.results.formats import OPTIONAL_FILES, RESULT_FILES
from gcn_runner.results.metrics import Metrics
from gcn_runner.settings.run import Settings
from gcn_runner.tasks import Job

# The command's exit codes.
SUCCEEDED = 0
FAILED = 1
REFUSED = 2  # for a mistake in the settings or the data

MISTAKES = (UserError, OSError, MemoryError)  # these get a short message, and any other error its traceback


def cause_of(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "The memory ran out. Use a smaller model or graph, or allow the job more."
    return str(error)


def prepare(settings: Settings) -> Job:
    return importlib.import_module(f"gcn_runner.tasks.{settings.task}").prepare(settings)


def execute(job: Job, settings: Settings, folder: Path, log_lines: list[str]) -> str:
    """Returns the job's closing text. Until it has finished, whatever `folder` held stays as it was."""
    task = settings.task
    with occupied(folder), staged(folder, last=RESULT_FILES[task], outdates=OPTIONAL_FILES.get(task, ())) as stage:
        text = job.run(stage)
        if settings.rerun is not None and task != "report":
            text += "\n" + verdict(settings.rerun, differences(settings.rerun, stage, task))
        write_config(stage, settings)
        write_text(stage / f"{prefix_of(task)}run.log", "".join(log_lines) + text + "\n")
    return text


def run(settings: Settings, folder: Path) -> str:
    """A job that is no part of a sweep."""
    require_new_folder(folder, settings.rerun)
    with transcript() as lines:
        warn_of_idle_settings(settings)
        return execute(prepare(settings), settings, folder, lines)


def exit_code(folder: Path, task: str) -> int:
    """Of a job that has finished. It has failed if every run diverged."""
    if task == "train" and Metrics.read(folder).all_diverged:
        return FAILED
    return SUCCEEDED
