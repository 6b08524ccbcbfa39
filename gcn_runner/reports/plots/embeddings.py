"""Hidden activations in the plane."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np

from gcn_runner.reports.plots.canvas import canvas, literal
from gcn_runner.targets.target import Colouring

MOST_POINTS = 20_000
MOST_NAMED = 20  # groups in a legend
UNKNOWN_COLOUR = "0.85"


def plot_embeddings(path: Path, hidden: np.ndarray, colouring: Colouring | None) -> None:
    """The first two principal components of `hidden`, which is `[nodes, channels]`."""
    nodes = np.random.default_rng(0).permutation(len(hidden))[:MOST_POINTS]
    points = _principal_plane(hidden[nodes])
    dots = {"s": float(np.clip(MOST_POINTS / len(nodes), 3, 30)), "linewidths": 0, "rasterized": True}
    with canvas(path, size=(7.5, 5.5)) as (axes,):
        if colouring is None:
            axes.scatter(*points.T, **dots)
        elif colouring.names is None:
            _draw_numbers(axes, points, colouring.values[nodes], colouring.title, dots)
        else:
            _draw_groups(axes, points, colouring.values[nodes], colouring.names, dots)
            if len(colouring.names) <= MOST_NAMED:
                axes.figure.legend(title=literal(colouring.title), loc="outside right upper")
        axes.set(title=f"Embeddings of {len(nodes):,} nodes", xlabel="Component 1", ylabel="Component 2")


def _principal_plane(hidden: np.ndarray) -> np.ndarray:
    """H V, `[nodes, 2]`, where H is centred and V holds the two leading eigenvectors of Hᵀ H."""
    centred = hidden - hidden.mean(axis=0)
    centred = np.pad(centred, [(0, 0), (0, 1)])  # so that a single channel has a second component too
    _, ascending = np.linalg.eigh(centred.T @ centred)
    return centred @ ascending[:, [-1, -2]]


def _draw_groups(
    axes: Any, points: np.ndarray, members: np.ndarray, names: Sequence[str], dots: dict[str, Any]
) -> None:
    palette = matplotlib.colormaps["tab10" if len(names) <= 10 else "tab20"]
    known = members >= 0
    axes.scatter(*points[~known].T, color=UNKNOWN_COLOUR, **dots)
    axes.scatter(*points[known].T, c=palette(members[known] % palette.N), **dots)
    for index, name in enumerate(names[:MOST_NAMED]):  # empty, for the legend
        axes.scatter([], [], color=palette(index), label=literal(name, 30))
    if not known.all():
        axes.scatter([], [], color=UNKNOWN_COLOUR, label="(unknown)")


def _draw_numbers(axes: Any, points: np.ndarray, values: np.ndarray, title: str, dots: dict[str, Any]) -> None:
    known = np.isfinite(values)
    axes.scatter(*points[~known].T, color=UNKNOWN_COLOUR, **dots)
    coloured = axes.scatter(*points[known].T, c=values[known], **dots)
    axes.figure.colorbar(coloured, ax=axes, label=literal(title))
