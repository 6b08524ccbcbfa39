"""`task=train`: every seed on every split."""

import logging
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from gcn_runner.assembly import inputs
from gcn_runner.assembly.code import Code
from gcn_runner.assembly.models import blueprint_of
from gcn_runner.assembly.training import Training
from gcn_runner.data.graph import Graph
from gcn_runner.data.splits import draw_splits, resolve
from gcn_runner.files import write_json
from gcn_runner.reports.cautions import warn
from gcn_runner.reports.closing import closing_text
from gcn_runner.results.checkpoint import Checkpoint, CheckpointWriter
from gcn_runner.results.history import history_writer
from gcn_runner.results.metrics import Metrics, entry
from gcn_runner.settings.run import Settings
from gcn_runner.tasks import Job
from gcn_runner.training.records import Chunk, history_columns

log = logging.getLogger(__name__)


def prepare(settings: Settings) -> Job:
    return Work.of(settings, inputs.graph_of).job


@dataclass(frozen=True, eq=False)
class Work:
    """A training job. With `held`, its results stay in `finished`, for the Python API."""

    training: Training
    held: bool
    finished: list[tuple[Metrics, Checkpoint | None, Training]] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        settings: Settings,
        read: Callable[[Settings], Graph],
        module: Code | None = None,
        held: bool = False,
        scalable: bool = True,
    ) -> "Work":
        return cls(assemble(settings, read, module), held)

    @property
    def job(self) -> Job:
        settings = self.training.settings
        identity = [self.training.configuration, settings.seed, settings.runs, settings.save_weights]
        return Job(self.training.title, identity, self.run)

    def run(self, folder: Path | None) -> str:
        metrics, checkpoint = carry_out(self.training, folder, self.held)
        self.finished.append((metrics, checkpoint, self.training))
        return closing_text(metrics.json())


def assemble(settings: Settings, read: Callable[[Settings], Graph], module: Code | None = None) -> Training:
    blueprint = blueprint_of(settings.effective_model, settings.config_dirs, module)
    start = time.perf_counter()
    graph = read(settings)
    settings = settings.model_copy(update={"split": resolve(settings.split, graph)})
    if settings.split.name == "public" and "split.seed" in settings.given:
        log.warning("split.seed has no effect on the public split. Add split=random.")
    training = Training(settings, blueprint, graph, draw_splits(settings.split, graph), time.perf_counter() - start)
    first, count = training.splits[0], len(training.splits)
    sizes = f"{len(first.train):,} train, {len(first.val):,} validation, {len(first.test):,} test"
    log.info("%s; %s split: %s%s", inputs.facts_line(graph), settings.split.name, sizes, f" (×{count})" * (count > 1))
    if settings.known_dataset is False:
        log.info("%s has no settings of its own for %s, so it uses its general ones.", settings.model.name, graph.name)
    return training


def carry_out(training: Training, folder: Path | None, held: bool = False) -> tuple[Metrics, Checkpoint | None]:
    """Train, and write the files if there is a `folder`. With `held`, the checkpoint stays in memory too."""
    settings, graph, blueprint = training.settings, training.graph, training.blueprint
    writer = CheckpointWriter(folder, held) if settings.save_weights else None
    with history_writer(folder, history_columns(settings.train)) if folder else nullcontext() as write_history:

        def keep(chunk: Chunk) -> None:
            if write_history:
                write_history([entry(own) for own in chunk.outcomes], [own.history for own in chunk.outcomes])
            if writer:
                writer.add(chunk)

        outcomes, circumstances, binding = training.run(keep)
    checkpoint = writer and writer.close(
        settings.record(), blueprint.design, blueprint.code_hash, graph, training.splits, binding
    )
    hashes = training.split_hash, training.configuration
    metrics = Metrics(settings, graph, training.splits, outcomes, circumstances, training.measure, *hashes)
    if folder:
        write_json(folder / "metrics.json", metrics.json())
    warn(metrics)
    return metrics, checkpoint
