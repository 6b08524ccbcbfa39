"""Trains every seed on every split, a chunk for each core, and scores them."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from gcn_runner.data.graph import Split
from gcn_runner.errors import OutOfMemory
from gcn_runner.nn.model import Model
from gcn_runner.ops.backend import short_of_memory
from gcn_runner.ops.layout import lay_out
from gcn_runner.settings.train import Train
from gcn_runner.targets.target import Target
from gcn_runner.training.course import Course
from gcn_runner.training.lesson import Lesson
from gcn_runner.training.loop import fit
from gcn_runner.training.records import EARLY, Chunk, Outcome, history_columns, history_of
from gcn_runner.training.workers import result_of, workers

BLOWN_UP = 20  # times the first training loss
QUEUED_FOR_EACH_EXTRA_WORKER = 4  # chunks, so that none idles while the caller waits for a slow one


def train_all(
    model_on: Callable[[Split], Model],
    settings: Train,
    target: Target,
    splits: list[Split],
    seeds: np.ndarray,
    advance: Callable[[float], None] = lambda amount: None,
) -> Generator[Chunk, None, None]:
    """Yield the chunks in order of split and seed. Only a few are in memory at a time."""
    first_model = model_on(splits[0])
    passes = settings.views if settings.consistency else 1
    layout = lay_out(first_model.backend, first_model.footprint.times(passes), seeds, len(splits))
    most_pending = 1 + QUEUED_FOR_EACH_EXTRA_WORKER * (layout.workers - 1)

    with workers(layout.workers, layout.torch_threads, advance) as pool, short_of_memory():
        pending: deque[Future[list[Chunk]]] = deque()
        for number, split in enumerate(splits):
            lesson = Lesson.of(model_on(split), target, split, settings)
            trainer = SplitTrainer(number, lesson, lesson.views_to_score(), layout.threads, pool.tick)
            chunks = layout.chunks if lesson.steps_per_epoch == 1 else seeds[:, None]  # see `Cohort`
            for chunk_seeds in chunks:
                pending.append(pool.submit(trainer.train_within_memory, chunk_seeds))
                if len(pending) > most_pending:
                    yield from result_of(pending.popleft())
        while pending:
            yield from result_of(pending.popleft())


@dataclass(frozen=True, eq=False)
class SplitTrainer:
    """Trains and scores chunks of seeds on split number `number`. `views` are of the parts to score."""

    number: int
    lesson: Lesson
    views: dict[str, Any]
    threads: int
    tick: Callable[[float], None]

    def train_within_memory(self, seeds: np.ndarray) -> list[Chunk]:
        """The memory that a seed takes is only an estimate, so a chunk that runs out is halved."""
        try:
            return [self._train(seeds)]
        except OutOfMemory:
            if len(seeds) == 1:
                raise
        first_half, second_half = np.array_split(seeds, 2)
        return self.train_within_memory(first_half) + self.train_within_memory(second_half)

    @torch.no_grad()
    def _train(self, seeds: np.ndarray) -> Chunk:
        model = self.lesson.model
        with model.backend.ops(self.threads) as ops:
            weights, courses = fit(ops, self.lesson, seeds, self.tick)
            outputs = {part: model.forward(ops, weights, view).cpu().numpy() for part, view in self.views.items()}

        outcomes = []
        for seed, course in zip(seeds.tolist(), courses, strict=True):
            outputs_of_seed = {part: values[course.place] for part, values in outputs.items()}
            outcomes.append(self._outcome(seed, course, outputs_of_seed))
        stored = {name: values.cpu().numpy() for name, values in model.stored(weights).items()}
        return Chunk(outcomes, stored, outputs)

    def _outcome(self, seed: int, course: Course, outputs: dict[str, np.ndarray]) -> Outcome:
        """A seed has diverged if a loss, or any output that would be scored, is not finite."""
        lesson = self.lesson
        epochs = len(course.rows)
        history = history_of(course.rows, history_columns(lesson.target, lesson.settings).values())
        unscored = Outcome(seed, self.number, history, epochs, course.kept_epoch, scores={})
        outcome = unscored if course.diverged else unscored.assessed(lesson.target, lesson.split, outputs)
        if outcome.diverged:
            return outcome

        first_loss = course.rows[0].train_loss
        last_loss = course.rows[-1].train_loss
        return replace(
            outcome,
            stopped_early=epochs <= EARLY and epochs < lesson.settings.epochs,
            blew_up=last_loss > BLOWN_UP * max(1, first_loss),
        )
