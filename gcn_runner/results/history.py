"""`history.csv`: a row for each split, seed and epoch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np


@contextmanager
def history_writer(
    folder: Path, columns: Sequence[str]
) -> Iterator[Callable[[list[dict[str, Any]], list[np.ndarray]], None]]:
    """Yield a function that appends some runs' `[epochs, columns]` scores."""
    with (folder / "history.csv").open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(["split", "seed", "epoch", *columns]) + "\n")

        def write(runs: list[dict[str, Any]], histories: list[np.ndarray]) -> None:
            for run, history in zip(runs, histories, strict=True):
                line = f"{run['split']},{run['seed']},%d" + ",%.7g" * len(columns) + "\n"
                cells = np.column_stack([np.arange(1, len(history) + 1), history])
                file.write(line * len(history) % tuple(cells.ravel().tolist()))

        yield write


def mean_curves(folders: Sequence[Path]) -> dict[str, np.ndarray]:
    """Each score's mean by epoch, over the runs that had not yet stopped."""
    rows = np.concatenate([np.genfromtxt(f / "history.csv", delimiter=",", names=True, ndmin=1) for f in folders])
    epochs = rows["epoch"].astype(int) - 1
    return {name: np.bincount(epochs, rows[name]) / np.bincount(epochs) for name in (rows.dtype.names or ())[2:]}
