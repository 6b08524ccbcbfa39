"""The figures of Kipf and Welling (2017), from our own runs."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from gcn_runner.reports.experiments import DEPTH_KEYS, by_dataset, depth_of
from gcn_runner.reports.plots.bands import Band
from gcn_runner.reports.plots.canvas import canvas, literal
from gcn_runner.reports.plots.colours import styles
from gcn_runner.reports.rows import Row, grouped
from gcn_runner.reports.scores import axis_title
from gcn_runner.reports.task_tables import varied_settings
from gcn_runner.results.tasks import Karate, Timing

PART_STYLES = {"train": "--", "test": "o-"}
KARATE_COLUMNS = 3
KARATE_LIMITS = (-1.12, 1.12)  # a little beyond the range of tanh


def plot_scaling(path: Path, timings: Sequence[Timing]) -> None:
    """Figure 2."""

    def name_of(timing: Timing) -> str:
        labels = [*varied_settings(timing, timings).values(), timing.dataset, timing.model, timing.K, timing.device]
        return " ".join(dict.fromkeys(str(label) for label in labels if label is not None))

    by_size = sorted(timings, key=lambda timing: timing.edges)
    lines = grouped(by_size, name_of)
    line_styles = styles([line[0].model for line in lines.values()])
    with canvas(path) as (axes,):
        for (name, line), style in zip(lines.items(), line_styles, strict=True):
            seconds = [timing.seconds_per_epoch for timing in line]
            axes.loglog([timing.edges for timing in line], seconds, marker="o", label=literal(name), **style)
        largest = by_size[-1]
        ends = np.array([by_size[0].edges, largest.edges])
        seconds_per_edge = largest.seconds_per_epoch / max(1, largest.edges)
        axes.loglog(ends, ends * seconds_per_edge, ":", color="grey", label="proportional to edges")
        axes.set(title="Time per epoch on random graphs", xlabel="Edges", ylabel="Seconds")
        axes.legend()


def plot_depth(path: Path, rows: Sequence[Row]) -> None:
    """Figure 5."""

    def title_of(row: Row) -> str:
        return " ".join(label for key, label in row.labels.items() if label and key not in DEPTH_KEYS)

    panels = grouped(by_dataset(sorted(rows, key=depth_of)), title_of)
    with canvas(path, 1, len(panels), size=(4.4, 3.8)) as grid:
        for axes, (title, panel) in zip(grid, panels.items(), strict=True):
            for residual, by_layers in grouped(panel, lambda row: depth_of(row).residual).items():
                _draw_depths(axes, by_layers, residual)
            measure = panel[0].metrics.default_measure
            axes.set(title=literal(title), xlabel="Layers", ylabel=f"Mean {axis_title(measure)} ± standard error")
        grid[0].legend()


def _draw_depths(axes: Any, rows: Sequence[Row], residual: bool) -> None:
    measure = rows[0].metrics.default_measure
    layers = [depth_of(row).layers for row in rows]
    for part, style in PART_STYLES.items():
        score = f"{part}_{measure.field}"
        band = Band.of(measure, [row.spread(score).mean for row in rows], [row.standard_error(score) for row in rows])
        if residual:
            band.draw(axes, layers, style, "C1", f"{part}, residual")
        else:
            band.draw(axes, layers, style, "C0", part)
    axes.set_xticks(layers)


def plot_karate(folder: Path, karate: Karate) -> None:
    """Figures 3 and 4."""
    untrained, *steps = karate.embeddings
    with canvas(folder / "karate-untrained.png", size=(5.5, 4.2)) as (axes,):
        _draw_club(axes, karate, untrained)
        axes.set_title("An untrained GCN's embedding, coloured by community")

    rows = math.ceil(len(steps) / KARATE_COLUMNS)
    with canvas(folder / "karate-training.png", rows, min(KARATE_COLUMNS, len(steps)), size=(3.6, 3.2)) as grid:
        for axes, step in zip(grid, steps, strict=False):
            _draw_club(axes, karate, step)
            trained_on = np.array(karate.embeddings[step])[karate.train]
            axes.scatter(*trained_on.T, s=130, facecolors="none", edgecolors="black", zorder=3)
            axes.set(title=f"Step {step}", xlim=KARATE_LIMITS, ylim=KARATE_LIMITS)
        for axes in grid[len(steps) :]:
            axes.set_axis_off()
        grid[0].figure.suptitle("Training on the ringed nodes only")


def _draw_club(axes: Any, karate: Karate, step: str) -> None:
    points = np.array(karate.embeddings[step])
    edges = np.array(karate.edges, int).reshape(-1, 2)
    colours = [f"C{label % 10}" if label >= 0 else "grey" for label in karate.labels]
    axes.add_collection(LineCollection(list(points[edges]), colors="0.8", linewidths=0.5, zorder=1))
    axes.scatter(*points.T, c=colours, s=28, zorder=2)
    axes.grid(False)
