"""The scores by which runs are chosen and compared."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Measure(NamedTuple):
    """What to call it, and its keys in `metrics.json`, both at the top and in each run."""

    title: str
    val: str
    test: str


MEASURES = {
    "acc": Measure("accuracy", "val_acc", "test_acc"),
    "auc": Measure("ROC-AUC", "val_roc_auc", "test_roc_auc"),
    "f1": Measure("macro-F1", "val_f1", "test_f1"),
}


def measure_of(metrics: Mapping[str, Any]) -> Measure:
    """A run that names no measure went by accuracy."""
    return MEASURES[metrics.get("measure", "acc")]
