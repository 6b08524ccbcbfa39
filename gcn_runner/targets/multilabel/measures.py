"""The measures of `margins[nodes, labels]` against the 0 or 1 of `truth[nodes, labels]`.

A margin is a logit less its label's threshold, so a label is predicted where its margin is above 0.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from gcn_runner.targets.measure import Measure, mean_of_defined
from gcn_runner.targets.ranking import average_precision, roc_auc

OfLabel = Callable[[np.ndarray, np.ndarray], float | None]


def by_label(measure: OfLabel, margins: np.ndarray, truth: np.ndarray) -> list[float | None]:
    return [measure(values, answers == 1) for values, answers in zip(margins.T, truth.T, strict=True)]


def mean_over_labels(measure: OfLabel, margins: np.ndarray, truth: np.ndarray) -> float | None:
    """Over those that have both answers."""
    return mean_of_defined(by_label(measure, margins, truth))


def micro_f1(margins: np.ndarray, truth: np.ndarray) -> float | None:
    """2 · hits / (predicted + true), counted over all pairs of a node and a label.

    >>> micro_f1(np.array([[1.0, -1], [1, 1]]), np.array([[1, 0], [0, 1]]))
    0.8
    """
    is_predicted = margins > 0
    is_true = truth == 1
    total = int(is_predicted.sum() + is_true.sum())
    if not total:
        return None
    return 2 * int((is_predicted & is_true).sum()) / total


ROC_AUC = Measure("auc", "roc_auc", "ROC-AUC", partial(mean_over_labels, roc_auc))
AVERAGE_PRECISION = Measure("ap", "ap", "average precision", partial(mean_over_labels, average_precision))
MICRO_F1 = Measure("f1", "micro_f1", "micro-F1", micro_f1)

MEASURES = (ROC_AUC, AVERAGE_PRECISION, MICRO_F1)
