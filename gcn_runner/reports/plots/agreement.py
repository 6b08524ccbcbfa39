"""Predicted numbers against the true ones."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gcn_runner.reports.plots.canvas import canvas, literal
from gcn_runner.targets.target import Scatter

MOST_COLUMNS = 3


def plot_agreement(path: Path, scatters: Sequence[Scatter]) -> None:
    """A panel for each scatter. A perfect prediction lies on its diagonal."""
    columns = min(len(scatters), MOST_COLUMNS)
    rows = math.ceil(len(scatters) / columns)
    with canvas(path, rows, columns, size=(4.4, 4.2)) as panels:
        for axes, scatter in zip(panels, scatters, strict=False):
            known = ~np.isnan(scatter.true)
            axes.scatter(scatter.true[known], scatter.predicted[known], s=12, alpha=0.5, linewidths=0)
            low = min(axes.get_xlim()[0], axes.get_ylim()[0])
            high = max(axes.get_xlim()[1], axes.get_ylim()[1])
            axes.plot([low, high], [low, high], color="0.4", linewidth=1, linestyle="--")
            axes.set(xlim=(low, high), ylim=(low, high), aspect="equal", xlabel="True", ylabel="Predicted")
            axes.set_title(f"{literal(scatter.title, 30)}, {known.sum():,} test items")
        for axes in panels[len(scatters) :]:
            axes.set_visible(False)
