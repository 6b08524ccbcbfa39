"""Warns of a run whose scores should not be taken at face value, and names a cure."""

import logging
from collections.abc import Iterator

from gcn_runner.results.metrics import Metrics
from gcn_runner.training.records import EARLY

log = logging.getLogger(__name__)

OWN_DATA = ("csv", "npz", "pyg", "file", "python")


def warn(metrics: Metrics) -> None:
    cautions = list(_of_training(metrics))
    if metrics.settings.dataset.name in OWN_DATA:
        cautions += metrics.findings.cautions
    for caution in cautions:
        log.warning("%s on %s: %s", metrics.settings.model.name, metrics.target.graph.name, caution)


def _of_training(metrics: Metrics) -> Iterator[str]:
    cautions = {
        "stopped_early": f"stopped by epoch {EARLY}, hardly trained. They count in the mean; train=best_val waits.",
        "diverged": "diverged, and are left out of the mean. Lower train.lr.",
        "blew_up": "have a loss that has blown up, though it is finite. Lower train.lr, or check dataset.scaling.",
    }
    for key, caution in cautions.items():
        if count := sum(getattr(outcome, key) for outcome in metrics.outcomes):
            yield f"{count} of {len(metrics.outcomes)} runs {caution}"
