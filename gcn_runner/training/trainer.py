"""Trains every seed on every split, a chunk for each core, and scores them."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import Any

import numpy as np
import torch

from gcn_runner.data.graph import Split
from gcn_runner.nn.model import Model
from gcn_runner.ops.backend import OutOfMemory, short_of_memory
from gcn_runner.ops.layout import lay_out
from gcn_runner.settings.train import Train
from gcn_runner.training.loop import Problem, fit
from gcn_runner.training.objectives import objectives
from gcn_runner.training.records import EARLY, Chunk, Outcome
from gcn_runner.training.scores import score
from gcn_runner.training.workers import result_of, workers

BLOWN_UP = 20  # times the first training loss


def train_all(
    model: Model,
    settings: Train,
    labels: np.ndarray,
    splits: list[Split],
    seeds: np.ndarray,
    advance: Callable[[float], None] = lambda amount: None,
) -> Generator[Chunk, None, None]:
    """Yield the chunks in order of split and seed. Only a few are in memory at a time."""
    backend, passes = model.backend, settings.views if settings.consistency else 1
    layout = lay_out(backend, model.footprint.times(passes), seeds, len(splits))

    @torch.no_grad()
    def train(index: int, problem: Problem, views: dict[str, Any], chunk: np.ndarray) -> Chunk:
        with backend.ops(layout.threads) as ops:
            weights, courses = fit(ops, model, problem, settings, chunk, pool.tick)
            logits = {part: model.forward(ops, weights, view).cpu().numpy() for part, view in views.items()}
        outcomes = []
        for i, course in enumerate(courses):
            sound = not course.diverged and bool(np.isfinite(logits["train"][i]).all())
            scores = {
                part: score(own[i], labels[getattr(splits[index], part)]) for part, own in logits.items() if sound
            }
            history, epochs = np.array(course.history), len(course.history)
            early = sound and epochs <= EARLY and epochs < settings.epochs
            blew_up = sound and bool(history[-1, 0] > BLOWN_UP * max(1, history[0, 0]))
            outcomes.append(Outcome(int(chunk[i]), index, scores, history, epochs, course.kept_epoch, early, blew_up))
        return Chunk(outcomes, {name: w.cpu().numpy() for name, w in model.stored(weights).items()})

    def fitting(index: int, problem: Problem, views: dict[str, Any], chunk: np.ndarray) -> list[Chunk]:
        """The memory that a seed takes is only an estimate, so a chunk that runs out is halved."""
        try:
            return [train(index, problem, views, chunk)]
        except OutOfMemory:
            if len(chunk) == 1:
                raise
        return [done for half in np.array_split(chunk, 2) for done in fitting(index, problem, views, half)]

    with workers(layout.workers, layout.torch_threads, advance) as pool, short_of_memory():
        pending: deque[Future[list[Chunk]]] = deque()
        for index, split in enumerate(splits):
            problem = Problem.of(model, *objectives(settings, labels, split.train, split.val, backend))
            views = {"train": model.view(split.train) if settings.consistency else problem.view}
            views |= {"val": problem.validation_view} if len(split.val) else {}
            views |= {"test": model.view(split.test)} if len(split.test) else {}
            for chunk in layout.chunks:
                pending.append(pool.submit(fitting, index, problem, views, chunk))
                if len(pending) > 4 * layout.workers - 3:
                    yield from result_of(pending.popleft())
        while pending:
            yield from result_of(pending.popleft())
