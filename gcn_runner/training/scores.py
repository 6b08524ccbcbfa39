"""How good one seed's predictions are."""

import numpy as np

from gcn_runner.data.graph import Graph, Split
from gcn_runner.errors import UserError
from gcn_runner.settings.train import Train
from gcn_runner.training.records import Scores


def score(logits: np.ndarray, labels: np.ndarray) -> Scores:
    """Accuracy, macro-F1, each class's precision, recall and F1, and ROC-AUC for two classes.

    Macro-F1 averages over the classes that occur in the labels or the predictions.

    >>> scores = score(np.array([[2.0, 0], [1, 0], [0, 1], [3, 0]]), np.array([0, 1, 1, 0]))
    >>> scores.acc, scores.recall, scores.roc_auc
    (0.75, [1.0, 0.5], 1.0)
    """
    classes, guesses = logits.shape[1], logits.argmax(axis=1)
    true, guessed, hits = (np.bincount(a, minlength=classes) for a in (labels, guesses, labels[labels == guesses]))
    f1 = 2 * hits / np.maximum(true + guessed, 1)
    return Scores(
        acc=int(hits.sum()) / len(labels),
        f1=float(f1[true + guessed > 0].mean()),
        roc_auc=_roc_auc(logits[:, 1] - logits[:, 0], labels) if classes == 2 and true.all() else None,
        precision=(hits / np.maximum(guessed, 1)).tolist(),
        recall=(hits / np.maximum(true, 1)).tolist(),
        class_f1=f1.tolist(),
        predicted=guessed.tolist(),
    )


def _roc_auc(margins: np.ndarray, labels: np.ndarray) -> float:
    """The chance that a node of class 1 outranks one of class 0, where a tie counts half."""
    negatives, positives = np.sort(margins[labels == 0]), margins[labels == 1]
    outranked = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(outranked.mean() / 2 / len(negatives))


def require_validation(settings: Train, graph: Graph, splits: list[Split]) -> None:
    """Refuse rules that these validation nodes cannot serve."""
    needed = settings.stop != "none" or settings.keeps_best or settings.monitor in ("auc", "f1")
    if needed and not all(len(split.val) for split in splits):
        raise UserError("The split has no validation nodes. Add some, or set train.stop=none train.keep=last.")
    if settings.monitor == "auc" and (classes := len(graph.classes)) != 2:
        raise UserError(
            f"train.monitor=auc ranks one class against another, so it needs two classes, and there are {classes}.\n"
            "Use train.monitor=f1, which weighs all classes alike."
        )
    if settings.monitor == "auc" and any(len(np.unique(graph.labels[split.val])) < 2 for split in splits):
        raise UserError("train.monitor=auc needs validation nodes of both classes. Add some, or monitor acc.")
