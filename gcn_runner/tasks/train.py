"""`task=train`: every seed on every split."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

from gcn_runner.answers.appraisal import Appraisal
from gcn_runner.assembly import inputs
from gcn_runner.assembly.code import Code
from gcn_runner.assembly.models import blueprint_of
from gcn_runner.assembly.training import Trained, Training
from gcn_runner.assembly.verification import verify
from gcn_runner.data.graph import Graph
from gcn_runner.data.wording import counted
from gcn_runner.files import write_text
from gcn_runner.reports.cautions import warn
from gcn_runner.reports.closing import closing_text
from gcn_runner.reports.verdict import plain_words
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.finished import FinishedTraining
from gcn_runner.results.history import HistoryWriter
from gcn_runner.results.metrics import Metrics
from gcn_runner.results.saving import CheckpointWriter
from gcn_runner.settings.run import Settings
from gcn_runner.targets.catalog import target_of
from gcn_runner.tasks import Job
from gcn_runner.training.records import Chunk, history_columns
from gcn_runner.tuning.search import Search, Winner

log = logging.getLogger(__name__)

Read = Callable[[Settings], Graph]


def prepare(settings: Settings) -> Job:
    return Work(settings, inputs.training_graph).job


class Work:
    """A training job, on the graph that `read` gives. With `held`, its checkpoint stays in memory too."""

    metrics: Metrics
    checkpoint: Checkpoint | None = None

    def __init__(self, settings: Settings, read: Read, module: Code | None = None, held: bool = False) -> None:
        self.training = assemble(settings, read, module)
        self._held = held
        self._search = None
        if settings.tune.name != "none" or self.training.blueprint.design.portfolio:
            self._search = Search.of(self.training, read, module)
        self._calibrates = settings.calibrate
        configuration = self._search.identity if self._search else self.training.configuration
        identity = [configuration, settings.seed, settings.runs, settings.save_weights]
        # These two count only where they are typed, since sweeps that were stored without them have to resume.
        if "tune.ensemble" in settings.given:
            identity.append(settings.tune.ensemble)
        if "calibrate" in settings.given:
            identity.append({"calibrate": settings.calibrate})
        self.job = Job(self.training.title, identity, self.run)

    def run(self, folder: Path | None) -> str:
        """Write the files only if there is a `folder`."""
        winner = self._search.run() if self._search else None
        if winner:
            if winner.training.graph is not self.training.graph:
                inputs.noted(winner.training.graph)
            self.training = winner.training
        yardstick = winner.without_graph if winner else None
        appraisal = Appraisal(self.training, self._calibrates, yardstick)
        finished = self._finished(self._train(folder, appraisal), appraisal, winner)
        self.metrics = finished.metrics

        if folder:
            _draw(folder, finished, appraisal)
            if winner:
                write_text(folder / "trials.csv", winner.trials.csv())
            self.metrics.write(folder)
        warn(finished)
        paragraphs = [closing_text(finished)]
        if winner:
            winner.forget()
            paragraphs.append(winner.text)
        return "\n".join([*paragraphs, *plain_words(self.metrics, self.training.target.item_noun)])

    def _finished(self, trained: Trained, appraisal: Appraisal, winner: Winner | None) -> FinishedTraining:
        training = self.training
        return FinishedTraining(
            settings=training.settings,
            target=training.target,
            splits=training.splits,
            outcomes=trained.outcomes,
            circumstances=trained.circumstances,
            measure=training.measure,
            split_hash=training.split_hash,
            configuration=training.configuration,
            tuning=winner.tuning if winner else None,
            leaders=trained.leaders,
            calibration=appraisal.calibration(),
            verdict=appraisal.verdict(),
        )

    def _train(self, folder: Path | None, appraisal: Appraisal) -> Trained:
        """Each chunk's histories and weights are stored as it ends."""
        training = self.training
        settings = training.settings
        writer = CheckpointWriter(folder, self._held) if settings.save_weights else None
        history = HistoryWriter(folder, list(history_columns(training.target, settings.train))) if folder else None

        def keep(chunk: Chunk) -> None:
            chunk = appraisal.observed(chunk)
            if history:
                for outcome in chunk.outcomes:
                    history.add(outcome.split, outcome.seed, outcome.history)
            if writer:
                writer.add(chunk)

        trained = training.run(keep)
        if writer:
            self.checkpoint = training.store(writer, trained)
            if trained.sample:
                verify(self.checkpoint, trained.sample, training.target, settings, training.blueprint.module)
        return trained


def _draw(folder: Path, finished: FinishedTraining, appraisal: Appraisal) -> None:
    """matplotlib is slow to load, and most runs draw nothing."""
    if finished.findings.scatters:
        from gcn_runner.reports.plots.agreement import plot_agreement

        plot_agreement(folder / "predicted.png", finished.findings.scatters)
    if finished.calibration and appraisal.calibrator:
        from gcn_runner.reports.plots.reliability import plot_reliability

        plot_reliability(folder / "reliability.png", appraisal.calibrator.before, appraisal.calibrator.after)


def assemble(settings: Settings, read: Read, module: Code | None = None) -> Training:
    blueprint = blueprint_of(settings.effective_model, settings.config_dirs, module)
    started = time.perf_counter()
    target = target_of(settings.problem, inputs.noted(read(settings)))
    settings = target.resolved(settings)
    if settings.split.name == "public" and "split.seed" in settings.given:
        log.warning("split.seed has no effect on the public split. Add split=random.")
    splits = target.draw_splits(settings.split)
    training = Training(settings, blueprint, target, splits, load_seconds=time.perf_counter() - started)
    _announce(training)
    return training


def _announce(training: Training) -> None:
    settings = training.settings
    size_of = training.target.part_sizes(training.splits[0])
    sizes = f"{size_of['train']:,} train, {size_of['val']:,} validation, {size_of['test']:,} test"
    if len(training.splits) > 1:
        sizes += f" (×{len(training.splits)})"
    log.info("%s; %s split: %s", training.target.summary, settings.split.name, sizes)
    epochs = settings.train.epochs_for(size_of["train"])
    if epochs < settings.train.epochs:
        log.info("train.max_steps=%d ends training after %s.", settings.train.max_steps, counted(epochs, "epoch"))
    if settings.known_dataset is False:
        log.info(
            "%s has no settings of its own for %s, so it uses its general ones.",
            settings.model.name,
            training.graph.name,
        )
