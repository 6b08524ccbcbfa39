"""Warns of a run whose scores should not be taken at face value, and names a cure."""

import logging
from collections.abc import Iterator, Sequence

from gcn_runner.results.finished import FinishedTraining
from gcn_runner.settings.run import Settings
from gcn_runner.training.records import EARLY, Outcome

log = logging.getLogger(__name__)

USERS_DATA = ("csv", "npz", "pyg", "file", "signals", "python")


def is_users_data(settings: Settings) -> bool:
    """A published data set's labels are as they are, so a target's advice on them is for the others alone."""
    return settings.dataset.name in USERS_DATA


def warn(finished: FinishedTraining) -> None:
    cautions = list(_of_training(finished.outcomes))
    if is_users_data(finished.settings):
        cautions += finished.findings.cautions
    for caution in cautions:
        log.warning("%s on %s: %s", finished.metrics.model, finished.metrics.dataset, caution)


def _of_training(outcomes: Sequence[Outcome]) -> Iterator[str]:
    stopped_early = sum(outcome.stopped_early for outcome in outcomes)
    diverged = sum(outcome.diverged for outcome in outcomes)
    blew_up = sum(outcome.blew_up for outcome in outcomes)
    of_all = f"of {len(outcomes)} runs"
    if stopped_early:
        cure = "They count in the mean; train=best_val waits."
        yield f"{stopped_early} {of_all} stopped by epoch {EARLY}, hardly trained. {cure}"
    if diverged:
        yield f"{diverged} {of_all} diverged, and are left out of the mean. Lower train.lr."
    if blew_up:
        cure = "Lower train.lr, or check dataset.scaling."
        yield f"{blew_up} {of_all} have a loss that has blown up, though it is finite. {cure}"
