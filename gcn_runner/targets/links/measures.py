"""The measures of `logits[pairs, 1]` against `is_edge[pairs]`. Each needs both edges and non-edges."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gcn_runner.targets.measure import Measure
from gcn_runner.targets.ranking import average_precision, roc_auc

HITS_AT = 100


def hits(values: np.ndarray, is_edge: np.ndarray, at: int = HITS_AT) -> float | None:
    """The share of the edges that score above the `at`-th best non-edge. With fewer non-edges, there is none.

    >>> hits(np.array([5, 3, 2, 4, 2, 1]), np.array([1, 1, 1, 0, 0, 0], bool), at=2)
    0.6666666666666666
    """
    of_non_edges = np.sort(values[~is_edge])
    if len(of_non_edges) < at or not is_edge.any():
        return None
    return float(np.mean(values[is_edge] > of_non_edges[-at]))


def _of_logits(
    score: Callable[[np.ndarray, np.ndarray], float | None], logits: np.ndarray, is_edge: np.ndarray
) -> float | None:
    return score(logits[:, 0], is_edge)


ROC_AUC = Measure("auc", "roc_auc", "ROC-AUC", partial(_of_logits, roc_auc))
AVERAGE_PRECISION = Measure("ap", "ap", "average precision", partial(_of_logits, average_precision))
HITS = Measure("hits", "hits", f"Hits@{HITS_AT}", partial(_of_logits, hits))

MEASURES = (ROC_AUC, AVERAGE_PRECISION, HITS)
