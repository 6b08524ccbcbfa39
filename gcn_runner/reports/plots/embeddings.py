"""Hidden activations in the plane."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np

from gcn_runner.reports.plots.canvas import canvas, literal

MOST_POINTS, MOST_NAMED = 20_000, 20


def plot_embeddings(path: Path, hidden: np.ndarray, guesses: np.ndarray, classes: Sequence[str]) -> None:
    """The first two principal components, coloured by predicted class."""
    shown = np.random.default_rng(0).permutation(len(hidden))[:MOST_POINTS]
    centred = np.pad(hidden[shown] - hidden[shown].mean(axis=0), [(0, 0), (0, 1)])  # at least two columns
    points = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    palette = matplotlib.colormaps["tab10" if len(classes) <= 10 else "tab20"]
    with canvas(path, size=(7.5, 5.5)) as (axes,):
        size = float(np.clip(20_000 / len(shown), 3, 30))
        axes.scatter(*points.T, c=palette(guesses[shown] % palette.N), s=size, linewidths=0, rasterized=True)
        if len(classes) <= MOST_NAMED:
            for i, name in enumerate(classes):
                axes.scatter([], [], color=palette(i), label=literal(name, 30))
            axes.figure.legend(title="Predicted", loc="outside right upper")
        axes.set(title=f"Embeddings of {len(shown):,} nodes", xlabel="Component 1", ylabel="Component 2")
