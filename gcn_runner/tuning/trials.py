"""Trains trials, a few at a time, and scores them on validation items."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gcn_runner.assembly.code import Code
from gcn_runner.assembly.models import backend_of, blueprint_of
from gcn_runner.assembly.training import SplitPredictors, Training
from gcn_runner.console import progress
from gcn_runner.data.graph import Graph, Split
from gcn_runner.errors import UserError
from gcn_runner.settings.base import SEEDS
from gcn_runner.settings.checking import revised
from gcn_runner.settings.portfolio import Candidate
from gcn_runner.settings.run import Settings
from gcn_runner.tuning.estimates import epoch_seconds
from gcn_runner.tuning.journal import Journal, Verdict

Read = Callable[[Settings], Graph]

DIVERGED = "Training diverged."
AT_ONCE = 4  # a trial is proposed before the last three have ended, on any machine, so that all search alike
FIRST_TRIAL_SEED = SEEDS // 2  # far from the seeds that people type
SEEDS_OF_A_SEARCH = 100  # each `tune.seed` has this many to itself


class TimeUp(Exception):
    """`tune.minutes` have passed."""


@dataclass(frozen=True, eq=False)
class Trial:
    """`changes` to some `settings`, and how they did: a mean validation `score`, or the `cause` of there being none.

    Attributes:
        candidate: The one that it stems from, under `model=auto`.
        screened_for: The epochs after which it ends, if it is only to give a first impression.
        outputs: `[items, outputs]`, on the validation items of one run after another.
    """

    settings: Settings
    changes: Mapping[str, Any] = field(default_factory=dict)
    candidate: Candidate | None = None
    screened_for: int | None = None
    score: float | None = None
    outputs: np.ndarray | None = None
    cause: str | None = None

    @cached_property
    def applied(self) -> Settings:
        """The settings that it trains with."""
        settings = revised(self.settings, self.changes)
        if self.screened_for is None:
            return settings
        return revised(settings, {"train.epochs": min(self.screened_for, settings.train.epochs)})

    @property
    def label(self) -> str:
        return self.candidate.label if self.candidate else ""

    @property
    def ignores_graph(self) -> bool:
        return self.candidate is not None and self.candidate.ignores_graph

    @property
    def is_whole(self) -> bool:
        return self.screened_for is None

    def whole(self) -> "Trial":
        """The same, with all its epochs."""
        return replace(self, screened_for=None)

    def changed(self, changes: Mapping[str, Any]) -> "Trial":
        """A new trial, with these changes on top of its own."""
        return replace(self, changes={**self.changes, **changes}, score=None, outputs=None, cause=None)


class Bench:
    """Runs the trials of one job's search.

    Attributes:
        planned: The most trials that it runs.
        runs: Of each trial: one on each of the job's first splits or, if those are fewer, with more seeds.
        trials: Those that have finished, in the order that they were proposed.
        finalists: Under `model=auto`, the labels of the candidates that were to train in full.
        capped: Whether `tune.minutes` ended the search.
    """

    def __init__(self, job: Training, read: Read, module: Code | None, journal: Journal, planned: int) -> None:
        self.job = job
        self.measure = job.measure
        self.planned = planned
        self.runs = 1
        self.trials: list[Trial] = []
        self.finalists: list[str] = []
        self.capped = False
        self._read = read
        self._module = module
        self._journal = journal
        self._graphs_by_scaling = {_scaling_of(job.settings): job.graph}

    @property
    def splits(self) -> list[Split]:
        """Those that each trial trains on."""
        return self.job.splits[: self.runs]

    @property
    def seeds(self) -> np.ndarray:
        """Those that each trial trains on each of its splits."""
        return trial_seeds(self.job.settings, self.runs // len(self.splits))

    def name_of(self, trial: Trial) -> str:
        return f"{trial.label or trial.settings.model.name} (trial {self.trials.index(trial)})"

    def seconds_of(self, trial: Trial) -> float:
        """Of one core, as estimated."""
        settings = trial.applied
        design, _ = settings.effective_model.divided()
        return self.runs * epoch_seconds(self.job.target, design, settings.train) * self.epochs_of(trial)

    def epochs_of(self, trial: Trial) -> int:
        return trial.applied.train.epochs_for(len(self.job.splits[0].train))

    def merit(self, trial: Trial) -> float:
        return self.measure.merit(trial.score)

    def best_of(self, trials: Iterable[Trial]) -> Trial | None:
        """A whole trial beats any that was only screened, and the earlier one wins a tie."""
        scored = [trial for trial in trials if trial.score is not None]
        return max(scored, key=lambda trial: (trial.is_whole, self.merit(trial)), default=None)

    @property
    def best(self) -> Trial | None:
        return self.best_of(self.trials)

    def training(self, settings: Settings) -> Training:
        """Of these settings, on the job's own splits."""
        settings = settings.model_copy(update={"split": self.job.settings.split})
        blueprint = blueprint_of(settings.effective_model, settings.config_dirs, self._module)
        target = replace(self.job.target, graph=self.graph_for(settings))
        return replace(self.job, settings=settings, blueprint=blueprint, target=target)

    def graph_for(self, settings: Settings) -> Graph:
        scaling = _scaling_of(settings)
        if scaling not in self._graphs_by_scaling:
            self._graphs_by_scaling[scaling] = self._read(settings)
        return self._graphs_by_scaling[scaling]

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Trials run inside this block."""
        from gcn_runner.training.workers import workers

        threads = backend_of(self.job.settings).threads
        self._threads_of_a_trial = max(1, threads // AT_ONCE)
        minutes = self.job.settings.tune.minutes or math.inf
        self._deadline = time.monotonic() + 60 * minutes
        with (
            progress(f"Tuning {self.job.title}", self.planned, self._status) as self._advance,
            workers(min(threads, AT_ONCE), 1, lambda amount: None) as self._pool,
        ):
            yield

    def _status(self) -> str:
        best = self.best
        if best is None or best.score is None:
            return ""
        return f"best validation {self.measure.title} {self.measure.text(best.score)}"

    def run(self, proposals: Iterable[Trial]) -> Iterator[Trial]:
        """The trials with their results, in order. One is drawn from `proposals` only when it can start."""
        running: deque[Future[Trial]] = deque()
        for trial in proposals:
            started = len(self.trials) + len(running)
            if started >= self.planned:
                break
            deadline = self._deadline if started else math.inf  # a search needs one result, however late
            running.append(self._pool.submit(self._scored, trial, deadline))
            if len(running) == AT_ONCE:
                yield from self._finish(running.popleft())
            if self.capped:
                break
        while running:
            yield from self._finish(running.popleft())

    def _finish(self, future: Future[Trial]) -> Iterator[Trial]:
        """Wait for a trial, and yield it unless the time ran out."""
        from gcn_runner.training.workers import result_of

        try:
            trial = result_of(future)
        except TimeUp:
            self.capped = True
            return
        self.trials.append(trial)
        self._advance(1)
        yield trial

    def _journal_key(self, trial: Trial) -> str:
        return f"{self.job.split_hash} {trial.label} {trial.screened_for} {self.runs} {sorted(trial.changes.items())}"

    def _scored(self, trial: Trial, deadline: float) -> Trial:
        def tick(amount: float) -> None:
            self._pool.tick(amount)
            if time.monotonic() > deadline:
                raise TimeUp

        key = self._journal_key(trial)
        verdict = self._journal.get(key)
        if verdict is None:
            try:
                verdict = self._train(trial, tick)
            except (UserError, MemoryError) as error:  # not for the journal, since memory may suffice another time
                return replace(trial, cause=str(error).partition("\n")[0] or "The memory ran out.")
            self._journal.add(key, verdict)
        if verdict.score is None:
            return replace(trial, cause=DIVERGED)
        return replace(trial, score=verdict.score, outputs=verdict.outputs)

    def _train(self, trial: Trial, tick: Callable[[float], None]) -> Verdict:
        tick(0)  # the time may be up before it starts
        settings = trial.applied
        splits = [split.without_test() for split in self.splits]
        training = replace(self.training(settings), splits=splits)
        predictors = SplitPredictors(training, replace(backend_of(settings), threads=self._threads_of_a_trial))

        scores = []
        outputs = []
        for chunk in training.chunks(predictors, self.seeds, tick):
            scores += [outcome.score("val", self.measure.field) for outcome in chunk.outcomes]
            outputs += list(chunk.outputs["val"])
        if None in scores:
            return Verdict()
        return Verdict(float(np.mean(np.array(scores))), np.concatenate(outputs))


def _scaling_of(settings: Settings) -> str | None:
    """A data set with no features has none."""
    return getattr(settings.dataset, "scaling", None)


def trial_seeds(settings: Settings, count: int) -> np.ndarray:
    """The same for every trial, and none of them a seed of the final runs."""
    final_seeds = range(settings.seed, settings.seed + settings.runs)
    seeds = (FIRST_TRIAL_SEED + SEEDS_OF_A_SEARCH * settings.tune.seed + np.arange(count)) % SEEDS
    if any(seed in final_seeds for seed in seeds.tolist()):
        return (final_seeds.stop + np.arange(count)) % SEEDS
    return seeds
