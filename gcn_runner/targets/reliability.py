"""Whether probabilities mean what they say, and the temperature that makes them do so (Guo et al., 2017)."""

import math
from typing import NamedTuple

import numpy as np

from gcn_runner.targets.families import Probabilities
from gcn_runner.targets.target import Calibration

BINS = 10
COLDEST = 0.01
HOTTEST = 100.0


class Reliability(NamedTuple):
    """For each tenth of the range of probabilities: how many forecasts lie in it, their sum, and how many came true."""

    forecasts: np.ndarray
    expected: np.ndarray
    came_true: np.ndarray

    @classmethod
    def of(cls, probabilities: np.ndarray, came_true: np.ndarray) -> "Reliability":
        bins = np.minimum((probabilities * BINS).astype(int), BINS - 1)
        return cls(
            forecasts=np.bincount(bins, minlength=BINS),
            expected=np.bincount(bins, probabilities, minlength=BINS),
            came_true=np.bincount(bins, came_true, minlength=BINS),
        )

    @classmethod
    def pooled(cls, runs: list["Reliability"]) -> "Reliability":
        return cls(*np.sum(runs, axis=0))

    @property
    def error(self) -> float:
        """The expected calibration error: Σ_b |came true in b - expected in b| / forecasts.

        >>> Reliability.of(np.array([0.75, 0.75, 0.25, 0.25]), np.array([1, 0, 0, 0])).error
        0.25
        """
        return float(np.abs(self.came_true - self.expected).sum() / self.forecasts.sum())


def best_temperature(family: Probabilities, outputs: np.ndarray, values: np.ndarray) -> float:
    """The T for which z / T has the least loss. `outputs` z and `values` are `[items, outputs]`.

    A few items that are all predicted rightly would drive T to 0. So, as in Platt (1999), the values are first moved
    towards even odds, with the weight of one more item.
    """
    from scipy.optimize import minimize_scalar

    even_odds = family.means(np.zeros_like(values))
    doubt = 1 / (len(values) + 1)
    softened = (1 - doubt) * values + doubt * even_odds

    def loss(log_temperature: float) -> float:
        return family.loss(outputs / math.exp(log_temperature), softened)

    return math.exp(minimize_scalar(loss, bounds=(math.log(COLDEST), math.log(HOTTEST))).x)


def tempered(calibration: Calibration | None, temperature: float, outputs: int) -> Calibration:
    """It gives the same calibrated outputs, divided by the temperature. That changes no answer and no ranking."""
    scale, shift = calibration or (np.ones(outputs), np.zeros(outputs))
    return Calibration(scale / temperature, shift / temperature)
