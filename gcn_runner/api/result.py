"""A trained model, as Python gets it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from gcn_runner.errors import UserError

if TYPE_CHECKING:
    from gcn_runner.api.trained import TrainedModel
    from gcn_runner.results.metrics import Metrics


@dataclass(frozen=True, eq=False)
class Result:
    """What `train` and `open` return.

    Attributes:
        metrics: What the command writes to `metrics.json`.
        classes: What each column of `probabilities` stands for, as text: a class, a label or a column of numbers.
        probabilities: `[nodes, columns]`, the mean over the runs. NaN if every run diverged.
            Under `problem=links` a node has no label, and its row is its embedding in the first run.
        ids: The node that each row stands for, as text. None where the nodes go by their numbers.
    """

    metrics: dict[str, Any]
    classes: tuple[str, ...]
    probabilities: np.ndarray
    _model: "TrainedModel | None" = field(default=None, repr=False, compare=False)
    ids: Sequence[str] | None = field(default=None, repr=False, kw_only=True)

    @property
    def predictions(self) -> np.ndarray:
        """`probabilities`, under a name that also suits numbers, which come in the user's units."""
        return self.probabilities

    def predict(self, data: Any) -> np.ndarray:
        """The `probabilities` for any graph with the same features, which get the treatment that training chose."""
        return self._trained_model().predictions(data)

    def links(self, pairs: Any = None, *, top: int = 10, data: Any = None) -> dict[str, np.ndarray]:
        """The columns `source`, `target`, `score` and `logit`, for a run of `problem=links`.

        They list each node's `top` best new links or, if it is given, each row of two ids in `pairs`.
        `data` is another graph to use in place of the run's own.
        """
        return self._trained_model().links(pairs, top, data)

    def _trained_model(self) -> "TrainedModel":
        if self._model is None:
            raise UserError("Every run diverged, so there is no model. Train again with a lower train.lr.")
        return self._model


def result_of(metrics: "Metrics", model: "TrainedModel") -> Result:
    """Without its own graph, a result predicts for no nodes until it is given some."""
    names = model.column_names
    content = metrics.content()
    if metrics.all_diverged:
        rows = content["data"].get("examples", content["data"]["nodes"])
        return Result(content, names, np.full((rows, len(names)), np.nan))
    if model.graph is None:
        return Result(content, names, np.empty((0, len(names))), model)
    return Result(content, names, model.predictions(model.graph), model, ids=model.graph.ids)


@contextmanager
def ordinary_tensors() -> Iterator[None]:
    """Tensors that are made under the caller's `torch.inference_mode()` could not be trained."""
    import torch

    with torch.inference_mode(False):
        yield
