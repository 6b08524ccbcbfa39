"""The figures of Kipf and Welling (2017), from our own runs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from gcn_runner.reports.plots.canvas import canvas, literal
from gcn_runner.reports.plots.colours import styles

Lines = Sequence[Mapping[str, Any]]


def _grouped(lines: Lines, *keys: str) -> dict[tuple[Any, ...], Lines]:
    groups = defaultdict(list)
    for line in lines:
        groups[tuple(line[key] for key in keys)].append(line)
    return dict(groups)


def plot_scaling(path: Path, lines: Lines) -> None:
    """Figure 2."""
    with canvas(path) as (axes,):
        groups = _grouped(lines, *takewhile(lambda key: key != "nodes", lines[0]))
        for (labels, own), style in zip(
            groups.items(), styles([own[0]["model"] for own in groups.values()]), strict=True
        ):
            name = " ".join(str(label) for label in labels if label is not None)
            points = np.array([(line["edges"], line["seconds_per_epoch"]) for line in own])
            axes.loglog(*points.T, marker="o", label=literal(name), **style)
        edges = np.array([lines[0]["edges"], lines[-1]["edges"]])
        axes.loglog(edges, edges * lines[-1]["ns_per_edge"] / 1e9, ":", color="grey", label="proportional to edges")
        axes.set(title="Time per epoch on random graphs", xlabel="Edges", ylabel="Seconds")
        axes.legend()


def plot_depth(path: Path, lines: Lines) -> None:
    """Figure 5."""
    panels = _grouped(
        lines,
        *[key for key in lines[0] if key not in ("residual", "layers") and not key.startswith(("train_", "test_"))],
    )
    with canvas(path, 1, len(panels), size=(4.4, 3.8)) as grid:
        for axes, (labels, panel) in zip(grid, panels.items(), strict=True):
            for (residual,), own in _grouped(panel, "residual").items():
                layers, colour = [line["layers"] for line in own], "C1" if residual == "yes" else "C0"
                for part, style in (("train", "--"), ("test", "o-")):
                    mean, error = (100 * np.array([n[f"{part}_{k}"] or 0 for n in own]) for k in ("acc", "error"))
                    label = part + ", residual" * (residual == "yes")
                    axes.plot(layers, mean, style, color=colour, ms=3, label=label)
                    axes.fill_between(layers, mean - error, mean + error, color=colour, alpha=0.15, lw=0)
                axes.set_xticks(layers)
            axes.set(
                title=literal(" ".join(filter(None, labels))),
                xlabel="Layers",
                ylabel="Accuracy (%) ± standard error",
            )
        grid[0].legend()


def plot_karate(folder: Path, result: Mapping[str, Any]) -> None:
    """Figures 3 and 4."""
    colours = np.array([f"C{label % 10}" if label >= 0 else "grey" for label in result["labels"]])
    edges, labelled = np.array(result["edges"], int).reshape(-1, 2), result["train"]

    def draw(axes: Any, step: str) -> np.ndarray:
        points = np.array(result["embeddings"][step])
        axes.add_collection(LineCollection(list(points[edges]), colors="0.8", linewidths=0.5, zorder=1))
        axes.scatter(*points.T, c=colours, s=28, zorder=2)
        axes.grid(False)
        return points

    with canvas(folder / "karate-untrained.png", size=(5.5, 4.2)) as (axes,):
        draw(axes, "0")
        axes.set_title("An untrained GCN's embedding, coloured by community")
    steps = list(result["embeddings"])[1:]
    with canvas(folder / "karate-training.png", -(-len(steps) // 3), min(3, len(steps)), size=(3.6, 3.2)) as grid:
        for axes, step in zip(grid, steps, strict=False):
            points = draw(axes, step)
            axes.scatter(*points[labelled].T, s=130, facecolors="none", edgecolors="black", zorder=3)
            axes.set(title=f"Step {step}", xlim=(-1.12, 1.12), ylim=(-1.12, 1.12))
        for axes in grid[len(steps) :]:
            axes.set_axis_off()
        grid[0].figure.suptitle("Training on the ringed nodes only")
