"""`history.csv`: a row for each split, seed and epoch."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from gcn_runner.errors import UserError
from gcn_runner.files import Arrays, writing
from gcn_runner.results.metrics import Run

FILE = "history.csv"
RUN_KEYS = ("split", "seed")
KEYS = (*RUN_KEYS, "epoch")


class HistoryWriter:
    """Takes the runs one at a time, so that their histories need not stay in memory."""

    def __init__(self, folder: Path, columns: Sequence[str]) -> None:
        self._path = folder / FILE
        self._write(",".join([*KEYS, *columns]) + "\n", mode="w")

    def add(self, split: int, seed: int, history: np.ndarray) -> None:
        """`history` is `[epochs, columns]`."""
        epochs, columns = history.shape
        cells = np.column_stack([np.arange(1, epochs + 1), history])
        row_format = f"{split},{seed},%d" + ",%.7g" * columns + "\n"
        # One call formats every row, which matters when a run takes only milliseconds to train.
        self._write((row_format * epochs) % tuple(cells.ravel().tolist()), mode="a")

    def _write(self, text: str, mode: str) -> None:
        with writing(self._path), self._path.open(mode, encoding="utf-8", newline="") as file:
            file.write(text)


def read_history(folder: Path, runs: Iterable[Run]) -> Arrays:
    """Each column by its name. The file has to hold every epoch of the `runs` in `metrics.json`."""
    path = folder / FILE
    try:
        text = path.read_text("utf-8")
        columns = _parsed(text)
        stored_epochs = Counter(zip(*(columns[key].tolist() for key in KEYS), strict=True))
    except FileNotFoundError as error:
        raise UserError(f"{path} is missing.") from error
    except (ValueError, KeyError) as error:
        raise UserError(f"{path} is damaged: it is not a whole table of scores by epoch.") from error

    expected_epochs: Counter[tuple[int, ...]] = Counter()
    for run in runs:
        expected_epochs.update((run.split, run.seed, epoch) for epoch in range(1, run.epochs + 1))
    if stored_epochs != expected_epochs or not text.endswith("\n"):
        raise UserError(f"{path} is damaged: it does not hold the epochs that metrics.json counts.")
    return columns


def _parsed(text: str) -> Arrays:
    header, *lines = text.splitlines()
    names = header.split(",")
    rows = np.loadtxt(lines, delimiter=",", ndmin=2) if lines else np.empty((0, len(names)))
    return dict(zip(names, rows.T, strict=True))


def mean_curves(histories: Sequence[Arrays]) -> Arrays:
    """The epochs and, of each column that all the histories have, its mean over the runs that had not yet stopped."""
    epoch_indices = np.concatenate([history["epoch"] for history in histories]).astype(int) - 1
    live_runs = np.bincount(epoch_indices)
    curves = {}
    for name in histories[0]:
        if name not in RUN_KEYS and all(name in history for history in histories):
            values = np.concatenate([history[name] for history in histories])
            curves[name] = np.bincount(epoch_indices, weights=values) / live_runs
    return curves
