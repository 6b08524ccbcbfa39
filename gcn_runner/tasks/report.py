"""`task=report`: the tables and plots of any tree of runs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from gcn_runner.errors import UserError
from gcn_runner.reports.comparison import comparison_table
from gcn_runner.reports.plots.learning import plot_curves, plot_responses
from gcn_runner.reports.presentation import Presentation
from gcn_runner.results.formats import RESULT_FILES
from gcn_runner.results.record import Result
from gcn_runner.results.stored import read_result, require_whole
from gcn_runner.results.sweeps import MANIFEST, Sweep
from gcn_runner.settings.run import Settings
from gcn_runner.tasks import Job

log = logging.getLogger(__name__)


def prepare(settings: Settings) -> Job:
    source = settings.source
    if source is None:
        raise UserError("task=report needs source=, a folder of runs.")
    if not source.is_dir():
        raise UserError(f"{source} is not a folder.")

    sweeps = _sweeps_under(source)
    top = sweeps.get(source)  # if the source is itself a sweep, the report is of its kind
    task = top.task if top else "train"
    failed = []
    swept = []
    for sweep in sweeps.values():
        if sweep.task == task:
            swept += sweep.swept
            with _warning_of_damage():
                failed += [ticket for ticket in sweep.tickets() if ticket.cause]
    results = _results_under(source, task)
    if not results and not failed:
        raise UserError(f"There is no finished run in {source}, or in the folders under it.")

    against = top.against if top and "against" not in settings.given else settings.against
    presentation = Presentation(task, results, failed, swept, top.experiment if top else None, against)
    if presentation.mistake and settings.against:
        raise UserError(presentation.mistake)
    return Job("report", None, partial(_run, presentation))


def _run(presentation: Presentation, folder: Path) -> str:
    text = presentation.write(folder)
    for problem in presentation.problems:
        log.warning("%s", problem)
    rows = presentation.ranking.rows
    plot_curves(folder / "curves.png", rows)
    plot_responses(folder / "learned-responses.png", rows)
    comparisons = comparison_table(rows)
    if not comparisons.rows:
        return text
    comparisons.write(folder / "comparison")
    return f"{text}\n\n{comparisons.text()}"


def _sweeps_under(source: Path) -> dict[Path, Sweep]:
    sweeps = {}
    for folder in _folders_with(source, MANIFEST):
        with _warning_of_damage():
            sweeps[folder] = Sweep.open(folder)
    return sweeps


def _results_under(source: Path, task: str) -> dict[Path, Result]:
    results = {}
    for folder in _folders_with(source, RESULT_FILES[task]):
        with _warning_of_damage():
            results[folder] = read_result(folder, task)
    for folder in results:
        with _warning_of_damage("%s The run's scores are kept."):
            require_whole(folder, task)
    return results


@contextmanager
def _warning_of_damage(warning: str = "Left out: %s") -> Iterator[None]:
    """A file that cannot be read is named, and the report goes on."""
    try:
        yield
    except (UserError, OSError) as error:
        log.warning(warning, error)


def _folders_with(source: Path, name: str) -> list[Path]:
    folders = []
    for path in sorted(source.rglob(name)):
        is_hidden = any(part.startswith(".") for part in path.relative_to(source).parts)
        if not is_hidden:  # hidden folders hold unfinished work
            folders.append(path.parent)
    return folders
