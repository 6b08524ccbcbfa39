"""Trains trials, a few at a time, and keeps their validation scores so that a killed search can go on."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.assembly.code import Code
from gcn_runner.assembly.models import backend_of, blueprint_of
from gcn_runner.assembly.training import SplitModels, Training
from gcn_runner.console import progress
from gcn_runner.data.graph import Graph
from gcn_runner.errors import UserError
from gcn_runner.files import read_json, write_json
from gcn_runner.results.formats import FORMAT
from gcn_runner.settings.checking import revised
from gcn_runner.settings.run import Settings

log = logging.getLogger(__name__)

DIVERGED = "Training diverged."
AT_ONCE = 4  # a trial is proposed before the last three have ended, on any machine, so that all search alike


@dataclass(frozen=True, eq=False)
class Trial:
    """`changes` to some `settings`, and how they did: a mean validation `score`, or the `cause` of there being none.

    One with `epochs` ends there, only to give a first impression.
    """

    settings: Settings
    changes: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""
    epochs: int | None = None
    score: float | None = None
    cause: str | None = None

    @cached_property
    def applied(self) -> Settings:
        return revised(self.settings, self.changes)


class Bench:
    """Runs the trials of one search, on the first `runs` splits or, if there are fewer, with more seeds."""

    def __init__(self, base: Training, read: Callable[[Settings], Graph], module: Code | None, journal: Path) -> None:
        self.base, self.trials, self.capped, self.runs = base, list[Trial](), False, 1
        self.measure = base.measure
        self._read, self._module, self._journal = read, module, journal
        self._graph = cache(self._graph_scaled)
        self._known: dict[str, list[Any]] = {}
        with suppress(OSError, UserError, KeyError):
            self._known = read_json(journal, FORMAT)["trials"]
            log.info("Going on with a search that had finished %d trials.", len(self._known))

    def _graph_scaled(self, scaling: str | None) -> Graph:
        settings = self.base.settings
        if scaling == getattr(settings.dataset, "scaling", None):
            return self.base.graph
        return self._read(
            settings.model_copy(update={"dataset": settings.dataset.model_copy(update={"scaling": scaling})})
        )

    def training(self, settings: Settings) -> Training:
        """On the job's own splits."""
        settings = settings.model_copy(update={"split": self.base.settings.split})
        blueprint = blueprint_of(settings.effective_model, settings.config_dirs, self._module)
        graph = self._graph(getattr(settings.dataset, "scaling", None))
        return replace(self.base, settings=settings, blueprint=blueprint, target=replace(self.base.target, graph=graph))

    @property
    def best(self) -> Trial | None:
        """Of the whole trials, if there are any. The earlier one wins a tie."""
        scored = [trial for trial in self.trials if trial.score is not None]
        return max(scored, key=lambda trial: (trial.epochs is None, trial.score), default=None)

    @contextmanager
    def opened(self, planned: int) -> Iterator[None]:
        """Trials run inside this block, and at most `planned` of them."""
        from gcn_runner.training.workers import workers

        def status() -> str:
            return f"best validation {self.measure.title} {best.score:.1%}" if (best := self.best) else ""

        threads, minutes = backend_of(self.base.settings).threads, self.base.settings.tune.minutes
        self.planned, self._threads = planned, max(1, threads // AT_ONCE)
        self._deadline = time.monotonic() + 60 * (minutes or np.inf)
        with (
            progress(f"Tuning {self.base.title}", planned, status) as self._advance,
            workers(min(threads, AT_ONCE), 1, lambda amount: None) as self._pool,
        ):
            yield

    def run(self, proposals: Iterable[Trial]) -> Iterator[Trial]:
        """The trials with their results, in order. One is drawn from `proposals` only when it can start."""
        pending: deque[Future[tuple[str, Trial]]] = deque()
        for trial in proposals:
            if len(self.trials) + len(pending) >= self.planned:
                break
            pending.append(self._pool.submit(self._scored, trial, not (self.trials or pending)))
            if len(pending) == AT_ONCE:
                yield from self._finish(pending.popleft())
            if self.capped:
                break
        while pending:
            yield from self._finish(pending.popleft())

    def _finish(self, future: "Future[tuple[str, Trial]]") -> Iterator[Trial]:
        from gcn_runner.training.workers import result_of

        try:
            key, trial = result_of(future)
        except TimeUp:
            self.capped = True
            return
        self.trials.append(trial)
        if trial.cause in (None, DIVERGED):  # memory may suffice another time
            self._known[key] = [trial.score, trial.cause]
        with suppress(OSError):  # then only resuming is lost
            write_json(self._journal, {"format": FORMAT, "trials": self._known})
        self._advance(1)
        yield trial

    def forget(self) -> None:
        with suppress(OSError):
            self._journal.unlink()

    def _scored(self, trial: Trial, first: bool) -> tuple[str, Trial]:
        def tick(amount: float) -> None:
            self._pool.tick(amount)
            if time.monotonic() > self._deadline and not first:
                raise TimeUp

        key = f"{trial.label} {trial.epochs} {self.runs} {sorted(trial.changes.items())}"
        try:
            score, cause = self._known.get(key) or self._train(trial, tick)
        except (UserError, MemoryError) as error:
            score, cause = None, str(error).partition("\n")[0] or "The memory ran out."
        return key, replace(trial, score=score, cause=cause)

    def _train(self, trial: Trial, tick: Callable[[float], None]) -> tuple[float | None, str | None]:
        tick(0)
        settings = trial.applied
        if trial.epochs:
            settings = revised(settings, {"train.epochs": min(trial.epochs, settings.train.epochs)})
        splits = [split.without_test() for split in self.base.splits[: self.runs]]
        training = replace(self.training(settings), splits=splits)
        models = SplitModels(training, replace(backend_of(settings), threads=self._threads))
        chunks = training.chunks(models, trial_seeds(self.base.settings, self.runs // len(splits)), tick)
        scores = [outcome.score("val", self.measure.field) for chunk in chunks for outcome in chunk.outcomes]
        return (None, DIVERGED) if None in scores else (float(np.mean(np.array(scores))), None)


class TimeUp(Exception):
    """`tune.minutes` have passed."""


def trial_seeds(settings: Settings, count: int) -> np.ndarray:
    """The same for every trial, and none of them a seed of the final runs."""
    seeds = (2**31 + 100 * settings.tune.seed + np.arange(count)) % 2**32
    clash = ((seeds >= settings.seed) & (seeds < settings.seed + settings.runs)).any()
    return (settings.seed + settings.runs + np.arange(count)) % 2**32 if clash else seeds
