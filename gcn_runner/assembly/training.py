"""Some settings with the target, splits and model that they describe, ready to train."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gcn_runner.assembly.fitting import announce_fit, fit_record, with_learned_arguments
from gcn_runner.assembly.losses import OwnLoss, own_loss
from gcn_runner.assembly.models import Blueprint, backend_of, build
from gcn_runner.assembly.signals import require_suited, split_constants
from gcn_runner.assembly.verification import Sample, sample_of
from gcn_runner.console import progress
from gcn_runner.data.graph import Graph, Split
from gcn_runner.files import Arrays, fingerprint
from gcn_runner.results.finished import Circumstances
from gcn_runner.results.metrics import Seconds
from gcn_runner.results.saving import Binding
from gcn_runner.settings.run import Settings
from gcn_runner.targets.measure import Measure
from gcn_runner.targets.target import Target
from gcn_runner.training.records import Chunk, Outcome

if TYPE_CHECKING:  # torch comes last, so that mistakes are quick to show
    from gcn_runner.nn.model import Model
    from gcn_runner.ops.backend import Backend
    from gcn_runner.propagation.interface import Propagator


class Trained(NamedTuple):
    """The outcomes have no histories, which left memory with their chunks."""

    outcomes: list[Outcome]
    circumstances: Circumstances
    binding: Binding | None
    sample: Sample | None  # of the first run that did not diverge


class SplitModels:
    """Gives the model for each split. It is built anew only for a split that sees another graph than the last.

    Attributes:
        constants: For each split so far, what its runs need besides their weights.
    """

    model: "Model"
    propagator: "Propagator | None"

    def __init__(self, training: "Training", backend: "Backend") -> None:
        self._training = training
        self._backend = backend
        self._split: Split | None = None
        self._graph: Graph | None = None
        self.constants: dict[Split, Arrays] = {}

    def __call__(self, split: Split) -> "Model":
        if split is not self._split:
            self._move_to(split)
        assert self._graph is not None
        if self._training.own_loss is None:
            return self.model
        return self._training.own_loss.added_to(self.model, self._graph, self._training.target, split)

    def _move_to(self, split: Split) -> None:
        training = self._training
        graph = training.target.graph_seen(split)
        if graph is not self._graph:
            self.model, self.propagator = build(
                training.blueprint, graph, training.target.outputs, self._backend, training.settings.cache_dir
            )
        self.constants[split] = split_constants(graph, self.propagator)
        self._split = split
        self._graph = graph


@dataclass(frozen=True, eq=False)
class Training:
    settings: Settings
    blueprint: Blueprint
    target: Target
    splits: list[Split]
    load_seconds: float = 0.0
    search: str | None = None  # identifies the search that chose the settings, if one did

    def __post_init__(self) -> None:
        require_suited(self.blueprint.design, self.blueprint.filter, self.settings.train, self.graph)
        self.target.check(self.settings.train, self.splits)

    @property
    def graph(self) -> Graph:
        return self.target.graph

    @property
    def title(self) -> str:
        design = self.blueprint.design
        if design.K is None:
            return f"{self.graph.name} {design.name}"
        return f"{self.graph.name} {design.name} K={design.K}"

    @property
    def measure(self) -> Measure:
        """What runs are ranked by."""
        return self.target.ranked_by(self.settings)

    @cached_property
    def own_loss(self) -> OwnLoss | None:
        return own_loss(self.settings.train, self.settings.config_dirs)

    @cached_property
    def split_hash(self) -> str:
        return fingerprint([split.hash for split in self.splits])

    @cached_property
    def configuration(self) -> str:
        """Identifies all that decides a result but the seeds. Runs that share it can be pooled."""
        rules = self.settings.train.in_effect() | self.target.problem.in_effect()
        if self.own_loss:
            rules["loss hash"] = self.own_loss.code.hash
        arithmetic = backend_of(self.settings).arithmetic
        without_search = fingerprint(self.graph.hash, self.split_hash, *self.blueprint.identity(), rules, arithmetic)
        if self.search is None:
            return without_search
        return fingerprint(without_search, self.search)

    def chunks(
        self, models: SplitModels, seeds: np.ndarray, advance: Callable[[float], None]
    ) -> Generator[Chunk, None, None]:
        """Train these seeds on every split."""
        from gcn_runner.training.trainer import train_all

        return train_all(models, self.settings.train, self.target, self.splits, seeds, advance)

    def run(self, keep: Callable[[Chunk], None]) -> Trained:
        """`keep` gets each chunk's weights and histories, which then leave memory."""
        settings = self.settings
        backend = backend_of(settings)
        models = SplitModels(self, backend)
        seeds = settings.seed + np.arange(settings.runs)

        started = time.perf_counter()
        if self.blueprint.filter:
            backend.ready()
        compiled = time.perf_counter()
        models(self.splits[0])
        prepared = time.perf_counter()
        tolerance = self.blueprint.design.tolerance
        if models.propagator:
            announce_fit(models.propagator.filter, tolerance)

        outcomes = []
        sample = None
        epochs = len(self.splits) * settings.runs * settings.train.epochs
        with progress(self.title, epochs) as advance, closing(self.chunks(models, seeds, advance)) as chunks:
            for chunk in chunks:
                keep(chunk)
                sample = sample or sample_of(chunk, self.splits)
                for outcome in with_learned_arguments(chunk, self.blueprint.filter):
                    outcomes.append(replace(outcome, history=np.empty(0)))

        propagator = models.propagator
        circumstances = Circumstances(
            seconds=Seconds(
                load=self.load_seconds,
                prepare=prepared - compiled,
                compile=compiled - started,
                train=time.perf_counter() - prepared,
            ),
            parameters=models.model.footprint.parameters,
            lambda_max=propagator.lambda_max if propagator else None,
            rank=propagator.rank if propagator else None,
            device=str(backend.device),
            threads=backend.threads,
            fit=fit_record(propagator.filter, tolerance, outcomes) if propagator else None,
        )
        binding = None
        if propagator:
            by_split = [models.constants[split] for split in self.splits]
            binding = Binding(propagator.filter, propagator.frequencies, propagator.lambda_max, by_split)
        return Trained(outcomes, circumstances, binding, sample)
