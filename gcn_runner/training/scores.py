"""How good one seed's predictions are."""

from typing import Any

import numpy as np


def score(logits: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """Accuracy, macro-F1, each class's precision, recall and F1, and ROC-AUC for two classes.

    Macro-F1 averages over the classes that occur in the labels or the predictions.

    >>> scores = score(np.array([[2.0, 0], [1, 0], [0, 1], [3, 0]]), np.array([0, 1, 1, 0]))
    >>> scores["acc"], scores["recall"], scores["roc_auc"]
    (0.75, [1.0, 0.5], 1.0)
    """
    classes, guesses = logits.shape[1], logits.argmax(axis=1)
    true, guessed, hits = (np.bincount(a, minlength=classes) for a in (labels, guesses, labels[labels == guesses]))
    f1 = 2 * hits / np.maximum(true + guessed, 1)
    return {
        "acc": int(hits.sum()) / len(labels),
        "f1": float(f1[true + guessed > 0].mean()),
        "roc_auc": _roc_auc(logits[:, 1] - logits[:, 0], labels) if classes == 2 and true.all() else None,
        "precision": (hits / np.maximum(guessed, 1)).tolist(),
        "recall": (hits / np.maximum(true, 1)).tolist(),
        "class_f1": f1.tolist(),
    }


def _roc_auc(margins: np.ndarray, labels: np.ndarray) -> float:
    """The chance that a node of class 1 outranks one of class 0, where a tie counts half."""
    negatives, positives = np.sort(margins[labels == 0]), margins[labels == 1]
    outranked = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(outranked.mean() / 2 / len(negatives))
