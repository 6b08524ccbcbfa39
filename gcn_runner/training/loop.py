"""Trains one chunk of seeds on one split. It knows a Model and an Objective, and nothing of what is inside them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gcn_runner.nn.model import Model, Weights
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.dropout import Draw
from gcn_runner.settings.train import Train
from gcn_runner.training.objectives import CrossEntropy, Objective
from gcn_runner.training.optimizer import Adam
from gcn_runner.training.records import MONITORED
from gcn_runner.training.scores import score
from gcn_runner.training.stopping import Stopping


@dataclass(frozen=True, eq=False)
class Problem:
    """What to minimize and what to validate on, each with the model's view of its nodes."""

    objective: Objective
    view: Any
    validation: CrossEntropy | None
    validation_view: Any

    @classmethod
    def of(cls, model: Model, objective: Objective, validation: CrossEntropy | None) -> "Problem":
        view = model.view(objective.nodes, training=True)
        return cls(objective, view, validation, model.view(validation.nodes) if validation else None)


@dataclass(eq=False)
class Course:
    """How one seed's training went. `place` is its row in the weights that `fit` returns."""

    place: int
    stopping: Stopping
    history: list[list[float]] = field(default_factory=list)
    diverged: bool = False
    kept_epoch: int = 0


def epoch(ops: Ops, model: Model, problem: Problem, adam: Adam, draw: Draw) -> list[Tensor]:
    """A step and its loss and right answers, and then those of a validation pass, with its logits."""
    with torch.enable_grad():
        loss, correct = problem.objective.loss(ops, partial(model.forward, ops, adam.weights, problem.view), draw)
        gradients = adam.gradients(loss)
    adam.step(gradients, draw.clock)
    if problem.validation is None:
        return [loss, correct]
    logits = model.forward(ops, adam.weights, problem.validation_view)
    return [loss, correct, *problem.validation.of(ops, logits), logits]


def _scores(problem: Problem, settings: Train, adam: Adam, step: Callable[[], list[Tensor]]) -> list[list[float]]:
    """Run an epoch, and give each seed's row of its history."""
    before, outputs, val = adam.penalty(), step(), problem.validation
    after = adam.penalty() if settings.val_penalty else [0.0] * len(before)
    rows = []
    for seed, (loss, right, *validated) in enumerate(zip(*(own.tolist() for own in outputs[:4]), strict=True)):
        row = [loss + before[seed], right / len(problem.objective.labels)]
        row += [validated[0] + after[seed], validated[1] / len(val.labels)] if val else [math.nan] * 2
        if val and settings.monitor in MONITORED:
            row.append(getattr(score(outputs[4][seed].cpu().numpy(), val.labels), MONITORED[settings.monitor]))
        rows.append(row)
    return rows


@torch.no_grad()
def fit(
    ops: Ops, model: Model, problem: Problem, settings: Train, seeds: np.ndarray, tick: Callable[[int], None]
) -> tuple[Weights, list[Course]]:
    """The weights to test, and each seed's course. `tick` hears how many seed-epochs are settled, and may raise."""
    adam, draw = Adam(ops, model.initial(seeds), model.rates(settings)), Draw.of(seeds)
    kept = {name: torch.zeros_like(w) for name, w in adam.weights.items()}
    live = courses = [Course(place, Stopping(settings)) for place in range(len(seeds))]
    keeps_best, checked = settings.keeps_best, 4 if problem.validation else 2
    while live:
        step, going = ops.primitives.repeated(partial(epoch, ops, model, problem, adam, draw)), live
        while len(going) == len(live):
            draw.clock[0] += 1
            going, keeping = [], {}
            for row, (course, scores) in enumerate(zip(live, _scores(problem, settings, adam, step), strict=True)):
                course.history.append(scores)
                course.diverged = not math.isfinite(sum(scores[:checked]))
                best, stops = course.stopping.observe(scores[2], scores[-1]), course.diverged or course.stopping.stops
                if best if keeps_best else stops:
                    keeping[row], course.kept_epoch = course.place, len(course.history)
                going += [] if stops else [course]
            _copy_rows(adam.weights, kept, keeping)
            tick(len(live) + (len(live) - len(going)) * (settings.epochs - int(draw.clock[0])))
        rows = [row for row, course in enumerate(live) if course in going]
        adam.keep(rows)
        live, draw = going, replace(draw, keys=draw.keys[rows])
    return kept, courses


def _copy_rows(source: Weights, target: Weights, places: dict[int, int]) -> None:
    for name, w in source.items() if places else ():
        if len(places) == len(target[name]):
            target[name].copy_(w)
        else:
            target[name][list(places.values())] = w[list(places)]
