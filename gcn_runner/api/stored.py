"""Opening a run that is on disk."""

import logging
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gcn_runner.api.arguments import module_of, words_of
from gcn_runner.api.result import Result, ordinary_tensors, result_of
from gcn_runner.data.graph import Graph
from gcn_runner.errors import UserError

if TYPE_CHECKING:
    from gcn_runner.results.checkpoint import Checkpoint
    from gcn_runner.settings.run import Settings

log = logging.getLogger(__name__)


def open(
    folder: str | PathLike[str], *overrides: str, config_dir: str | PathLike[str] | None = None, **settings: Any
) -> Result:
    """The result of a stored run, as in `open("outputs/run").predict(data)`.

    Settings are those of `task=predict`. A folder never chooses what code runs, so a run of a torch module needs
    `model=` again: its class, or its name with `config_dir`.
    """
    from gcn_runner.api.trained import TrainedModel
    from gcn_runner.assembly.inference import module_for
    from gcn_runner.results.checkpoint import Checkpoint
    from gcn_runner.results.metrics import Metrics
    from gcn_runner.words import dataset_settings

    path = Path(folder).expanduser().absolute()
    checkpoint = Checkpoint.open(path)
    try:
        metrics = Metrics.read(path)
    except FileNotFoundError as error:
        raise UserError(f"{path} has no metrics.json. Copy the whole folder of the run.") from error
    composed = dataset_settings(words_of(overrides, settings), None if config_dir is None else Path(config_dir))
    with ordinary_tensors():
        module = module_of(settings) if checkpoint.design.module else None
        module = module or module_for(checkpoint, composed)
        return result_of(metrics, TrainedModel(checkpoint, composed, module, _graph(checkpoint, composed)))


def _graph(checkpoint: "Checkpoint", settings: "Settings") -> Graph | None:
    """The run's own graph, unless the settings name another. Whoever gets a run may well lack its data."""
    from gcn_runner.assembly import inputs

    try:
        dataset = inputs.dataset_after(checkpoint.dataset, settings)
        return inputs.graph_of(settings, dataset, checkpoint.treatment, checkpoint.index.problem)
    except UserError as error:
        if inputs.names_a_dataset(settings):
            raise
        log.warning("The run's own graph is not at hand, so only predict(data) gives predictions. %s", error)
        return None
