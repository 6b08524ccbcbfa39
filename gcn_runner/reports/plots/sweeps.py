"""How the configurations of a sweep compare."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.lines import Line2D

from gcn_runner.reports.grid import Benchmarks, benchmarks, by_model, chosen, values_of, varies
from gcn_runner.reports.plots.bands import Band
from gcn_runner.reports.plots.canvas import canvas, literal
from gcn_runner.reports.plots.colours import Palette, palette_of
from gcn_runner.reports.rows import Row, grouped
from gcn_runner.reports.scores import axis_title
from gcn_runner.reports.table import NUMBER

MOST_PANELS = 12
MOST_RANKED = 30
MOST_NUMBERS = 6  # settings that get a plot each
MOST_TICKS = 10
LOG_SPAN = 16  # an axis whose ends are this many times apart is logarithmic
NO_AMOUNTS = ("seed", "hash", "configuration", "model.K")  # how their keys end. The last is drawn as K
SWEPT_GROUPS = ("K", "dataset", "model", "split", "train")
# The height of a ranking, in inches.
PANEL_MARGIN = 1.3
ROW_HEIGHT = 0.28
PART_OFFSET = 0.15  # validation is drawn this far above a row's middle, and test below it


class Panel(NamedTuple):
    title: str
    rows: list[Row]


def panels(ranked: Sequence[Row], most_rows: int) -> list[Panel]:
    """The best rows of each data set and measure, under a title that says if there are more."""
    shown = []
    for rows in grouped(ranked, lambda row: row.ranking_group).values():
        title = literal(rows[0].dataset)
        if len(rows) > most_rows:
            title += f": the best {most_rows} of {len(rows)}"
        shown.append(Panel(title, rows[:most_rows]))
    return shown[:MOST_PANELS]


def palette_for(ranked: Sequence[Row]) -> Palette:
    """Every plot asks with all the rows, so that a model has one colour in all of them."""
    return palette_of(row.model for row in ranked)


def _intervals(rows: Sequence[Row], score: str) -> Band:
    spreads = [row.spread(score) for row in rows]
    return Band.of(rows[0].measure, [spread.mean for spread in spreads], [spread.ci95 for spread in spreads])


def plot_ranking(path: Path, ranked: Sequence[Row]) -> None:
    """Each row's mean on validation and on test, with their 95% intervals. The best is at the top."""
    shown = panels(ranked, MOST_RANKED)
    heights = [PANEL_MARGIN + ROW_HEIGHT * len(panel.rows) for panel in shown]
    with canvas(path, len(shown), size=(9, float(np.mean(heights))), height_ratios=heights) as grid:
        for axes, panel in zip(grid, shown, strict=True):
            _draw_ranking(axes, panel, palette_for(ranked))
        marks = [Line2D([], [], color="black", marker="o", ms=5, ls="", mfc=fill) for fill in ("white", "black")]
        grid[0].figure.legend(marks, ["validation", "test"], loc="outside upper right", ncols=2)


def _draw_ranking(axes: Any, panel: Panel, palette: Palette) -> None:
    measure = panel.rows[0].measure
    colours = [palette[row.model] for row in panel.rows]
    places = np.arange(len(panel.rows))

    def draw(score: str, heights: np.ndarray, fills: Sequence[str]) -> None:
        band = _intervals(panel.rows, score)
        axes.hlines(heights, band.low, band.high, colors=colours, lw=1.2)
        axes.scatter(band.mean, heights, s=24, facecolors=fills, edgecolors=colours, zorder=3)

    draw(measure.val, places - PART_OFFSET, fills=["white"])
    draw(measure.test, places + PART_OFFSET, fills=colours)
    axes.set_yticks(places, [literal(row.name, 80) for row in panel.rows], fontsize=9)
    axes.set_ylim(len(places) - 0.5, -0.5)
    axes.set(title=panel.title, xlabel=f"Mean {axis_title(measure)}, with its 95% interval")


def plot_numbers(folder: Path, ranked: Sequence[Row]) -> None:
    """Draw `by-<key>.png` for each setting that is a number and was swept. Those of an earlier command go."""
    keys = [key for key in ranked[0].labels if _is_swept_number(ranked, key)]
    stems = set()
    for key in keys[:MOST_NUMBERS]:
        stem = "by-" + re.sub(r"[^\w.]", "-", key)
        stems.add(stem)
        if points := _best_at_each_value(ranked, key):
            _plot_number(folder / f"{stem}.png", key, points, palette_for(ranked))
    for path in folder.glob("by-*.p??"):
        group = path.stem.removeprefix("by-").partition(".")[0]
        if path.stem not in stems and group in SWEPT_GROUPS:
            path.unlink()


def _is_swept_number(rows: Sequence[Row], key: str) -> bool:
    values = values_of(rows, key) - {""}
    return not key.endswith(NO_AMOUNTS) and all(map(NUMBER.fullmatch, values)) and varies(rows, key)


def _best_at_each_value(ranked: Sequence[Row], key: str) -> Benchmarks:
    """For each benchmark, the best row on validation of each model and each value of `key`."""
    points = {}
    for title, rows in list(benchmarks(ranked, across=key).items())[:MOST_PANELS]:
        candidates = grouped(rows, lambda row: (row.model, row.labels[key])).values()
        best = [row for row in map(chosen, candidates) if row]
        if len(values_of(best, key) - {""}) > 1:
            points[title] = best
    return points


def _plot_number(path: Path, key: str, points: Benchmarks, palette: Palette) -> None:
    with canvas(path, len(points), 2, size=(5, 3.4), sharey="row") as grid:
        for left, right, (title, rows) in zip(grid[::2], grid[1::2], points.items(), strict=True):
            measure = rows[0].measure
            _draw_lines(left, rows, key, measure.val, palette)
            _draw_lines(right, rows, key, measure.test, palette)
            left.set(title=f"{literal(title)}: validation", ylabel=f"Mean {axis_title(measure)}, 95% band")
            right.set(title=f"{literal(title)}: test")
            right.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _draw_lines(axes: Any, rows: Sequence[Row], key: str, score: str, palette: Palette) -> None:
    """A model that has no value for `key`, as gcn has no K, is a level dashed line."""

    def amount(row: Row) -> float:
        return float(row.labels[key])

    ticks = sorted({amount(row) for row in rows if row.labels[key]})
    for model, of_model in sorted(by_model(rows).items()):
        points = sorted((row for row in of_model if row.labels[key]), key=amount)
        if points:
            _intervals(points, score).draw(axes, list(map(amount, points)), "o-", palette[model], literal(model))
        for row in of_model:
            if not row.labels[key]:
                label = f"{model}, no {key}" if points else model
                _intervals([row, row], score).draw(axes, [ticks[0], ticks[-1]], "--", palette[model], literal(label))
    axes.set_xlabel(literal(key))
    _scale_x(axes, ticks)


def _scale_x(axes: Any, ticks: Sequence[float]) -> None:
    least_positive = min((tick for tick in ticks if tick > 0), default=np.inf)
    is_wide = ticks[-1] >= LOG_SPAN * least_positive
    if is_wide and ticks[0] > 0:
        axes.set_xscale("log")
    elif is_wide and ticks[0] == 0:
        axes.set_xscale("symlog", linthresh=least_positive)
    if len(ticks) <= MOST_TICKS:
        axes.set_xticks(ticks, [f"{tick:.0f}" if tick.is_integer() else f"{tick:.3g}" for tick in ticks])
        axes.minorticks_off()
