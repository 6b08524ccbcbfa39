"""Mean scores with their uncertainty, in the units of a plot."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gcn_runner.reports.scores import scale_of
from gcn_runner.targets.measure import Measure

OPACITY = 0.15


class Band(NamedTuple):
    """Each is `[points]`, and NaN where it is unknown."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, measure: Measure, means: Sequence[float | None], margins: Sequence[float | None]) -> "Band":
        """Mean ± margin, cut to the scores that the measure can give: with few runs, an interval reaches past them."""
        mean = np.array(means, float)
        margin = np.array(margins, float)
        low = np.clip(mean - margin, *measure.bounds)
        high = np.clip(mean + margin, *measure.bounds)
        scale = scale_of(measure)
        return cls(scale * mean, scale * low, scale * high)

    def draw(self, axes: Any, x: Sequence[float], style: str, colour: str, label: str) -> None:
        axes.plot(x, self.mean, style, ms=4, color=colour, label=label)
        axes.fill_between(x, self.low, self.high, color=colour, alpha=OPACITY, lw=0)
