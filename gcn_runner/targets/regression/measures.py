"""The measures of `predicted[nodes, columns]` against `true[nodes, columns]`, in which NaN is a blank.

Each is a mean over the columns.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from gcn_runner.targets.measure import NON_NEGATIVE, Bounds, Measure, mean_of_defined

OfColumn = Callable[[np.ndarray, np.ndarray], float | None]


def r2(predicted: np.ndarray, true: np.ndarray) -> float | None:
    """1 - Σ (ŷ - y)² / Σ (ȳ - y)². It is not defined for a constant y.

    >>> r2(np.array([1.0, 2, 2]), np.array([1.0, 2, 3]))
    0.5
    """
    if np.ptp(true) == 0:
        return None
    return float(1 - np.mean((predicted - true) ** 2) / true.var())


def mae(predicted: np.ndarray, true: np.ndarray) -> float:
    """The mean of |ŷ - y|."""
    return float(np.mean(np.abs(predicted - true)))


def rmse(predicted: np.ndarray, true: np.ndarray) -> float:
    """The root of the mean of (ŷ - y)²."""
    return math.sqrt(np.mean((predicted - true) ** 2))


def over_columns(measure: OfColumn, predicted: np.ndarray, true: np.ndarray) -> float | None:
    scores = []
    for column in range(true.shape[1]):
        known = ~np.isnan(true[:, column])
        if known.any():
            scores.append(measure(predicted[known, column], true[known, column]))
    return mean_of_defined(scores)


R2 = Measure("r2", "r2", "R²", partial(over_columns, r2), percent=False, bounds=Bounds(-math.inf, 1.0))
MAE = Measure(
    "mae", "mae", "MAE", partial(over_columns, mae), higher_is_better=False, percent=False, bounds=NON_NEGATIVE
)
RMSE = Measure(
    "rmse", "rmse", "RMSE", partial(over_columns, rmse), higher_is_better=False, percent=False, bounds=NON_NEGATIVE
)

MEASURES = (R2, MAE, RMSE)
