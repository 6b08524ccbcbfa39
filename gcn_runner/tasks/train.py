"""`task=train`: every seed on every split."""

import logging
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from gcn_runner.assembly import inputs
from gcn_runner.assembly.code import Code
from gcn_runner.assembly.models import blueprint_of
from gcn_runner.assembly.training import Training
from gcn_runner.data.graph import Graph
from gcn_runner.data.sources import load_graph
from gcn_runner.data.splits import draw_splits, resolve
from gcn_runner.files import write_json, write_text
from gcn_runner.reports.cautions import warn
from gcn_runner.reports.closing import closing_text
from gcn_runner.results.checkpoint import Checkpoint, CheckpointWriter
from gcn_runner.results.history import history_writer
from gcn_runner.results.metrics import Metrics, Tuning, entry
from gcn_runner.settings.run import Settings
from gcn_runner.tasks import Job
from gcn_runner.training.records import Chunk, history_columns
from gcn_runner.tuning.search import Search

log = logging.getLogger(__name__)


def prepare(settings: Settings) -> Job:
    return Work(settings, lambda own: load_graph(own.dataset, own.data_dir, own.cache_dir)).job


class Work:
    """A training job, on the graph that `read` gives. With `held`, its checkpoint stays in memory too."""

    metrics: Metrics
    checkpoint: Checkpoint | None

    def __init__(
        self, settings: Settings, read: Callable[[Settings], Graph], module: Code | None = None, held: bool = False
    ) -> None:
        self.training, self._held = assemble(settings, read, module), held
        searches = settings.tune.name != "none" or self.training.blueprint.design.portfolio
        self._search = Search.of(self.training, read, module) if searches else None
        configuration = self._search.identity if self._search else self.training.configuration
        self.job = Job(
            self.training.title, [configuration, settings.seed, settings.runs, settings.save_weights], self.run
        )

    def run(self, folder: Path | None) -> str:
        """Write the files only if there is a `folder`."""
        if self._search is None:
            return self._train(folder, None)
        found = self._search.run()
        if found.training.graph is not self.training.graph:
            inputs.noted(found.training.graph)
        self.training = found.training
        text = self._train(folder, found.tuning)
        if folder:
            write_text(folder / "trials.csv", found.trials.csv())
        found.forget()
        return f"{text}\n{found.text}"

    def _train(self, folder: Path | None, tuning: Tuning | None) -> str:
        training = self.training
        settings, graph, splits, blueprint = training.settings, training.graph, training.splits, training.blueprint
        writer = CheckpointWriter(folder, self._held) if settings.save_weights else None
        with history_writer(folder, history_columns(settings.train)) if folder else nullcontext() as write_history:

            def keep(chunk: Chunk) -> None:
                if write_history:
                    write_history([entry(own) for own in chunk.outcomes], [own.history for own in chunk.outcomes])
                if writer:
                    writer.add(chunk)

            outcomes, circumstances, binding = training.run(keep)
        made = blueprint.design, blueprint.code_hash
        self.checkpoint = writer.close(settings.record(), *made, graph, splits, binding) if writer else None
        hashes = training.split_hash, training.configuration
        self.metrics = Metrics(settings, graph, splits, outcomes, circumstances, training.measure, *hashes, tuning)
        result = self.metrics.json()
        if folder:
            write_json(folder / "metrics.json", result)
        warn(self.metrics)
        return closing_text(result)


def assemble(settings: Settings, read: Callable[[Settings], Graph], module: Code | None = None) -> Training:
    blueprint = blueprint_of(settings.effective_model, settings.config_dirs, module)
    start = time.perf_counter()
    graph = inputs.noted(read(settings))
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
