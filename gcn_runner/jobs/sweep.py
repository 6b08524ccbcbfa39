"""One job of a sweep, and the tables at its end."""

import logging
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gcn_runner.console import printable, transcript
from gcn_runner.errors import UserError
from gcn_runner.files import locked
from gcn_runner.jobs import job as jobs
from gcn_runner.jobs.differences import differences, verdict
from gcn_runner.jobs.folders import occupied
from gcn_runner.jobs.idle import warn_of_idle_settings
from gcn_runner.reports.presentation import Presentation
from gcn_runner.reports.scores import spread_text
from gcn_runner.results.formats import RESULT_FILES
from gcn_runner.results.metrics import Metrics
from gcn_runner.results.record import Result
from gcn_runner.results.stored import read_result, require_whole
from gcn_runner.results.sweeps import Sweep, Ticket
from gcn_runner.settings.run import Settings

log = logging.getLogger(__name__)


@contextmanager
def reserved(folder: Path) -> Iterator[None]:
    """Two sweeps in one folder would write over each other's tables."""
    with occupied(folder) as alone:
        if not alone:
            raise UserError(f"Another gcn-run is still at work in {folder}. Wait for it to end, or stop it.")
        yield


def run_job(sweep: Sweep, number: int, labels: dict[str, str], settings_of: Callable[[], Settings]) -> float:
    """Returns the mean validation score for a sweeper to maximize: 0 where there is none. Never fails."""
    start, ticket = time.perf_counter(), Ticket(number, labels, cause="The job did not finish.")
    sweep.file(ticket)
    result = None
    try:
        with transcript() as lines:
            settings = settings_of()
            warn_of_idle_settings(settings, in_sweep=True)
            order = settings.effective_model.K
            ticket.labels = labels | {"K": "" if order is None else str(order)}
            job = jobs.prepare(settings)
            folder = sweep.folder / job.folder_name
            with locked(sweep.folder / ".jobs" / job.folder_name):
                if result := _finished(folder, settings.task):
                    outcome = "already done"
                else:
                    first_line = jobs.execute(job, settings, folder, lines).split("\n")[0]
                    result = read_result(folder, settings.task)
                    outcome = f"{_scores_text(result) or first_line} ({time.perf_counter() - start:.0f} s)"
        if settings.rerun is not None:
            ticket.differences = differences(settings.rerun, folder, settings.task)
        ticket.folder, ticket.cause = folder.name, None
    except KeyboardInterrupt:
        sweep.withdraw(ticket)
        raise
    except Exception as error:
        ticket.cause = " ".join(jobs.cause_of(error).split())
        if not isinstance(error, jobs.MISTAKES):
            ticket.cause, ticket.traceback = f"{type(error).__name__}: {ticket.cause}", traceback.format_exc()
        outcome = "failed"
    sweep.file(ticket)
    log.info("[%d/%d] %s: %s", number + 1, sweep.total, _name(sweep, labels), outcome)
    return _validation_score(result) or 0.0


def _name(sweep: Sweep, labels: dict[str, str]) -> str:
    return " ".join(f"{key}={labels[key]}" for key in sweep.swept if labels.get(key)) or labels["dataset"]


def _validation_score(result: Result | None) -> float | None:
    return result.spread(result.ranked_by.val).mean if isinstance(result, Metrics) else None


def _scores_text(result: Result) -> str | None:
    if not isinstance(result, Metrics) or _validation_score(result) is None:
        return None
    measure = result.ranked_by
    title = "" if measure == result.default_measure else f"{measure.title} "
    validation = spread_text(measure, result.spread(measure.val))
    return f"validation {title}{validation}, test {spread_text(measure, result.spread(measure.test))}"


def _finished(folder: Path, task: str) -> Result | None:
    """The job's result, if all of it is there."""
    try:
        return require_whole(folder, task) if (folder / RESULT_FILES[task]).exists() else None
    except (FileNotFoundError, UserError) as error:
        log.warning("%s\nRunning that job again.", error)
        return None


def finish(sweep: Sweep, source: Path | None = None) -> int:
    """Write and show the tables, from what is on disk. Returns the command's exit code.

    `source` is the folder that the sweep repeats.
    """
    tickets = sweep.tickets()
    if not tickets:
        return 0
    folders = sorted({sweep.folder / ticket.folder for ticket in tickets if ticket.folder})
    results = {folder: read_result(folder, sweep.task) for folder in folders}
    failures = [ticket for ticket in tickets if ticket.cause]
    presentation = Presentation(sweep.task, results, failures, sweep.swept, sweep.experiment, sweep.against)
    text = presentation.write(sweep.folder)
    problems = presentation.problems
    if source is not None:
        text += "\n" + verdict(source, _differences(sweep, tickets))
    print(printable(f"{text}\nOutput: {sweep.folder}"), flush=True)
    for problem in problems:
        log.error("%s", problem)
    if len(tickets) < sweep.total:
        log.warning("%d of %d jobs ran. To go on:\n%s", len(tickets), sweep.total, sweep.resume_command)
    if failures:
        return 1 if any(ticket.traceback for ticket in failures) else 2
    return int(bool(problems))


def _differences(sweep: Sweep, tickets: list[Ticket]) -> list[str]:
    """What holds for every job, such as a version, is said once."""
    own = {_name(sweep, t.labels): ["It failed."] if t.cause else t.differences or [] for t in tickets}
    shared = [line for line in next(iter(own.values())) if all(line in lines for lines in own.values())]
    return shared + [f"{name}: {line}" for name, lines in own.items() for line in lines if line not in shared]
