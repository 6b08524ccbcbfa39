"""Loading a graph, and training on one that is in memory. Any thread may call these."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from gcn_runner.api.arguments import module_of, words_of
from gcn_runner.api.result import Result, ordinary_tensors, result_of
from gcn_runner.data.graph import Graph
from gcn_runner.data.readers.in_memory import from_python
from gcn_runner.data.readers.pyg_data import to_pyg
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import InMemory, Scaling

if TYPE_CHECKING:
    from gcn_runner.settings.run import Settings


def load(*settings: str, **more: Any) -> Any:
    """A data set as a PyG `Data`, as in `load("dataset=cora")`. Its features come scaled, as the command's do."""
    from gcn_runner.assembly import inputs
    from gcn_runner.words import dataset_settings

    with ordinary_tensors():
        return to_pyg(inputs.any_graph_of(dataset_settings(words_of(settings, more))))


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
    """
    from gcn_runner.assembly.code import code_of
    from gcn_runner.console import transcript
    from gcn_runner.jobs import job as jobs
    from gcn_runner.jobs.idle import warn_of_idle_settings
    from gcn_runner.targets.catalog import label_reader
    from gcn_runner.tasks.train import Work
    from gcn_runner.words import compose_settings

    if scaling not in get_args(Scaling):
        raise UserError(f"scaling={scaling!r} should be one of {', '.join(get_args(Scaling))}.")
    if overrides and not isinstance(overrides[0], str):  # a table of edges, after one of nodes
        data = (data, overrides[0])
        overrides = overrides[1:]
    module = module_of(settings)
    composed = compose_settings(words_of(overrides, settings), None if config_dir is None else Path(config_dir))
    composed = composed.model_copy(update={"dataset": InMemory.model_validate({"name": "python", "scaling": scaling})})

    def read(trial: "Settings") -> Graph:
        """A search may try another scaling."""
        trial_scaling = getattr(trial.dataset, "scaling", scaling)
        return from_python(data, "python", label_reader(trial.problem), trial_scaling, label=label)

    with transcript() as lines, ordinary_tensors():
        warn_of_idle_settings(composed)
        work = Work(composed, read, code_of(module) if module else None, held=True)
        if output is None:
            work.run(None)
        else:
            jobs.execute(work.job, composed, Path(output), lines)
        assert work.checkpoint is not None
        training = work.training
        return result_of(work.metrics, work.checkpoint, composed, training.blueprint.module, training.graph)
