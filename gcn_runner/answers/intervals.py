"""How much a test score owes to the luck of which items were tested, by the bootstrap (Efron, 1979)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gcn_runner.results.metrics import Interval
from gcn_runner.results.statistics import LEVEL
from gcn_runner.targets.measure import Measure, mean_of_defined

RESAMPLES = 500
MOST_DRAWN = 100_000  # items in one draw


class Tested(NamedTuple):
    """One run's calibrated outputs for its test items, and their truth."""

    items: np.ndarray
    outputs: np.ndarray
    truth: np.ndarray


class Resampled(NamedTuple):
    """A score, and `[RESAMPLES]` of the same score on items that were drawn anew. It is NaN where it is not defined."""

    score: float
    draws: np.ndarray

    def minus(self, other: "Resampled") -> "Resampled":
        """Paired: luck that both have in a draw cancels."""
        return Resampled(self.score - other.score, self.draws - other.draws)

    def interval(self) -> Interval:
        """It holds the middle 95% of the draws."""
        low, high = np.nanquantile(self.draws, [LEVEL / 2, 1 - LEVEL / 2]).tolist()
        return Interval(score=self.score, low=low, high=high)


def resampled(measure: Measure, runs: Sequence[Tested], pool: np.ndarray) -> Resampled | None:
    """The mean score of the runs, if it has one. `pool` is the sorted items that any split tests.

    Each draw takes as many items from the pool as it has, with replacement. An item that several runs test is drawn
    for all of them at once, since it is one piece of luck. The same pool always gives the same draws.

    From a very large pool of n items, a draw takes only m. Its distance from the score then shrinks by √(m / n), as a
    standard error does (Bickel, Götze and van Zwet, 1997).
    """
    score = mean_of_defined(measure.compute(run.outputs, run.truth) for run in runs)
    if score is None:
        return None
    places_in_pool = [np.searchsorted(pool, run.items) for run in runs]
    generator = np.random.default_rng(0)
    drawn = min(len(pool), MOST_DRAWN)
    draws = []
    for _ in range(RESAMPLES):
        times_drawn = np.bincount(generator.integers(len(pool), size=drawn), minlength=len(pool))
        scores = [_score(measure, run, times_drawn[places]) for run, places in zip(runs, places_in_pool, strict=True)]
        draws.append(mean_of_defined(scores))
    distances = np.array(draws, np.float64) - score
    return Resampled(score, score + distances * np.sqrt(drawn / len(pool)))


def _score(measure: Measure, run: Tested, times_drawn: np.ndarray) -> float | None:
    if not times_drawn.any():
        return None
    return measure.compute(run.outputs.repeat(times_drawn, axis=0), run.truth.repeat(times_drawn, axis=0))
