"""`task=train`: every seed on every split."""

import logging
import math
import time
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.assembly import inputs
from gcn_runner.assembly.filters import load_filter
from gcn_runner.console import progress
from gcn_runner.data.graph import Graph, Split
from gcn_runner.data.splits import draw_splits, resolve
from gcn_runner.files import fingerprint, write_json
from gcn_runner.reports.closing import closing_text, warn
from gcn_runner.results import metrics
from gcn_runner.results.checkpoint import CheckpointWriter
from gcn_runner.results.formats import FORMAT, versions
from gcn_runner.results.history import history_writer
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter
from gcn_runner.tasks import Job

log = logging.getLogger(__name__)


def prepare(settings: Settings) -> Job:
    return prepare_on(settings, None)


def prepare_on(settings: Settings, graph: Graph | None) -> Job:
    """Train on `graph` or, without one, on the data set that the settings name."""
    filter = load_filter(settings.effective_model, settings.config_dirs)
    start = time.perf_counter()
    graph = graph or inputs.graph_of(settings)
    settings = settings.model_copy(update={"split": resolve(settings.split, graph)})
    if settings.split.name == "public" and "split.seed" in settings.given:
        log.warning("split.seed has no effect on the public split. Add split=random.")
    training = Training(settings, filter, graph, draw_splits(settings.split, graph), time.perf_counter() - start)
    first, count = training.splits[0], len(training.splits)
    sizes = f"{len(first.train):,} train, {len(first.val):,} validation, {len(first.test):,} test"
    log.info(
        "%s; %s split: %s%s",
        inputs.facts_line(graph),
        settings.split.name,
        sizes,
        f" (×{count})" * (count > 1),
    )
    identity = [training.configuration, settings.seed, settings.runs, settings.save_weights]
    return Job(inputs.title(graph, settings.effective_model), identity, training.run)


@dataclass(frozen=True, eq=False)
class Training:
    settings: Settings
    filter: Filter
    graph: Graph
    splits: list[Split]
    load_seconds: float

    @cached_property
    def split_hash(self) -> str:
        return fingerprint([split.hash for split in self.splits])

    @cached_property
    def configuration(self) -> str:
        """Identifies all that decides a result but the seeds. Runs that share it can be pooled."""
        settings, backend = self.settings, inputs.backend_of(self.settings)
        model = settings.effective_model.model_dump(exclude={"filter"})
        model = {key: float(value) if type(value) is int else value for key, value in model.items()}
        # The user's function may be edited and keep its name.
        response = self.filter.sample(np.linspace(0, 2, 257)).round(8) + 0.0 if self.filter.basis else None
        arithmetic = backend.device.type, backend.kernel_cache is None
        return fingerprint(self.graph.hash, self.split_hash, model, response, settings.train.in_effect(), arithmetic)

    def run(self, folder: Path) -> str:
        from gcn_runner.training.loop import HISTORY
        from gcn_runner.training.trainer import EARLY, train_all

        settings, graph, model = self.settings, self.graph, self.settings.effective_model
        start = time.perf_counter()
        network = inputs.network_of(model, self.filter, graph, len(graph.classes), settings)
        prepared = time.perf_counter()
        network.backend.warm_up()
        compiled = time.perf_counter()

        seeds, runs, tests = settings.seed + np.arange(settings.runs), [], []
        checkpoint = CheckpointWriter(folder)
        epochs = len(self.splits) * settings.runs * settings.train.epochs
        with (
            progress(inputs.title(graph, model), epochs) as advance,
            history_writer(folder, HISTORY) as write_history,
            closing(train_all(network, model, settings.train, graph.labels, self.splits, seeds, advance)) as chunks,
        ):
            for chunk in chunks:
                runs += chunk.runs
                tests += chunk.tests
                write_history(chunk.runs, chunk.histories)
                if settings.save_weights:
                    checkpoint.add(chunk.runs, chunk.weights)
        trained = time.perf_counter()

        bound = network.propagator
        if settings.save_weights:
            checkpoint.close(settings.record(), graph, self.splits, self.filter, bound.frequencies, bound.lambda_max)
        result = {"format": FORMAT, "dataset": graph.name, "model": model.name, "K": model.K}
        result |= metrics.scores(runs, tests, graph, self.splits) | {
            "seconds": {
                "load": self.load_seconds,
                "prepare": prepared - start,
                "compile": compiled - prepared,
                "train": trained - compiled,
            },
            "parameters": sum(map(math.prod, network.shapes.values())),
            "lambda_max": bound.lambda_max,
            "approximate": bound.rank is not None,
            "rank": bound.rank,
            "split": self._split_facts(),
            "data": {"hash": graph.hash, **graph.facts},
            "device": str(network.backend.device),
            "threads": network.backend.threads,
            "versions": versions(),
            "configuration": self.configuration,
            "settings": settings.record() | {"device": settings.device.model_dump()},
            "overrides": settings.given,
            "runs": runs,
        }
        write_json(folder / "metrics.json", result)
        warn(result, EARLY)
        return closing_text(result)

    def _split_facts(self) -> dict[str, Any]:
        sizes = {part: len(getattr(self.splits[0], part)) for part in ("train", "val", "test")}
        return {"name": self.settings.split.name, "hash": self.split_hash, "count": len(self.splits), **sizes}
