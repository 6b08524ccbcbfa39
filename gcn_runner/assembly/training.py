"""Some settings with the graph, splits and model that they describe, ready to train."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gcn_runner.assembly.models import Blueprint, backend_of, build
from gcn_runner.console import progress
from gcn_runner.data.graph import Graph, Split
from gcn_runner.files import fingerprint
from gcn_runner.results.checkpoint import Binding
from gcn_runner.results.metrics import Circumstances
from gcn_runner.settings.run import Settings
from gcn_runner.training.records import Chunk, Outcome
from gcn_runner.training.scores import require_validation

PUBLISHED_MEASURES = {"minesweeper": "auc", "tolokers": "auc"}


@dataclass(frozen=True, eq=False)
class Training:
    settings: Settings
    blueprint: Blueprint
    graph: Graph
    splits: list[Split]
    load_seconds: float = 0.0
    search: str | None = None  # identifies the search that chose the settings, if one did

    def __post_init__(self) -> None:
        require_validation(self.settings.train, self.graph, self.splits)

    @property
    def title(self) -> str:
        design = self.blueprint.design
        return f"{self.graph.name} {design.name}" + ("" if design.K is None else f" K={design.K}")

    @property
    def measure(self) -> str:
        """What runs are ranked by: the monitored score, or else the one that the data set is published with."""
        monitor = self.settings.train.monitor
        if monitor in ("auc", "f1") or (monitor == "acc" and "train.monitor" in self.settings.given):
            return monitor
        return PUBLISHED_MEASURES.get(self.settings.dataset.name, "acc")

    @cached_property
    def split_hash(self) -> str:
        return fingerprint([split.hash for split in self.splits])

    @cached_property
    def configuration(self) -> str:
        """Identifies all that decides a result but the seeds. Runs that share it can be pooled."""
        rules, arithmetic = self.settings.train.in_effect(), backend_of(self.settings).arithmetic
        plain = fingerprint(self.graph.hash, self.split_hash, *self.blueprint.identity(), rules, arithmetic)
        return fingerprint(plain, self.search) if self.search else plain

    def run(self, keep: Callable[[Chunk], None]) -> tuple[list[Outcome], Circumstances, Binding | None]:
        """`keep` gets each chunk's weights and histories, which then leave memory."""
        from gcn_runner.training.trainer import train_all

        settings, graph, backend = self.settings, self.graph, backend_of(self.settings)
        start = time.perf_counter()
        if self.blueprint.filter:
            backend.ready()
        compiled = time.perf_counter()
        model, bound = build(self.blueprint, graph, len(graph.classes), backend, settings.cache_dir)
        prepared = time.perf_counter()
        seeds, outcomes = settings.seed + np.arange(settings.runs), []
        with (
            progress(self.title, len(self.splits) * settings.runs * settings.train.epochs) as advance,
            closing(train_all(model, settings.train, graph.labels, self.splits, seeds, advance)) as chunks,
        ):
            for chunk in chunks:
                keep(chunk)
                outcomes += [replace(outcome, history=np.empty(0)) for outcome in chunk.outcomes]
        seconds = {"load": self.load_seconds, "prepare": prepared - compiled, "compile": compiled - start}
        circumstances = Circumstances(
            seconds=seconds | {"train": time.perf_counter() - prepared},
            parameters=model.footprint.parameters,
            lambda_max=bound.lambda_max if bound else None,
            rank=bound.rank if bound else None,
            device=str(backend.device),
            threads=backend.threads,
        )
        return outcomes, circumstances, Binding(bound.filter, bound.frequencies, bound.lambda_max) if bound else None
