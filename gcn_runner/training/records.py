"""What training gives back. Nothing here needs torch."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gcn_runner.data.graph import Split
from gcn_runner.files import Arrays
from gcn_runner.settings.train import Train
from gcn_runner.targets.target import Calibration, Scores, Target

EARLY = 20  # a seed that the stopping rule ends by this epoch has hardly been trained


class Row(NamedTuple):
    """One epoch of one seed. It has no validation results if the split has no validation items.

    The tallies are of the target's tallied measure, and `val_score` is of the monitored one.
    """

    train_loss: float
    train_tally: float
    val_loss: float | None = None
    val_tally: float | None = None
    val_score: float | None = None

    def has_finite_losses(self) -> bool:
        return math.isfinite(self.train_loss) and (self.val_loss is None or math.isfinite(self.val_loss))


def history_columns(target: Target, settings: Train) -> dict[str, str]:
    """The headings of `history.csv`, each with the field of a Row that it holds."""
    columns = {"train_loss": "train_loss"}
    if target.tallied:
        columns[f"train_{target.tallied.field}"] = "train_tally"
    columns["val_loss"] = "val_loss"
    if target.tallied:
        columns[target.tallied.val] = "val_tally"
    columns.setdefault(target.monitored(settings.monitor).val, "val_score")
    return columns


def history_of(rows: Sequence[Row], fields: Iterable[str]) -> np.ndarray:
    """`[epochs, fields]`, with NaN for what a row lacks."""
    positions = [Row._fields.index(field) for field in fields]
    return np.array(rows, np.float64).reshape(-1, len(Row._fields))[:, positions]


@dataclass(frozen=True, eq=False)
class Outcome:
    """One seed on one split.

    Attributes:
        scores: By part of the split. There are none for a part without items, and none at all if it diverged.
        breakdown: What the target noted of its outputs on the test items.
        history: `[epochs, history_columns(...)]`.
        blew_up: Whether the training loss ended far above where it began.
        learned: The values of the filter's learned arguments, if it has any.
        smoothing: The strengths of Correct and Smooth, if it was tried.
    """

    seed: int
    split: int
    history: np.ndarray
    epochs: int
    kept_epoch: int
    scores: dict[str, Scores]
    breakdown: Any = None
    calibration: Calibration | None = None
    stopped_early: bool = False
    blew_up: bool = False
    learned: dict[str, Any] | None = None
    smoothing: dict[str, float] | None = None

    @property
    def diverged(self) -> bool:
        return not self.scores

    def score(self, part: str, field: str) -> float | None:
        return self.scores.get(part, {}).get(field)

    def assessed(self, target: Target, split: Split, outputs_by_part: Arrays) -> "Outcome":
        """With the scores of these outputs. It has none, and so has diverged, if any output is not finite."""
        if not all(np.isfinite(outputs).all() for outputs in outputs_by_part.values()):
            return replace(self, scores={})
        assessment = target.assess(split, outputs_by_part)
        return replace(
            self, scores=assessment.scores, breakdown=assessment.breakdown, calibration=assessment.calibration
        )


@dataclass(frozen=True, eq=False)
class Chunk:
    """Seeds that trained together, with their weights and their outputs by part. Both have the seeds first."""

    outcomes: list[Outcome]
    weights: Arrays
    outputs: Arrays

    @classmethod
    def of_one(cls, outcome: Outcome, weights: Arrays, outputs: Arrays) -> "Chunk":
        """From arrays that have no axis for the seeds."""
        return cls([outcome], _as_one_seed(weights), _as_one_seed(outputs))


def _as_one_seed(arrays: Arrays) -> Arrays:
    return {name: values[None] for name, values in arrays.items()}
