"""`history.csv`: a row for each split, seed and epoch."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.errors import UserError
from gcn_runner.files import Arrays, writing

FILE, KEYS = "history.csv", ("split", "seed", "epoch")


@contextmanager
def history_writer(
    folder: Path, columns: Sequence[str]
) -> Iterator[Callable[[list[dict[str, Any]], list[np.ndarray]], None]]:
    """Yield a function that appends some runs' `[epochs, columns]` scores."""

    def put(text: str, mode: str) -> None:
        with writing(folder / FILE), (folder / FILE).open(mode, encoding="utf-8", newline="") as file:
            file.write(text)

    def write(runs: list[dict[str, Any]], histories: list[np.ndarray]) -> None:
        for run, history in zip(runs, histories, strict=True):
            line = f"{run['split']},{run['seed']},%d" + ",%.7g" * len(columns) + "\n"
            cells = np.column_stack([np.arange(1, len(history) + 1), history])
            put(line * len(history) % tuple(cells.ravel().tolist()), "a")

    put(",".join([*KEYS, *columns]) + "\n", "w")
    yield write


def read_history(folder: Path, runs: Sequence[Mapping[str, Any]]) -> Arrays:
    """Each column by its name. The file has to hold every epoch of the `runs` in `metrics.json`."""
    path = folder / FILE
    try:
        text = path.read_text("utf-8")
        header, *lines = text.splitlines()
        names = header.split(",")
        rows = np.loadtxt(lines, delimiter=",", ndmin=2) if lines else np.empty((0, len(names)))
        columns = dict(zip(names, rows.T, strict=True))
        splits, seeds, epochs = (columns[key].tolist() for key in KEYS)
    except FileNotFoundError as error:
        raise UserError(f"{path} is missing.") from error
    except (ValueError, KeyError) as error:
        raise UserError(f"{path} is damaged: it is not a whole table of scores by epoch.") from error
    expected = Counter((run["split"], run["seed"], epoch + 1) for run in runs for epoch in range(run["epochs"]))
    if not text.endswith("\n") or Counter(zip(splits, seeds, epochs, strict=True)) != expected:
        raise UserError(f"{path} is damaged: it does not hold the epochs that metrics.json counts.")
    return columns


def mean_curves(histories: Sequence[Arrays]) -> Arrays:
    """The epochs, and each score's mean over the runs that had not yet stopped."""
    shared = [name for name in histories[0] if name not in KEYS[:2] and all(name in own for own in histories)]
    columns = {name: np.concatenate([own[name] for own in histories]) for name in shared}
    epochs = columns["epoch"].astype(int) - 1
    return {name: np.bincount(epochs, values) / np.bincount(epochs) for name, values in columns.items()}
