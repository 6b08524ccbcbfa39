"""How some runs did on each class, and whether they beat guessing the largest one."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gcn_runner.data.wording import some
from gcn_runner.settings.run import Settings
from gcn_runner.targets.classification.measures import Counts
from gcn_runner.targets.target import Findings

MOST_NAMED = 5
ROUNDING = 1e-9


def findings(settings: Settings, classes: Sequence[str], test_sizes: np.ndarray, runs: Sequence[Counts]) -> Findings:
    """`test_sizes[splits, classes]` counts the test nodes."""
    majority = _majority_share(test_sizes)
    per_class = _per_class(classes, test_sizes.mean(axis=0), runs)
    return Findings(
        fields={"majority_acc": majority, "per_class": per_class},
        yardsticks=[f"majority class {majority:.1%}"],
        rows=[_row(name, scores) for name, scores in per_class.items()],
        cautions=list(_cautions(settings, classes, runs)),
    )


def _majority_share(sizes: np.ndarray) -> float:
    """The mean over the rows of `sizes[rows, classes]` of the largest class's share."""
    return float(np.mean(sizes.max(axis=1) / sizes.sum(axis=1)))


def _per_class(classes: Sequence[str], test_nodes: np.ndarray, runs: Sequence[Counts]) -> dict[str, dict[str, Any]]:
    """Each score is a mean over the runs."""
    per_class: dict[str, dict[str, Any]] = {name: {} for name in classes}
    for score in ("precision", "recall", "f1"):
        means = [None] * len(classes)
        if runs:
            means = np.mean([getattr(counts, score) for counts in runs], axis=0).tolist()
        for name, mean in zip(classes, means, strict=False):
            per_class[name][score] = mean
    for name, count in zip(classes, test_nodes.tolist(), strict=False):
        per_class[name]["test_nodes"] = count
    return per_class


def _row(name: str, scores: dict[str, Any]) -> dict[str, Any]:
    return {
        "class": name,
        "test nodes": round(scores["test_nodes"]),
        "precision": scores["precision"],
        "recall": scores["recall"],
        "f1": scores["f1"],
    }


def _cautions(settings: Settings, classes: Sequence[str], runs: Sequence[Counts]) -> Iterator[str]:
    if not runs:
        return
    is_weighted = settings.train.class_weight == "balanced"
    true = np.array([counts.true for counts in runs])
    accuracy = np.mean([counts.hits.sum() / counts.true.sum() for counts in runs])
    majority = _majority_share(true)
    if accuracy <= majority + ROUNDING and not is_weighted:  # class weights give up accuracy on purpose
        cure = "Check the features and labels, or try" if settings.model.name == "auto" else "Try model=auto, or"
        yield (
            f"the test accuracy, {accuracy:.1%}, is no better than the majority class's {majority:.1%}. "
            f"{cure} train.class_weight=balanced train.monitor=f1 if the rare classes matter."
        )

    is_guessed = np.any([counts.guessed for counts in runs], axis=0)
    is_missed = true.any(axis=0) & ~is_guessed
    missed = [name for name, flag in zip(classes, is_missed, strict=False) if flag]
    if missed:
        verb = "is" if len(missed) == 1 else "are"
        cure = "Label more nodes of it." if is_weighted else "Try train.class_weight=balanced."
        yield f"{some(missed, MOST_NAMED)} {verb} never predicted for a test node. {cure}"
