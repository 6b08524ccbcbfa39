"""Training on a graph that is already in memory."""

import tempfile
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.data.readers.in_memory import from_pyg
from gcn_runner.errors import UserError
from gcn_runner.jobs.idle import warn_of_idle_settings
from gcn_runner.results.stored import read_result


@dataclass(frozen=True, eq=False)
class Result:
    """What `train` returns.

    Attributes:
        metrics: What the command writes to `metrics.json`.
        classes: The labels, as text, in the order of the columns of `probabilities`.
        probabilities: `[nodes, classes]`, the mean over the runs. NaN if every run diverged.
    """

    metrics: dict[str, Any]
    classes: tuple[str, ...]
    probabilities: np.ndarray


def train(
    data: Any,
    *overrides: str,
    scaling: str = "auto",
    output: str | PathLike[str] | None = None,
    config_dir: str | PathLike[str] | None = None,
    **settings: Any,
) -> Result:
    """Train on a PyG `Data`, as in `train(data, "train.lr=0.005", model="cheb", K=3, runs=10)`.

    Settings are those of the command line, as strings or keywords. `scaling` is `dataset.scaling`, and
    `config_dir` is `--config-dir`. With `output`, that folder gets the files of a run.
    """
    from gcn_runner.assembly import inputs
    from gcn_runner.config import compose_settings
    from gcn_runner.console import transcript
    from gcn_runner.jobs import job as jobs
    from gcn_runner.results.checkpoint import Checkpoint
    from gcn_runner.tasks import predict
    from gcn_runner.tasks import train as training

    if scaling not in ("auto", "rows", "standard", "none"):
        raise UserError(f"scaling={scaling!r} should be 'auto', 'rows', 'standard' or 'none'.")
    words = [f"{key}={'null' if value is None else value}" for key, value in settings.items()]
    composed = compose_settings([*overrides, *words], None if config_dir is None else Path(config_dir))
    with transcript() as lines, tempfile.TemporaryDirectory() as scratch:
        warn_of_idle_settings(composed)
        folder, graph = Path(output or scratch), inputs.noted(from_pyg(data, "python", scaling))
        jobs.execute(training.prepare_on(composed, graph), composed, folder, lines)
        metrics = read_result(folder, "train")
        if metrics["test_acc"]["mean"] is None:
            return Result(metrics, graph.classes, np.full((graph.nodes, len(graph.classes)), np.nan))
        return Result(metrics, graph.classes, predict.infer(Checkpoint.open(folder), graph, composed).probabilities)
