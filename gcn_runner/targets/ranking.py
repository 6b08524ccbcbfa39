"""Scores for a ranking of items, of which the positive ones should come first."""

import numpy as np


def roc_auc(values: np.ndarray, is_positive: np.ndarray) -> float | None:
    """The chance that a positive item outranks a negative one, where a tie counts half.

    >>> roc_auc(np.array([0.1, 0.4, 0.4, 0.8]), np.array([False, False, True, True]))
    0.875
    """
    positives = values[is_positive]
    negatives = np.sort(values[~is_positive])
    if not len(positives) or not len(negatives):
        return None
    below = np.searchsorted(negatives, positives, "left")
    below_or_level = np.searchsorted(negatives, positives, "right")
    return float((below + below_or_level).mean() / 2 / len(negatives))


def average_precision(values: np.ndarray, is_positive: np.ndarray) -> float | None:
    """The mean, over the positive items, of the share of positives among the items that rank at least as high.

    >>> average_precision(np.array([0.9, 0.5, 0.4, 0.1]), np.array([True, False, False, True]))
    0.75
    """
    if is_positive.all() or not is_positive.any():
        return None
    positives = np.sort(values[is_positive])
    items_as_high = len(values) - np.searchsorted(np.sort(values), positives, "left")
    positives_as_high = len(positives) - np.searchsorted(positives, positives, "left")
    return float(np.mean(positives_as_high / items_as_high))
