"""Warns of a run whose scores should not be taken at face value, and names a cure."""

import logging
from collections.abc import Iterator

import numpy as np

from gcn_runner.results.metrics import Metrics
from gcn_runner.training.records import EARLY

log = logging.getLogger(__name__)

OWN_DATA = ("csv", "npz", "pyg", "file", "python")
MOST_NAMED = 5


def warn(metrics: Metrics) -> None:
    for caution in (*_of_training(metrics), *_of_predictions(metrics)):
        log.warning("%s on %s: %s", metrics.settings.model.name, metrics.graph.name, caution)


def _of_training(metrics: Metrics) -> Iterator[str]:
    cautions = {
        "stopped_early": f"stopped by epoch {EARLY}, hardly trained. They count in the mean; train=best_val waits.",
        "diverged": "diverged, and are left out of the mean. Lower train.lr.",
        "blew_up": "have a loss that has blown up, though it is finite. Lower train.lr, or check dataset.scaling.",
    }
    for key, caution in cautions.items():
        if count := sum(getattr(outcome, key) for outcome in metrics.outcomes):
            yield f"{count} of {len(metrics.outcomes)} runs {caution}"


def _of_predictions(metrics: Metrics) -> Iterator[str]:
    graph, settings = metrics.graph, metrics.settings
    scored = [outcome for outcome in metrics.outcomes if not outcome.diverged]
    if settings.dataset.name not in OWN_DATA or not scored:
        return
    counts = np.array(
        [np.bincount(graph.labels[metrics.splits[own.split].test], minlength=len(graph.classes)) for own in scored]
    )
    accuracy, majority = np.mean([own.scores["test"].acc for own in scored]), np.mean(counts.max(1) / counts.sum(1))
    weighted, searched = settings.train.class_weight == "balanced", settings.model.name == "auto"
    if accuracy <= majority + 1e-9 and not weighted:  # class weights give up accuracy on purpose
        cure = "Check the features and labels, or try" if searched else "Try model=auto, or"
        yield (
            f"the test accuracy, {accuracy:.1%}, is no better than the majority class's {majority:.1%}. "
            f"{cure} train.class_weight=balanced train.monitor=f1 if the rare classes matter."
        )
    never = (np.sum([own.scores["test"].predicted for own in scored], axis=0) == 0) & counts.any(axis=0)
    if names := [repr(graph.classes[i]) for i in np.flatnonzero(never)]:
        shown = ", ".join(names[:MOST_NAMED]) + f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
        cure = "Label more nodes of it." if weighted else "Try train.class_weight=balanced."
        yield f"{shown} {'is' if len(names) == 1 else 'are'} never predicted for a test node. {cure}"
