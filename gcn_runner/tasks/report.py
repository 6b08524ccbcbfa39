"""`task=report`: the tables and plots of any tree of runs."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from gcn_runner.errors import UserError
from gcn_runner.reports.comparison import comparison_table
from gcn_runner.reports.plots.learning import plot_curves, plot_responses
from gcn_runner.reports.presentation import present
from gcn_runner.reports.summary import StoredResult, rank
from gcn_runner.results.formats import RESULT_FILES
from gcn_runner.results.stored import read_result, require_whole
from gcn_runner.results.sweeps import MANIFEST, Sweep
from gcn_runner.settings.run import Settings
from gcn_runner.tasks import Job

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Content = TypeVar("Content")


def prepare(settings: Settings) -> Job:
    source = settings.source
    if source is None or not source.is_dir():
        raise UserError(f"{source} is not a folder." if source else "task=report needs source=, a folder of runs.")
    sweeps = _readable(Sweep.open, _folders_with(source, MANIFEST))
    own = next((sweep for sweep in sweeps if sweep.folder == source), None)
    task = own.task if own else "train"
    runs = _readable(lambda run: StoredResult(run, read_result(run, task)), _folders_with(source, RESULT_FILES[task]))
    _readable(lambda run: require_whole(run.folder, task), runs, "%s The run's scores are kept.")
    sweeps = [sweep for sweep in sweeps if sweep.task == task]
    failures = [ticket for tickets in _readable(Sweep.tickets, sweeps) for ticket in tickets if ticket.cause]
    swept = [key for sweep in sweeps for key in sweep.swept]
    if not runs and not failures:
        raise UserError(f"There is no finished run in {source}, or in the folders under it.")

    def run(folder: Path) -> str:
        text, problems = present(folder, task, own.experiment if own else None, runs, failures, swept)
        for problem in problems:
            log.warning("%s", problem)
        rows = [row for row in rank(runs, [], swept) if not row.cause] if task == "train" else []
        plot_curves(folder / "curves.png", rows)
        plot_responses(folder / "learned-responses.png", rows)
        if (comparisons := comparison_table(rows)).rows:
            comparisons.write(folder / "comparison")
            text += f"\n\n{comparisons.text()}"
        return text

    return Job("report", None, run)


def _readable(read: Callable[[Item], Content], items: Iterable[Item], warning: str = "Left out: %s") -> list[Content]:
    """What could be read. Each file that could not is named."""
    contents = []
    for item in items:
        try:
            contents.append(read(item))
        except (UserError, OSError) as error:
            log.warning(warning, error)
    return contents


def _folders_with(source: Path, name: str) -> list[Path]:
    """Hidden folders hold unfinished work."""
    paths = sorted(source.rglob(name))
    return [path.parent for path in paths if not any(part.startswith(".") for part in path.relative_to(source).parts)]
