"""Some settings with the target, splits and model that they describe, ready to train."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gcn_runner.assembly.fitting import announce_fit, fit_record, with_learned_arguments
from gcn_runner.assembly.losses import OwnLoss, own_loss
from gcn_runner.assembly.models import Blueprint, backend_of
from gcn_runner.assembly.predictors import advising_batches, check_predictor, predictor_of
from gcn_runner.assembly.signals import split_constants
from gcn_runner.assembly.verification import Sample, sample_of
from gcn_runner.console import progress
from gcn_runner.data.graph import Graph, Split
from gcn_runner.files import Arrays, fingerprint
from gcn_runner.predictors.interface import Advance, Predictor, Setup
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.finished import Circumstances
from gcn_runner.results.metrics import Seconds
from gcn_runner.results.saving import Binding, CheckpointWriter
from gcn_runner.settings.run import Settings
from gcn_runner.targets.measure import Measure
from gcn_runner.targets.target import Target
from gcn_runner.training.records import Chunk, Outcome

if TYPE_CHECKING:  # torch comes last, so that mistakes are quick to show
    from gcn_runner.ops.backend import Backend


class Trained(NamedTuple):
    """The outcomes have no histories, which left memory with their chunks."""

    outcomes: list[Outcome]
    circumstances: Circumstances
    binding: Binding | None
    constants: list[Arrays]  # for each split, what its runs need besides their weights
    sample: Sample | None  # of the first run that did not diverge
    members: Sequence["TrainedMember"] = ()  # those of an ensemble
    leaders: Sequence[Outcome] = ()  # for each run of an ensemble, how its first member did alone


class TrainedMember(NamedTuple):
    training: "Training"
    trained: Trained
    chunks: list[Chunk]


class SplitPredictors:
    """Gives the predictor for each split. It is built anew only for a split that sees another graph than the last.

    Attributes:
        constants: For each split so far, what its runs need besides their weights.
    """

    latest: Predictor

    def __init__(self, training: "Training", backend: "Backend") -> None:
        self._training = training
        self._backend = backend
        self._split: Split | None = None
        self._graph: Graph | None = None
        self.constants: dict[Split, Arrays] = {}

    def __call__(self, split: Split) -> Predictor:
        if split is not self._split:
            graph = self._training.target.graph_seen(split)
            if graph is not self._graph:
                self.latest = self._built_on(graph)
            self.constants[split] = split_constants(graph, self.latest.propagator)
            self._split = split
            self._graph = graph
        return self.latest

    def _built_on(self, graph: Graph) -> Predictor:
        training = self._training
        blueprint = training.blueprint
        setup = Setup(
            design=blueprint.design,
            filter=blueprint.filter,
            module=blueprint.module,
            target=training.target,
            graph=graph,
            settings=training.settings,
            backend=self._backend,
        )
        return predictor_of(setup)


@dataclass(frozen=True, eq=False)
class Training:
    settings: Settings
    blueprint: Blueprint
    target: Target
    splits: list[Split]
    load_seconds: float = 0.0
    search: str | None = None  # identifies the search that chose the settings, if one did

    def __post_init__(self) -> None:
        check_predictor(self.blueprint.design, self.blueprint.filter, self.settings, self.target)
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

    def chunks(self, predictors: SplitPredictors, seeds: np.ndarray, advance: Advance) -> Generator[Chunk, None, None]:
        """Train these seeds on every split."""
        return predictors(self.splits[0]).train(predictors, self.splits, seeds, advance)

    def run(self, keep: Callable[[Chunk], None]) -> Trained:
        """`keep` gets each chunk's weights and histories, which then leave memory."""
        with advising_batches(self.blueprint.design, self.target):
            return self._run(keep)

    def _run(self, keep: Callable[[Chunk], None]) -> Trained:
        settings = self.settings
        backend = backend_of(settings)
        predictors = SplitPredictors(self, backend)
        seeds = settings.seed + np.arange(settings.runs)

        started = time.perf_counter()
        if self.blueprint.filter:
            backend.ready()
        compiled = time.perf_counter()
        propagator = predictors(self.splits[0]).propagator
        prepared = time.perf_counter()
        tolerance = self.blueprint.design.tolerance
        if propagator:
            announce_fit(propagator.filter, tolerance)

        outcomes = []
        sample = None
        epochs = settings.runs * sum(settings.train.epochs_for(len(split.train)) for split in self.splits)
        with progress(self.title, epochs) as advance, closing(self.chunks(predictors, seeds, advance)) as chunks:
            for chunk in chunks:
                keep(chunk)
                sample = sample or sample_of(chunk, self.splits)
                for outcome in with_learned_arguments(chunk, self.blueprint.filter):
                    outcomes.append(replace(outcome, history=np.empty(0)))

        predictor = predictors.latest
        propagator = predictor.propagator
        circumstances = Circumstances(
            seconds=Seconds(
                load=self.load_seconds,
                prepare=prepared - compiled,
                compile=compiled - started,
                train=time.perf_counter() - prepared,
            ),
            parameters=predictor.parameters,
            lambda_max=propagator.lambda_max if propagator else None,
            rank=propagator.rank if propagator else None,
            device=predictor.device,
            threads=backend.threads,
            fit=fit_record(propagator.filter, tolerance, outcomes) if propagator else None,
        )
        binding = Binding(propagator.filter, propagator.frequencies, propagator.lambda_max) if propagator else None
        constants = [predictors.constants[split] for split in self.splits]
        return Trained(outcomes, circumstances, binding, constants, sample)

    def store(self, writer: CheckpointWriter, trained: Trained) -> Checkpoint:
        """Finish the checkpoint, whose `writer` has had every chunk."""
        for member in trained.members:
            member_writer = writer.member()
            for chunk in member.chunks:
                member_writer.add(chunk)
            member.training.store(member_writer, member.trained)
        blueprint = self.blueprint
        return writer.close(
            self.settings,
            blueprint.design,
            blueprint.code_hash,
            self.target,
            self.splits,
            trained.binding,
            trained.constants,
        )
