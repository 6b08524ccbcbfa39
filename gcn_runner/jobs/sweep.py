"""One job of a sweep, and the tables at its end."""

import logging
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gcn_runner.console import printable, transcript
from gcn_runner.errors import UserError
from gcn_runner.files import locked
from gcn_runner.jobs import job as jobs
from gcn_runner.jobs.folders import occupied
from gcn_runner.jobs.idle import warn_of_idle_settings
from gcn_runner.reports.presentation import present
from gcn_runner.reports.summary import StoredResult
from gcn_runner.results.statistics import spread_text
from gcn_runner.results.stored import read_result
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
    """Returns the mean validation accuracy for a sweeper to maximize: 0 where there is none. Never fails."""
    shown = " ".join(f"{key}={labels[key]}" for key in sweep.swept if key in labels) or labels["dataset"]
    start, ticket = time.perf_counter(), Ticket(number, labels, cause="The job did not finish.")
    sweep.file(ticket)
    result: dict[str, Any] = {}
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
                    outcome = jobs.execute(job, settings, folder, lines).split("\n")[0]
                    result = read_result(folder, settings.task)
                    if result.get("val_acc", {}).get("mean") is not None:
                        outcome = f"validation {spread_text(result['val_acc'])}, test {spread_text(result['test_acc'])}"
                    outcome += f" ({time.perf_counter() - start:.0f} s)"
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
    log.info("[%d/%d] %s: %s", number + 1, sweep.total, shown, outcome)
    return result.get("val_acc", {}).get("mean") or 0.0


def _finished(folder: Path, task: str) -> dict[str, Any]:
    """The job's result if it is whole."""
    try:
        return read_result(folder, task)
    except (FileNotFoundError, UserError):
        return {}


def finish(sweep: Sweep) -> int:
    """Write and show the tables, from what is on disk. Returns the command's exit code."""
    tickets = sweep.tickets()
    if not tickets:
        return 0
    folders = sorted({sweep.folder / ticket.folder for ticket in tickets if ticket.folder})
    runs = [StoredResult(folder, read_result(folder, sweep.task)) for folder in folders]
    failures = [ticket for ticket in tickets if ticket.cause]
    text, problems = present(sweep.folder, sweep.task, sweep.experiment, runs, failures, sweep.swept)
    print(printable(f"{text}\nOutput: {sweep.folder}"), flush=True)
    for problem in problems:
        log.error("%s", problem)
    if len(tickets) < sweep.total:
        log.warning("%d of %d jobs ran. To go on:\n%s", len(tickets), sweep.total, sweep.resume_command)
    if failures:
        return 1 if any(ticket.traceback for ticket in failures) else 2
    return int(bool(problems))
