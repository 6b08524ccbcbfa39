"""What training gives back. Nothing here needs torch."""

from dataclasses import dataclass

import numpy as np

from gcn_runner.files import Arrays
from gcn_runner.settings.train import Train

EARLY = 20  # a seed that the stopping rule ends by this epoch has hardly been trained
MONITORED = {"auc": "roc_auc", "f1": "f1"}  # the fields of Scores that training can go by, besides accuracy


@dataclass(frozen=True)
class Scores:
    """Of one seed on some nodes. The lists have an item for each class, and `roc_auc` is for two classes only."""

    acc: float
    f1: float
    roc_auc: float | None
    precision: list[float]
    recall: list[float]
    class_f1: list[float]
    predicted: list[int]


@dataclass(frozen=True, eq=False)
class Outcome:
    """One seed on one split.

    Attributes:
        scores: By part of the split. There are none for a part without nodes, and none at all if it diverged.
        history: `[epochs, history_columns(settings)]`.
        blew_up: Whether the training loss ended far above where it began.
    """

    seed: int
    split: int
    scores: dict[str, Scores]
    history: np.ndarray
    epochs: int
    kept_epoch: int
    stopped_early: bool
    blew_up: bool

    @property
    def diverged(self) -> bool:
        return not self.scores


@dataclass(frozen=True, eq=False)
class Chunk:
    """Seeds that trained together, and their weights with those seeds on the first axis."""

    outcomes: list[Outcome]
    weights: Arrays


def history_columns(settings: Train) -> list[str]:
    monitored = [f"val_{MONITORED[settings.monitor]}"] if settings.monitor in MONITORED else []
    return ["train_loss", "train_acc", "val_loss", "val_acc", *monitored]
