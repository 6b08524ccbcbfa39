"""Asks a stored model what it would predict on an altered graph. That needs no gradients, so any predictor can tell."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from gcn_runner.assembly.inference import restored
from gcn_runner.data.feature_columns import FeatureColumns
from gcn_runner.data.graph import Graph
from gcn_runner.predictors.interface import Module, Predictor
from gcn_runner.results.checkpoint import Checkpoint, TrainedRun
from gcn_runner.settings.run import Settings
from gcn_runner.targets.target import Target

MOST_RUNS = 5


@dataclass(frozen=True, eq=False)
class Probe:
    checkpoint: Checkpoint
    target: Target
    settings: Settings
    module: Module | None

    @property
    def graph(self) -> Graph:
        """As it is."""
        return self.target.graph

    @cached_property
    def columns(self) -> FeatureColumns:
        return FeatureColumns(self.graph)

    @cached_property
    def runs(self) -> list[TrainedRun]:
        """Those that are asked."""
        return list(islice(self.checkpoint.trained_runs(), MOST_RUNS))

    def predictor_on(self, graph: Graph) -> Predictor:
        target = replace(self.target, graph=graph)
        return restored(
            self.checkpoint, target, self.settings, self.module, split=0, is_passing=graph is not self.graph
        )

    def prediction(self, graph: Graph, node: int) -> np.ndarray:
        """`[outputs]`, the mean over the runs."""
        predictor = self.predictor_on(graph)
        items = np.array([node])
        by_run = [self.target.predictions(predictor.outputs(run, items), run.calibration)[0] for run in self.runs]
        return np.array(by_run, np.float64).mean(axis=0)

    @cached_property
    def uses_eigenbasis(self) -> bool:
        propagator = self.predictor_on(self.graph).propagator
        return propagator is not None and len(propagator.frequencies) > 0
