"""One job of a sweep, and the tables at its end."""

import logging
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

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


class Ending(NamedTuple):
    """A job's result, if it has one, and what its line of progress says."""

    result: Result | None
    text: str


@contextmanager
def reserved(folder: Path) -> Iterator[None]:
    """Two sweeps in one folder would write over each other's tables."""
    with occupied(folder) as alone:
        if not alone:
            raise UserError(f"Another gcn-run is still at work in {folder}. Wait for it to end, or stop it.")
        yield


def run_job(sweep: Sweep, number: int, labels: dict[str, str], settings_of: Callable[[], Settings]) -> float | None:
    """Returns the job's mean validation score, if it has one. A failure goes on its ticket, and is not raised."""
    ticket = Ticket(number, labels, cause="The job did not finish.")  # which stands if this process is killed
    sweep.file(ticket)
    try:
        ending = _complete(sweep, ticket, settings_of)
    except KeyboardInterrupt:
        sweep.withdraw(ticket)
        raise
    except Exception as error:
        _note_failure(ticket, error)
        ending = Ending(None, "failed")
    sweep.file(ticket)
    log.info("[%d/%d] %s: %s", number + 1, sweep.total, _name(sweep, labels), ending.text)
    return _validation_score(ending.result)


def _complete(sweep: Sweep, ticket: Ticket, settings_of: Callable[[], Settings]) -> Ending:
    """Run the job unless its result is there already, and fill in its ticket."""
    started = time.perf_counter()
    with transcript() as lines:
        settings = settings_of()
        warn_of_idle_settings(settings, in_sweep=True)
        order = settings.effective_model.K
        ticket.labels = ticket.labels | {"K": "" if order is None else str(order)}
        job = jobs.prepare(settings)
        folder = sweep.folder / job.folder_name
        with locked(sweep.folder / ".jobs" / job.folder_name):  # two workers may have the same job
            result = _whole_result(folder, settings.task)
            text = "already done"
            if result is None:
                closing_text = jobs.execute(job, settings, folder, lines)
                result = read_result(folder, settings.task)
                text = f"{_summary(result, closing_text)} ({time.perf_counter() - started:.0f} s)"
    if settings.rerun is not None:
        ticket.differences = differences(settings.rerun, folder, settings.task)
    ticket.folder = folder.name
    ticket.cause = None
    return Ending(result, text)


def _whole_result(folder: Path, task: str) -> Result | None:
    if not (folder / RESULT_FILES[task]).exists():
        return None
    try:
        return require_whole(folder, task)
    except (FileNotFoundError, UserError) as error:
        log.warning("%s\nRunning that job again.", error)
        return None


def _note_failure(ticket: Ticket, error: Exception) -> None:
    on_one_line = " ".join(jobs.cause_of(error).split())
    if isinstance(error, jobs.MISTAKES):
        ticket.cause = on_one_line
    else:
        ticket.cause = f"{type(error).__name__}: {on_one_line}"
        ticket.traceback = "".join(traceback.format_exception(error))


def _name(sweep: Sweep, labels: dict[str, str]) -> str:
    swept_words = [f"{key}={labels[key]}" for key in sweep.swept if labels.get(key)]
    return " ".join(swept_words) or labels["dataset"]


def _validation_score(result: Result | None) -> float | None:
    if not isinstance(result, Metrics):
        return None
    return result.spread(result.ranked_by.val).mean


def _summary(result: Result, closing_text: str) -> str:
    """A job's scores, or else the first line of what it had to say."""
    if not isinstance(result, Metrics) or _validation_score(result) is None:
        return closing_text.partition("\n")[0]
    measure = result.ranked_by
    validation = spread_text(measure, result.spread(measure.val))
    test = spread_text(measure, result.spread(measure.test))
    if measure.percent and measure == result.default_measure:  # it goes without saying
        return f"validation {validation}, test {test}"
    return f"validation {measure.title} {validation}, test {test}"


def finish(sweep: Sweep, source: Path | None = None) -> int:
    """Write and show the tables, from what is on disk. Returns the command's exit code.

    `source` is the folder that the sweep repeats.
    """
    tickets = sweep.tickets()
    if not tickets:
        return jobs.SUCCEEDED
    folders = sorted({sweep.folder / ticket.folder for ticket in tickets if ticket.folder})
    results = {folder: read_result(folder, sweep.task) for folder in folders}
    failures = [ticket for ticket in tickets if ticket.cause]
    presentation = Presentation(sweep.task, results, failures, sweep.swept, sweep.experiment, sweep.against)
    text = presentation.write(sweep.folder)
    if source is not None:
        text += "\n" + verdict(source, _differences(sweep, tickets))
    print(printable(f"{text}\nOutput: {sweep.folder}"), flush=True)
    for problem in presentation.problems:
        log.error("%s", problem)
    if len(tickets) < sweep.total:
        log.warning("%d of %d jobs ran. To go on:\n%s", len(tickets), sweep.total, sweep.resume_command)

    if any(ticket.traceback for ticket in failures):
        return jobs.FAILED
    if failures:
        return jobs.REFUSED
    return jobs.FAILED if presentation.problems else jobs.SUCCEEDED


def _differences(sweep: Sweep, tickets: list[Ticket]) -> list[str]:
    """What holds for every job, such as a version, is said once. The other lines name their job."""
    lines_by_job = {_name(sweep, ticket.labels): _differences_on(ticket) for ticket in tickets}
    first, *others = lines_by_job.values()
    shared = [line for line in first if all(line in lines for lines in others)]
    particular = []
    for name, lines in lines_by_job.items():
        particular += [f"{name}: {line}" for line in lines if line not in shared]
    return shared + particular


def _differences_on(ticket: Ticket) -> list[str]:
    if ticket.cause:
        return ["It failed."]
    return ticket.differences or []
