"""How the configurations of a sweep compare."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gcn_runner.reports.plots.canvas import canvas, literal
from gcn_runner.reports.summary import Row
from gcn_runner.results.history import mean_curves, read_history

MOST_DATASETS, MOST_RANKED, MOST_CURVES = 12, 30, 8


def _panels(ranked: Sequence[Row], most: int) -> dict[str, list[Row]]:
    """Each data set's best rows, under a title that says if there are more."""
    groups = defaultdict(list)
    for row in ranked:
        groups[row.labels["dataset"]].append(row)
    return {
        literal(name) + f": the best {most} of {len(rows)}" * (len(rows) > most): rows[:most]
        for name, rows in list(groups.items())[:MOST_DATASETS]
    }


def plot_ranking(path: Path, ranked: Sequence[Row]) -> None:
    panels = _panels(ranked, MOST_RANKED)
    heights = [1.3 + 0.28 * len(rows) for rows in panels.values()]
    with canvas(path, len(panels), size=(9, float(np.mean(heights))), height_ratios=heights) as grid:
        for axes, (title, rows) in zip(grid, panels.items(), strict=True):
            for key, label, shift in (("val_acc", "validation", -0.13), ("test_acc", "test", 0.13)):
                means, margins = (100 * np.array([r.score(key, s) for r in rows], float) for s in ("mean", "ci95"))
                if np.isfinite(means).any():
                    axes.errorbar(means, np.arange(len(rows)) + shift, xerr=margins, fmt="o", ms=4, label=label)
            axes.set_yticks(range(len(rows)), [literal(row.name, 80) for row in rows], fontsize=9)
            axes.set(title=title, xlabel="Accuracy (%), with its 95% interval", ylim=(len(rows) - 0.5, -0.5))
        grid[0].figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)


def plot_curves(path: Path, ranked: Sequence[Row]) -> None:
    panels = _panels(ranked, MOST_CURVES)
    titles = {"train_loss": "Training loss", "val_loss": "Validation loss", "val_acc": "Validation accuracy"}
    with canvas(path, len(panels), 3, size=(4.8, 3.6)) as grid:
        for i, (title, rows) in enumerate(panels.items()):
            for row in rows:
                if not (jobs := [job for job in row.jobs if (job.folder / "history.csv").exists()]):
                    continue
                curves = mean_curves([read_history(job.folder, job.result["runs"]) for job in jobs])
                for axes, (key, name) in zip(grid[3 * i : 3 * i + 3], titles.items(), strict=True):
                    axes.plot(curves["epoch"], curves[key], lw=1.2, label=literal(row.name))
                    axes.set(title=title, xlabel="Epoch", ylabel=f"{name}, mean of live runs")
            if grid[3 * i].lines:
                grid[3 * i + 2].legend(fontsize=8, loc="lower right")
