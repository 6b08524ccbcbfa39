"""How the configurations of a sweep compare."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from gcn_runner.reports.grid import benchmarks, by_model, chosen, grouped, varies
from gcn_runner.reports.plots.canvas import canvas, literal
from gcn_runner.reports.plots.colours import colour
from gcn_runner.reports.summary import Row
from gcn_runner.reports.table import NUMBER

MOST_DATASETS, MOST_RANKED, MOST_NUMBERS, MOST_TICKS = 12, 30, 6, 10
LOG_SPAN = 16  # an axis whose ends are this many times apart is logarithmic

Panel = tuple[str, list[Row]]


def panels(ranked: Sequence[Row], most: int) -> list[Panel]:
    """The best rows of each data set and measure, under a title that says if there are more."""
    groups = grouped(ranked, lambda row: (row.labels["dataset"], row.measure))
    return [
        (literal(name) + f": the best {most} of {len(rows)}" * (len(rows) > most), rows[:most])
        for (name, _), rows in list(groups.items())[:MOST_DATASETS]
    ]


def _percents(rows: Sequence[Row], key: str) -> list[np.ndarray]:
    """The means, and half their 95% intervals. NaN where there is none."""
    return [100 * np.array([row.score(key, statistic) for row in rows], float) for statistic in ("mean", "ci95")]


def plot_ranking(path: Path, ranked: Sequence[Row]) -> None:
    shown = panels(ranked, MOST_RANKED)
    heights = [1.3 + 0.28 * len(rows) for _, rows in shown]
    with canvas(path, len(shown), size=(9, float(np.mean(heights))), height_ratios=heights) as grid:
        for axes, (title, rows) in zip(grid, shown, strict=True):
            measure, colours = rows[0].measure, [colour(row.labels["model"]) for row in rows]
            for key, shift, fill in ((measure.val, -0.15, "white"), (measure.test, 0.15, colours)):
                (means, margins), places = _percents(rows, key), np.arange(len(rows)) + shift
                axes.hlines(places, means - margins, means + margins, colors=colours, lw=1.2)
                axes.scatter(means, places, s=24, facecolors=fill, edgecolors=colours, zorder=3)
            axes.set_yticks(range(len(rows)), [literal(row.name, 80) for row in rows], fontsize=9)
            axes.set(title=title, xlabel=f"Mean {measure.title} (%), with its 95% interval")
            axes.set_ylim(len(rows) - 0.5, -0.5)
        marks = [Line2D([], [], color="black", marker="o", ms=5, ls="", mfc=fill) for fill in ("white", "black")]
        grid[0].figure.legend(marks, ["validation", "test"], loc="outside upper right", ncols=2)


def plot_numbers(folder: Path, ranked: Sequence[Row]) -> None:
    """Draw `by-<key>.png` for each setting that is a number and was swept. Those of an earlier command go."""
    keys = [
        key
        for key in ranked[0].labels
        if not key.endswith(("seed", "hash", "configuration", "model.K"))
        and all(NUMBER.fullmatch(row.labels[key] or "0") for row in ranked)
        and varies(ranked, key)
    ]
    stems = {"by-" + re.sub(r"[^\w.]", "-", key): key for key in keys[:MOST_NUMBERS]}
    for stem, key in stems.items():
        if lines := _lines(ranked, key):
            _plot_number(folder / f"{stem}.png", key, lines)
    for path in folder.glob("by-*.p??"):
        if path.stem not in stems and path.stem[3:].partition(".")[0] in ("K", "dataset", "model", "split", "train"):
            path.unlink()


def _lines(ranked: Sequence[Row], key: str) -> dict[str, list[Row]]:
    """For each benchmark, the best row on validation of each model and each value of `key`."""
    lines = {}
    for title, rows in list(benchmarks(ranked, across=key).items())[:MOST_DATASETS]:
        points = grouped(rows, lambda row: (row.labels["model"], row.labels[key])).values()
        best = [row for own in points if (row := chosen(own))]
        if len({row.labels[key] for row in best} - {""}) > 1:
            lines[title] = best
    return lines


def _plot_number(path: Path, key: str, lines: dict[str, list[Row]]) -> None:
    with canvas(path, len(lines), 2, size=(5, 3.4), sharey="row") as grid:
        for i, (title, rows) in enumerate(lines.items()):
            measure = rows[0].measure
            for axes, score, part in (
                (grid[2 * i], measure.val, "validation"),
                (grid[2 * i + 1], measure.test, "test"),
            ):
                _draw_lines(axes, rows, key, score)
                axes.set(title=f"{literal(title)}: {part}", xlabel=literal(key))
            grid[2 * i].set_ylabel(f"Mean {measure.title} (%), 95% band")
            grid[2 * i + 1].legend(loc="upper left", bbox_to_anchor=(1, 1))


def _draw_lines(axes: Any, rows: Sequence[Row], key: str, score: str) -> None:
    """A model that has no value for `key`, as gcn has no K, is a level dashed line."""
    ticks = sorted({float(row.labels[key]) for row in rows if row.labels[key]})
    for model, own in sorted(by_model(rows).items()):
        points = sorted((row for row in own if row.labels[key]), key=lambda row: float(row.labels[key]))
        level = [row for row in own if not row.labels[key]]
        for drawn, x, style, label in (
            (points, [float(row.labels[key]) for row in points], "o-", model),
            (level * 2, [ticks[0], ticks[-1]], "--", model + f", no {key}" * bool(points)),
        ):
            if drawn:
                mean, margin = _percents(drawn, score)
                axes.plot(x, mean, style, ms=4, color=colour(model), label=literal(label))
                axes.fill_between(x, mean - margin, mean + margin, color=colour(model), alpha=0.15, lw=0)
    least = min((tick for tick in ticks if tick > 0), default=np.inf)
    if ticks[0] >= 0 and ticks[-1] >= LOG_SPAN * least:
        axes.set_xscale(**{"value": "log"} if ticks[0] else {"value": "symlog", "linthresh": least})
    if len(ticks) <= MOST_TICKS:
        axes.set_xticks(ticks, [f"{tick:.3g}" if tick % 1 else f"{tick:.0f}" for tick in ticks])
        axes.minorticks_off()
