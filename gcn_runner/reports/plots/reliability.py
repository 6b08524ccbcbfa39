"""Probabilities against how often they came true."""

from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.reports.plots.canvas import canvas
from gcn_runner.targets.reliability import BINS, Reliability

UNCALIBRATED_COLOUR = "0.6"
CALIBRATED_COLOUR = "C0"
BAR_WIDTH = 0.4 / BINS
SMALLEST_DOT = 10
LARGEST_DOT = 150


def plot_reliability(path: Path, before: Reliability, after: Reliability) -> None:
    """Probabilities that mean what they say lie on the diagonal. Below it, the model is too sure."""
    with canvas(path, rows=2, size=(5.2, 3.2), sharex=True, height_ratios=(3, 1)) as (curves, counts):
        curves.plot([0, 1], [0, 1], color="0.3", linewidth=1, linestyle="--", label="Perfect")
        _draw_curve(curves, before, "Uncalibrated", UNCALIBRATED_COLOUR)
        _draw_curve(curves, after, "Calibrated", CALIBRATED_COLOUR)
        curves.set(title="Reliability in the test", ylabel="Share that came true")
        curves.legend(loc="upper left", frameon=True)

        centres = (np.arange(BINS) + 0.5) / BINS
        counts.bar(centres - BAR_WIDTH / 2, _shares(before), BAR_WIDTH, color=UNCALIBRATED_COLOUR)
        counts.bar(centres + BAR_WIDTH / 2, _shares(after), BAR_WIDTH, color=CALIBRATED_COLOUR)
        counts.set(xlabel="Predicted probability", ylabel="Share of\npredictions")


def _shares(reliability: Reliability) -> np.ndarray:
    return reliability.forecasts / reliability.forecasts.sum()


def _draw_curve(axes: Any, reliability: Reliability, title: str, colour: str) -> None:
    """A dot that rests on more predictions is larger."""
    filled = reliability.forecasts > 0
    forecasts = reliability.forecasts[filled]
    predicted = reliability.expected[filled] / forecasts
    observed = reliability.came_true[filled] / forecasts
    axes.plot(predicted, observed, color=colour, label=f"{title}: off by {100 * reliability.error:.1f} points")
    axes.scatter(predicted, observed, s=SMALLEST_DOT + LARGEST_DOT * _shares(reliability)[filled], color=colour)
