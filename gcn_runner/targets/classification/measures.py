"""The measures of `logits[nodes, classes]` against `labels[nodes]`. A node's guess is its highest logit."""

from typing import NamedTuple

import numpy as np

from gcn_runner.targets.measure import Measure
from gcn_runner.targets.ranking import roc_auc


class Counts(NamedTuple):
    """For each class: the nodes that have it, those that are guessed to, and those that are both."""

    true: np.ndarray
    guessed: np.ndarray
    hits: np.ndarray

    @classmethod
    def of(cls, logits: np.ndarray, labels: np.ndarray) -> "Counts":
        guesses = logits.argmax(axis=1)
        classes = max(logits.shape[1], labels.max(initial=0) + 1)  # another graph may have a class that is new
        return cls(
            true=np.bincount(labels, minlength=classes),
            guessed=np.bincount(guesses, minlength=classes),
            hits=np.bincount(labels[labels == guesses], minlength=classes),
        )

    @property
    def precision(self) -> np.ndarray:
        return self.hits / np.maximum(self.guessed, 1)

    @property
    def recall(self) -> np.ndarray:
        return self.hits / np.maximum(self.true, 1)

    @property
    def f1(self) -> np.ndarray:
        return 2 * self.hits / np.maximum(self.true + self.guessed, 1)


def accuracy(logits: np.ndarray, labels: np.ndarray) -> float:
    """
    >>> accuracy(np.array([[2.0, 0], [1, 0], [0, 1], [3, 0]]), np.array([0, 1, 1, 0]))
    0.75
    """
    return float(np.mean(logits.argmax(axis=1) == labels))


def macro_f1(logits: np.ndarray, labels: np.ndarray) -> float:
    """The mean F1 of the classes that occur in the labels or in the guesses."""
    counts = Counts.of(logits, labels)
    occurs = counts.true + counts.guessed > 0
    return float(counts.f1[occurs].mean())


def two_class_auc(logits: np.ndarray, labels: np.ndarray) -> float | None:
    if logits.shape[1] != 2:
        return None
    return roc_auc(logits[:, 1] - logits[:, 0], labels == 1)


ACCURACY = Measure("acc", "acc", "accuracy", accuracy)
MACRO_F1 = Measure("f1", "f1", "macro-F1", macro_f1)
ROC_AUC = Measure("auc", "roc_auc", "ROC-AUC", two_class_auc)

MEASURES = (ACCURACY, MACRO_F1, ROC_AUC)
