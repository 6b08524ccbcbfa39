"""Loading a graph, training on one that is in memory, and predicting. Any thread may call these."""

import inspect
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.data.graph import Graph
from gcn_runner.data.readers.in_memory import from_python, to_pyg
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import InMemory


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
    _predict: Callable[[Any], np.ndarray] | None = field(default=None, repr=False, compare=False)

    def predict(self, data: Any) -> np.ndarray:
        """The `probabilities` for any graph with the same features, which get the treatment that training chose."""
        if self._predict is None:
            raise UserError("Every run diverged, so there is no model. Train again with a lower train.lr.")
        return self._predict(data)


def load(*settings: str, **more: Any) -> Any:
    """A data set as a PyG `Data`, as in `load("dataset=cora")`. Its features come scaled, as the command's do."""
    from gcn_runner.assembly import inputs
    from gcn_runner.words import dataset_settings

    with _own_modes():
        return to_pyg(inputs.any_graph_of(dataset_settings([*settings, *_words(more)])))


def train(
    data: Any,
    *overrides: Any,
    scaling: str = "auto",
    label: str = "auto",
    output: str | PathLike[str] | None = None,
    config_dir: str | PathLike[str] | None = None,
    **settings: Any,
) -> Result:
    """Train on a PyG `Data` or a networkx graph, as in `train(data, "train.lr=0.005", model="cheb", K=3, runs=10)`.

    Settings are those of the command line, as strings or keywords. `model` may be a torch module's class, whose
    arguments are `args={...}`. `scaling` is `dataset.scaling`, and `config_dir` is `--config-dir`. `label` names the
    attribute that holds the classes. With `output`, that folder gets the files of a run.
    """
    from gcn_runner.assembly.code import code_of
    from gcn_runner.console import transcript
    from gcn_runner.jobs import job as jobs
    from gcn_runner.jobs.idle import warn_of_idle_settings
    from gcn_runner.tasks import train as training
    from gcn_runner.words import compose_settings

    if scaling not in ("auto", "rows", "standard", "none"):
        raise UserError(f"scaling={scaling!r} should be 'auto', 'rows', 'standard' or 'none'.")
    if overrides and not isinstance(overrides[0], str):  # a table of edges, after one of nodes
        data, overrides = (data, overrides[0]), overrides[1:]
    module = None if isinstance(settings.get("model"), str | None) else code_of(_maker(settings.pop("model")))
    words = [*_naming(module.object if module else None), *overrides, *_words(settings)]
    composed = compose_settings(words, None if config_dir is None else Path(config_dir))

    composed = composed.model_copy(update={"dataset": InMemory.model_validate({"name": "python", "scaling": scaling})})
    with transcript() as lines, _own_modes():
        warn_of_idle_settings(composed)
        work = training.Work(
            composed,
            lambda own: from_python(data, "python", getattr(own.dataset, "scaling", scaling), label=label),
            module,
            held=True,
        )
        if output is None:
            work.run(None)
        else:
            jobs.execute(work.job, composed, Path(output), lines)
        metrics, graph = work.metrics.json(), work.training.graph
        if metrics["test_acc"]["mean"] is None:
            return Result(metrics, graph.classes, np.full((graph.nodes, len(graph.classes)), np.nan))
        predict = partial(_probabilities, work.checkpoint, composed, work.training.blueprint.module)
        return Result(metrics, graph.classes, predict(graph), predict)


def _probabilities(checkpoint: Any, settings: Any, module: Callable[..., Any] | None, data: Any) -> np.ndarray:
    from gcn_runner.assembly.inference import infer

    with _own_modes():
        graph = data if isinstance(data, Graph) else from_python(data, "python", treatment=checkpoint.treatment)
        checkpoint.require_fit(graph)
        return infer(checkpoint, graph, settings, module).probabilities


def _words(settings: dict[str, Any]) -> list[str]:
    from gcn_runner.words import spelled

    try:
        json.dumps(settings.get("args"))
    except TypeError as error:
        raise UserError(
            "args= takes numbers, text and lists. Bind others with model=functools.partial(Net, ...)."
        ) from error
    args = [f"model.args.{key}={spelled(value)}" for key, value in settings.get("args", {}).items()]
    return [f"{key}={'null' if value is None else value}" for key, value in settings.items() if key != "args"] + args


def _maker(model: Any) -> Callable[..., Any]:
    if not (inspect.isclass(model) or inspect.isroutine(model) or isinstance(model, partial)):
        kind = type(model).__name__
        raise UserError(f"Each seed needs a new module, so pass the class, as model={kind}, with args={{...}}.")
    return model


def _naming(make: Callable[..., Any] | None) -> list[str]:
    """The words for a model that is only a module."""
    from gcn_runner.words import spelled

    if make is None:
        return []
    make = make.func if isinstance(make, partial) else make
    place = f"{make.__module__}:{make.__name__}"
    return [
        "model=mlp",
        "model.filter=null",
        "~model.space",
        f"model.name={spelled(make.__name__)}",
        f"model.module={spelled(place)}",
    ]


@contextmanager
def _own_modes() -> Iterator[None]:
    """Tensors that are made under the caller's `torch.inference_mode()` could not be trained."""
    import torch

    with torch.inference_mode(False):
        yield
