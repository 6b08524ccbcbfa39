"""Means, spreads, intervals and tests over the scores of runs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

LEVEL = 0.05  # of every test, so that intervals are of 95%


class Observation(NamedTuple):
    """A run's score, or the difference between two runs' scores, and the split that it is from."""

    split: int
    value: float


class Spread(NamedTuple):
    """`std` divides by n − 1, and `ci95` is half the 95% interval of the mean. All are None if there is no score."""

    mean: float | None = None
    std: float | None = None
    median: float | None = None
    ci95: float | None = None


class TTest(NamedTuple):
    """Whether a mean difference is 0. `margin` is half its 95% interval, and `p_value` is two-sided."""

    mean: float
    margin: float
    p_value: float

    @property
    def is_clear(self) -> bool:
        return abs(self.mean) > self.margin


def summarise(observed: Sequence[Observation]) -> Spread:
    """
    >>> summarise([Observation(0, 0.5), Observation(0, 1.0)]).mean
    0.75
    """
    if not observed:
        return Spread()
    values = np.array([observation.value for observation in observed])
    deviation = float(values.std(ddof=1)) if len(values) > 1 else 0.0
    return Spread(float(values.mean()), deviation, float(np.median(values)), _half_interval(_independent(observed)))


def standard_error(observed: Sequence[Observation]) -> float | None:
    values = _independent(observed)
    return _error_of_mean(values) if len(values) > 1 else None


def t_test(differences: Sequence[Observation]) -> TTest | None:
    """Student's test, with t = mean / (s / √n) on n − 1 degrees of freedom. It needs two independent values."""
    from scipy.special import stdtr

    values = _independent(differences)
    margin = _half_interval(values)
    if margin is None:
        return None
    mean = float(values.mean())
    if margin == 0:  # every difference is the same
        return TTest(mean, margin, p_value=1.0 if mean == 0 else 0.0)
    t = mean / _error_of_mean(values)
    return TTest(mean, margin, p_value=float(2 * stdtr(len(values) - 1, -abs(t))))


def holm(p_values: dict[str, float]) -> dict[str, float]:
    """Holm's (1979) correction for m tests. In ascending order, p̃_i = min(1, max_{j ≤ i} (m − j + 1) p_j).

    >>> holm({"a": 0.04, "b": 0.01, "c": 0.03})
    {'b': 0.03, 'c': 0.06, 'a': 0.06}
    """
    corrected = {}
    highest = 0.0
    for smaller_ones, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - smaller_ones) * p_values[name])
        corrected[name] = min(1.0, highest)
    return corrected


def _independent(observed: Sequence[Observation]) -> np.ndarray:
    """The values that an interval rests on. Runs on one split share its luck, so several splits count once each."""
    by_split = defaultdict(list)
    for split, value in observed:
        by_split[split].append(value)
    if len(by_split) == 1:
        return np.array([observation.value for observation in observed])
    return np.array([np.mean(values) for values in by_split.values()])


def _error_of_mean(values: np.ndarray) -> float:
    """s / √n."""
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def _half_interval(values: np.ndarray) -> float | None:
    """t · s / √n, where t is the 97.5% point of Student's distribution on n − 1 degrees of freedom."""
    if len(values) < 2:
        return None
    from scipy.special import stdtrit

    return float(stdtrit(len(values) - 1, 1 - LEVEL / 2) * _error_of_mean(values))
