"""A trained model, as Python gets it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.readers.in_memory import from_python
from gcn_runner.data.readers.pyg_data import treatment_of
from gcn_runner.errors import UserError

if TYPE_CHECKING:
    from gcn_runner.assembly.inference import Module
    from gcn_runner.results.checkpoint import Checkpoint
    from gcn_runner.results.metrics import Metrics
    from gcn_runner.settings.run import Settings


@dataclass(frozen=True, eq=False)
class Result:
    """What `train` and `open` return.

    Attributes:
        metrics: What the command writes to `metrics.json`.
        classes: What each column of `probabilities` stands for, as text: a class, a label or a column of numbers.
        probabilities: `[nodes, columns]`, the mean over the runs. NaN if every run diverged.
        ids: The node that each row stands for, as text. None where the nodes go by their numbers.
    """

    metrics: dict[str, Any]
    classes: tuple[str, ...]
    probabilities: np.ndarray
    _predict: Callable[[Any], np.ndarray] | None = field(default=None, repr=False, compare=False)
    ids: Sequence[str] | None = field(default=None, repr=False, kw_only=True)

    @property
    def predictions(self) -> np.ndarray:
        """`probabilities`, under a name that also suits numbers, which come in the user's units."""
        return self.probabilities

    def predict(self, data: Any) -> np.ndarray:
        """The `probabilities` for any graph with the same features, which get the treatment that training chose."""
        if self._predict is None:
            raise UserError("Every run diverged, so there is no model. Train again with a lower train.lr.")
        return self._predict(data)


def result_of(
    metrics: "Metrics",
    checkpoint: "Checkpoint",
    settings: "Settings",
    module: "Module | None",
    graph: Graph | None,
) -> Result:
    """Without its `graph`, a result predicts for no nodes until it is given some."""
    names = tuple(checkpoint.index.output_names)
    content = metrics.content()
    if metrics.all_diverged:
        rows = content["data"].get("examples", content["data"]["nodes"])
        return Result(content, names, np.full((rows, len(names)), np.nan))
    predict = partial(_predictions, checkpoint, settings, module)
    if graph is None:
        return Result(content, names, np.empty((0, len(names))), predict)
    return Result(content, names, predict(graph), predict, ids=graph.ids)


def _predictions(checkpoint: "Checkpoint", settings: "Settings", module: "Module | None", data: Any) -> np.ndarray:
    from gcn_runner.assembly.inference import infer
    from gcn_runner.targets.catalog import label_reader

    with ordinary_tensors():
        graph = data
        if not isinstance(data, Graph):
            reader = label_reader(checkpoint.index.problem)
            graph = from_python(data, "python", reader, treatment=_remaining_treatment(checkpoint, data))
        checkpoint.require_fit(graph)
        return infer(checkpoint, checkpoint.target_on(graph), settings, module).predictions


def _remaining_treatment(checkpoint: "Checkpoint", data: Any) -> Treatment:
    """A run of the command scales raw features, and those from `load` must not be scaled a second time."""
    applied = treatment_of(data)
    saved = checkpoint.treatment
    if applied is None or checkpoint.dataset["name"] == "python" or saved["kind"] == "identity":
        return saved
    if applied == saved:
        return {"kind": "none", "width": data.num_features}
    raise UserError(
        "load() has scaled these features otherwise than the run scaled its own.\n"
        'Name the data set to open() instead, as in open(folder, "dataset=file", "dataset.path=new.npz").predictions.'
    )


@contextmanager
def ordinary_tensors() -> Iterator[None]:
    """Tensors that are made under the caller's `torch.inference_mode()` could not be trained."""
    import torch

    with torch.inference_mode(False):
        yield
