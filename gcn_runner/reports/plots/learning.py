"""What the best configurations of a report learned, and how fast. A run whose files do not serve is passed over."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gcn_runner.errors import UserError
from gcn_runner.files import Arrays
from gcn_runner.reports.plots.bands import OPACITY
from gcn_runner.reports.plots.canvas import canvas, literal
from gcn_runner.reports.plots.colours import styles
from gcn_runner.reports.plots.sweeps import palette_for, panels
from gcn_runner.reports.rows import Row, TrainedJob
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.history import mean_curves, read_history
from gcn_runner.results.response import learned_response
from gcn_runner.targets.measure import Measure

MOST_LINES = 8


class Line(NamedTuple):
    """A row, what was read from each of its jobs, and how to draw it."""

    row: Row
    contents: list[Any]
    style: dict[str, Any]


class Chart(NamedTuple):
    title: str
    lines: list[Line]


def plot_curves(path: Path, ranked: Sequence[Row]) -> None:
    """The two losses and the validation score, by epoch."""
    charts = _charts(ranked, lambda job: read_history(job.folder, job.metrics.runs))
    if not charts:
        return
    with canvas(path, len(charts), 3, size=(4.8, 3.6)) as grid:
        for number, chart in enumerate(charts):
            _draw_curves(grid[3 * number : 3 * (number + 1)], chart)


def plot_responses(path: Path, ranked: Sequence[Row]) -> None:
    """Each configuration's last filtering layer. The layers around it can undo any scale, so each peaks at 1."""
    charts = _charts(ranked, lambda job: learned_response(Checkpoint.open(job.folder)))
    if not charts:
        return
    with canvas(path, len(charts), size=(9, 3.8)) as grid:
        for axes, chart in zip(grid, charts, strict=True):
            for line in chart.lines:
                _draw_response(axes, line)
            axes.set(title=chart.title, xlabel="λ", ylabel="Response over its peak, ± deviation")
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _charts(ranked: Sequence[Row], read: Callable[[TrainedJob], Any]) -> list[Chart]:
    charts = []
    for panel in panels(ranked, MOST_LINES):
        contents = {}
        for row in sorted(panel.rows, key=lambda row: row.name):  # so that a style does not go by rank
            if readable := _readable(row.jobs, read):
                contents[row] = readable
        line_styles = styles([row.model for row in contents], palette_for(ranked))
        lines = [Line(row, contents[row], style) for row, style in zip(contents, line_styles, strict=True)]
        if lines:
            charts.append(Chart(panel.title, lines))
    return charts


def _readable(jobs: Sequence[TrainedJob], read: Callable[[TrainedJob], Any]) -> list[Any]:
    contents = []
    for job in jobs:
        with suppress(UserError):
            contents.append(read(job))
    return contents


def _draw_curves(three_axes: Sequence[Any], chart: Chart) -> None:
    curves = [mean_curves(line.contents) for line in chart.lines]
    measure = _recorded_measure(chart.lines[0].row, curves)
    titles = {"train_loss": "Training loss", "val_loss": "Validation loss", measure.val: f"Validation {measure.title}"}
    for axes, (column, title) in zip(three_axes, titles.items(), strict=True):
        for line, curve in zip(chart.lines, curves, strict=True):
            values = curve.get(column, np.full_like(curve["epoch"], np.nan))
            axes.plot(curve["epoch"], values, label=literal(line.row.name), **line.style)
        axes.set(title=chart.title, xlabel="Epoch", ylabel=f"{title}, mean of live runs")
    three_axes[-1].legend(fontsize=8, loc="lower right" if measure.higher_is_better else "upper right")


def _recorded_measure(row: Row, curves: Sequence[Arrays]) -> Measure:
    """The one that the rows are ranked by or, if training did not follow that, one that it did."""
    for measure in (row.measure, *row.metrics.measures):
        if all(measure.val in curve for curve in curves):
            return measure
    return row.measure


def _draw_response(axes: Any, line: Line) -> None:
    response = line.contents[0]
    last_layer = list(response["layers"])[-1]
    curve = response["layers"][last_layer]
    peak = np.abs(curve["mean"]).max() or 1
    mean = np.array(curve["mean"]) / peak
    deviation = np.array(curve["std"]) / peak

    remarks = []
    if len(response["layers"]) > 1:
        remarks.append(f"layer {last_layer}")
    if response["kind"] == "norm":
        remarks.append("norm")
    if response["self_loops"]:
        remarks.append("self-loops")
    label = literal(line.row.name)
    if remarks:
        label += f" ({', '.join(remarks)})"

    lam = response["lambda"]
    axes.plot(lam, mean, label=label, **line.style)
    axes.fill_between(lam, mean - deviation, mean + deviation, color=line.style["color"], alpha=OPACITY, lw=0)
