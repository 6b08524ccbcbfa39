"""Asks a checkpoint about graphs that are in memory. A `Result` answers through it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gcn_runner.api.links import link_columns
from gcn_runner.api.result import ordinary_tensors
from gcn_runner.assembly.inference import infer
from gcn_runner.assembly.linking import Linker
from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.readers.in_memory import from_python
from gcn_runner.data.readers.pyg_data import treatment_of
from gcn_runner.errors import UserError
from gcn_runner.predictors.interface import Module
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.settings.run import Settings
from gcn_runner.targets.catalog import TARGETS, label_reader
from gcn_runner.targets.target import Target


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """`graph` is the one that it was trained on, if that is at hand."""

    checkpoint: Checkpoint
    settings: Settings
    module: Module | None
    graph: Graph | None

    @property
    def predicts_links(self) -> bool:
        return TARGETS[self.checkpoint.index.problem.name].items_are_pairs

    @property
    def column_names(self) -> tuple[str, ...]:
        """Of its `predictions`."""
        if not self.predicts_links:
            return tuple(self.checkpoint.index.output_names)
        first_network = self.checkpoint.members[0] if self.checkpoint.members else self.checkpoint
        return tuple(f"h{channel}" for channel in range(first_network.design.latent))

    def predictions(self, data: Any) -> np.ndarray:
        with ordinary_tensors():
            if self.predicts_links:
                return self._linker(data).embeddings()
            return infer(self.checkpoint, self._target_on(data), self.settings, self.module).predictions

    def links(self, pairs: Any, top: int, data: Any) -> dict[str, np.ndarray]:
        if not self.predicts_links:
            raise UserError('links() needs a run of problem=links. Train with problem="links".')
        if data is None and self.graph is None:
            raise UserError("The run's own graph is not at hand. Give one, as in links(data=graph).")
        with ordinary_tensors():
            return link_columns(self._linker(self.graph if data is None else data), pairs, top)

    def _linker(self, data: Any) -> Linker:
        return Linker(self.checkpoint, self._target_on(data), self.settings, self.module)

    def _target_on(self, data: Any) -> Target:
        checkpoint = self.checkpoint
        graph = data
        if not isinstance(data, Graph):
            reader = label_reader(checkpoint.index.problem)
            graph = from_python(data, "python", reader, treatment=_remaining_treatment(checkpoint, data))
        checkpoint.require_fit(graph)
        return checkpoint.target_on(graph)


def _remaining_treatment(checkpoint: Checkpoint, data: Any) -> Treatment:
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
