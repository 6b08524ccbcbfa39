"""A measure is one way to say how good some outputs are."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Bounds(NamedTuple):
    low: float
    high: float


SHARE = Bounds(0.0, 1.0)
NON_NEGATIVE = Bounds(0.0, math.inf)


@dataclass(frozen=True)
class Measure:
    """Stopping, tuning, tables and plots ask a measure which of two scores is better, and how to write one.

    Attributes:
        key: Its name in `train.monitor`.
        field: Its name in `metrics.json` and `history.csv`, after `train_`, `val_` or `test_`.
        title: What to call it in a sentence.
        compute: Scores `outputs[items, outputs]` against the truth of those items. It gives None where the
            measure is not defined.
        percent: Whether a score is a share, which is shown as a percentage.
    """

    key: str
    field: str
    title: str
    compute: Callable[[np.ndarray, np.ndarray], float | None]
    higher_is_better: bool = True
    percent: bool = True
    bounds: Bounds = SHARE

    @property
    def val(self) -> str:
        return f"val_{self.field}"

    @property
    def test(self) -> str:
        return f"test_{self.field}"

    def merit(self, score: float | None) -> float:
        """A number that is higher for a better score. Having no score is worse than any."""
        if score is None:
            return -math.inf
        return score if self.higher_is_better else -score

    def text(self, score: float) -> str:
        return f"{score:.1%}" if self.percent else f"{score:.4g}"


def mean_of_defined(scores: Iterable[float | None]) -> float | None:
    defined = [score for score in scores if score is not None]
    if not defined:
        return None
    return float(np.mean(defined))
