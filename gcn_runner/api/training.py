"""Loading a graph, and training on one that is in memory. Any thread may call these."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from gcn_runner.api.arguments import module_of, words_of
from gcn_runner.api.result import Result, ordinary_tensors, result_of
from gcn_runner.data.graph import Graph
from gcn_runner.data.readers.in_memory import from_python
from gcn_runner.data.readers.pyg_data import to_pyg
from gcn_runner.data.signals import Signals
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import InMemory, Scaling

if TYPE_CHECKING:
    from gcn_runner.settings.run import Settings


def load(*settings: str, **more: Any) -> Any:
    """A data set as a PyG `Data`, as in `load("dataset=cora")`. Its features come scaled, as the command's do.

    Signals come as a dict of arrays, not yet scaled, which `train` takes too.
    """
    from gcn_runner.assembly import inputs
    from gcn_runner.words import dataset_settings

    with ordinary_tensors():
        graph = inputs.any_graph_of(dataset_settings(words_of(settings, more)))
        if not isinstance(graph, Signals):
            return to_pyg(graph)
    from gcn_runner.data.readers.signals.in_memory import as_arrays  # imports DuckDB

    return as_arrays(graph)


def train(
    data: Any,
    *overrides: Any,
    scaling: str = "auto",
    label: str | Sequence[str] = "auto",
    output: str | PathLike[str] | None = None,
    config_dir: str | PathLike[str] | None = None,
    **settings: Any,
) -> Result:
    """Train on a PyG `Data` or a networkx graph, as in `train(data, "train.lr=0.005", model="cheb", K=3, runs=10)`.

    Settings are those of the command line, as strings or keywords. `model` may be a torch module's class, whose
    arguments are `args={...}`. `scaling` is `dataset.scaling`, and `config_dir` is `--config-dir`. `label` names the
    attribute that holds the labels, or lists several. With `output`, that folder gets the files of a run.

    Signals on a graph are a dict of arrays, or a data frame and then perhaps the graph, as in
    `train(days, links, dataset="signals", model="chebnet")`.
    """
    from gcn_runner.api.trained import TrainedModel
    from gcn_runner.assembly.code import code_of
    from gcn_runner.console import transcript
    from gcn_runner.jobs import job as jobs
    from gcn_runner.jobs.idle import warn_of_idle_settings
    from gcn_runner.tasks.train import Work

    if scaling not in get_args(Scaling):
        raise UserError(f"scaling={scaling!r} should be one of {', '.join(get_args(Scaling))}.")
    if overrides and not isinstance(overrides[0], str):  # a table of edges, after one of nodes
        data = (data, overrides[0])
        overrides = overrides[1:]
    module = module_of(settings)
    words = words_of(overrides, settings)
    composed, read = _settings_and_reader(data, words, None if config_dir is None else Path(config_dir), scaling, label)

    with transcript() as lines, ordinary_tensors():
        warn_of_idle_settings(composed)
        work = Work(composed, read, code_of(module) if module else None, held=True)
        if output is None:
            work.run(None)
        else:
            jobs.execute(work.job, composed, Path(output), lines)
        assert work.checkpoint is not None
        training = work.training
        model = TrainedModel(work.checkpoint, composed, training.blueprint.module, training.graph)
        return result_of(work.metrics, model)


def _settings_and_reader(
    data: Any, words: list[str], config_dir: Path | None, scaling: str, label: str | Sequence[str]
) -> tuple["Settings", Callable[["Settings"], Graph]]:
    """The reader takes a trial's settings, since a search may try another scaling."""
    from gcn_runner.assembly.signals import names_signal_network
    from gcn_runner.targets.catalog import label_reader
    from gcn_runner.words import compose_settings

    def read_nodes(trial: "Settings") -> Graph:
        trial_scaling = getattr(trial.dataset, "scaling", scaling)
        return from_python(data, "python", label_reader(trial.problem), trial_scaling, label=label)

    examples = data[0] if isinstance(data, tuple) and data else data
    if not isinstance(examples, Mapping) and "dataset=signals" not in words:
        composed = compose_settings(words, config_dir)
        if not names_signal_network(composed.model):
            in_memory = InMemory.model_validate({"name": "python", "scaling": scaling})
            return composed.model_copy(update={"dataset": in_memory}), read_nodes
    from gcn_runner.api.examples import signal_settings, training_signals  # imports DuckDB

    return signal_settings(words, config_dir, scaling, label), partial(training_signals, data)
