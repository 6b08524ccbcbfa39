"""The logit above which a label is predicted."""

import numpy as np

EVEN_ODDS = 0.0
BELOW_ALL = 1.0  # how far under the lowest logit a threshold lies if every node should get the label


def best_threshold(logits: np.ndarray, is_true: np.ndarray) -> float:
    """The one that gives these nodes the highest F1. It lies midway between two logits.

    Predicting the k highest gives F1 = 2 · hits_k / (k + true). With no true node there is nothing to go by.

    >>> best_threshold(np.array([-3.0, -2, -1, -4]), np.array([False, True, True, False]))
    -2.5
    """
    if not is_true.any():
        return EVEN_ODDS
    order = np.argsort(-logits, kind="stable")
    descending = logits[order].astype(np.float64)
    following = np.append(descending[1:], descending[-1] - 2 * BELOW_ALL)
    hits = np.cumsum(is_true[order])
    f1 = 2 * hits / (np.arange(1, len(logits) + 1) + is_true.sum())
    f1[descending == following] = -1  # no threshold parts two equal logits
    best = f1.argmax()
    return float((descending[best] + following[best]) / 2)
