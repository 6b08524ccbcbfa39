"""What the best configurations of a report learned, and how fast. A run whose files do not serve is passed over."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.errors import UserError
from gcn_runner.reports.plots.canvas import canvas, literal
from gcn_runner.reports.plots.colours import styles
from gcn_runner.reports.plots.sweeps import panels
from gcn_runner.reports.summary import Row, StoredResult
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.history import mean_curves, read_history
from gcn_runner.results.measures import MEASURES
from gcn_runner.results.response import learned_response

MOST_LINES = 8

Line = tuple[Row, list[Any], dict[str, Any]]  # a row, what was read from its jobs, and its style


def _panels(ranked: Sequence[Row], read: Callable[[StoredResult], Any]) -> list[tuple[str, list[Line]]]:
    shown = []
    for title, rows in panels(ranked, MOST_LINES):
        found: dict[Row, list[Any]] = {}
        for row in sorted(rows, key=lambda row: row.name):  # so that a style does not go by rank
            for job in row.jobs:
                with suppress(UserError):
                    content = read(job)
                    found.setdefault(row, []).append(content)
        if found:
            looks = styles([row.labels["model"] for row in found])
            shown.append((title, list(zip(found, found.values(), looks, strict=True))))
    return shown


def plot_curves(path: Path, ranked: Sequence[Row]) -> None:
    if not (shown := _panels(ranked, lambda job: read_history(job.folder, job.result["runs"]))):
        return
    with canvas(path, len(shown), 3, size=(4.8, 3.6)) as grid:
        for i, (title, lines) in enumerate(shown):
            curves, measure = [mean_curves(histories) for _, histories, _ in lines], lines[0][0].measure
            measure = measure if all(measure.val in own for own in curves) else MEASURES["acc"]
            names = {"train_loss": "Training loss", "val_loss": "Validation loss"}
            names[measure.val] = f"Validation {measure.title}"
            for axes, (key, name) in zip(grid[3 * i : 3 * i + 3], names.items(), strict=True):
                for (row, _, style), own in zip(lines, curves, strict=True):
                    axes.plot(own["epoch"], own.get(key, np.nan * own["epoch"]), label=literal(row.name), **style)
                axes.set(title=title, xlabel="Epoch", ylabel=f"{name}, mean of live runs")
            grid[3 * i + 2].legend(fontsize=8, loc="lower right")


def plot_responses(path: Path, ranked: Sequence[Row]) -> None:
    """Each configuration's last filtering layer. The layers around it can undo any scale, so each peaks at 1."""
    if not (shown := _panels(ranked, lambda job: learned_response(Checkpoint.open(job.folder)))):
        return
    with canvas(path, len(shown), size=(9, 3.8)) as grid:
        for axes, (title, lines) in zip(grid, shown, strict=True):
            for row, (response, *_), style in lines:
                layer, curve = list(response["layers"].items())[-1]
                mean, std = np.array([curve["mean"], curve["std"]]) / (np.abs(curve["mean"]).max() or 1)
                facts = [f"layer {layer}"] * (len(response["layers"]) > 1) + ["norm"] * (response["kind"] == "norm")
                facts += ["self-loops"] * bool(response["self_loops"])
                label = literal(row.name) + f" ({', '.join(facts)})" * bool(facts)
                axes.plot(response["lambda"], mean, label=label, **style)
                axes.fill_between(response["lambda"], mean - std, mean + std, color=style["color"], alpha=0.15, lw=0)
            axes.set(title=title, xlabel="λ", ylabel="Response over its peak, ± deviation")
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
