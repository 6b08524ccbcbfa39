"""A cohort is the seeds of a chunk that are still training. They take each step together, on the seed axis."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gcn_runner.nn.model import Weights
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.dropout import Draw
from gcn_runner.training.lesson import Batch, Lesson
from gcn_runner.training.objectives.interface import Loss, Objective
from gcn_runner.training.optimizer import OPTIMIZERS, Optimizer
from gcn_runner.training.records import Row


class Step(NamedTuple):
    """The tensors that a step leaves. The training loss is from before it, and the others from after."""

    train: Loss
    validation: Loss | None = None
    val_outputs: Tensor | None = None


def step(ops: Ops, lesson: Lesson, optimizer: Optimizer, draw: Draw, batch: Batch, ends_epoch: bool) -> Step:
    """One step of the optimizer and, at the end of an epoch, a validation pass."""
    forward = partial(lesson.model.forward, ops, optimizer.weights)
    with torch.enable_grad():
        loss = batch.objective.loss(ops, partial(forward, batch.view), draw)
        gradients = optimizer.gradients(loss.value)
    optimizer.step(gradients, draw.clock)
    if lesson.validation is None or not ends_epoch:
        return Step(loss)
    val_outputs = forward(lesson.validation_view)
    return Step(loss, lesson.validation.compare(ops, val_outputs), val_outputs)


class Cohort:
    """Each seed has its own order of batches, so a lesson with several batches is for a cohort of one."""

    def __init__(self, ops: Ops, lesson: Lesson, seeds: np.ndarray) -> None:
        assert len(seeds) == 1 or lesson.steps_per_epoch == 1
        settings = lesson.settings
        self._ops = ops
        self._lesson = lesson
        self._first_seed = int(seeds[0])
        self._optimizer = OPTIMIZERS[settings.optimizer](
            ops, lesson.model.initial(seeds), lesson.model.rates(settings), settings
        )
        self._draw = Draw.of(seeds)  # its clock counts the steps
        self._epochs = 0
        self._prepare_steps()

    def _prepare_steps(self) -> None:
        """If all steps are alike, the backend may record the first, and replay that for the others."""
        lesson = self._lesson
        self._step: Callable[[Batch, bool], Step] = partial(step, self._ops, lesson, self._optimizer, self._draw)
        if lesson.steps_per_epoch == 1 and lesson.settings.lr_decay == 1:
            replay = self._ops.primitives.repeated(partial(self._step, lesson.whole_batch, True))
            self._step = lambda batch, ends_epoch: replay()

    @property
    def weights(self) -> Weights:
        return self._optimizer.weights

    def reduce_to(self, members: list[int]) -> None:
        """Go on with the seeds at these positions only."""
        self._optimizer.reduce_to(members)
        self._draw = replace(self._draw, keys=self._draw.keys[members])
        self._prepare_steps()

    def run_epoch(self, tick: Callable[[float], None]) -> list[Row]:
        """A row for each seed. Its losses include the L2 penalty of the weights that they were measured with.

        The training loss and tally are means over the batches. `tick` hears each step's share of the seeds' epochs.
        """
        lesson = self._lesson
        steps = lesson.steps_per_epoch
        self._epochs += 1
        losses = []
        tallies = []
        for number, batch in enumerate(lesson.batches(self._first_seed, self._epochs), start=1):
            self._draw.clock[0] += 1
            penalties = self._optimizer.penalties()
            tensors = self._step(batch, number == steps)
            losses.append(_penalized(tensors.train, penalties))
            tallies.append(_tallies(tensors.train, batch.objective))
            tick(len(penalties) / steps)
        if lesson.settings.lr_decay != 1:
            self._optimizer.slow_down(lesson.settings.lr_decay)
        return list(map(Row, _means(losses), _means(tallies), *self._validation_columns(tensors)))

    def _validation_columns(self, tensors: Step) -> list[Sequence[float | None]]:
        """The seeds' losses, their tallies and their monitored scores, if there was a validation pass."""
        lesson = self._lesson
        if lesson.validation is None or tensors.validation is None:
            return []
        if lesson.settings.val_penalty:
            losses = _penalized(tensors.validation, self._optimizer.penalties())
        else:
            losses = tensors.validation.value.tolist()
        tallies = _tallies(tensors.validation, lesson.validation)
        if lesson.monitored is lesson.target.tallied:
            return [losses, tallies, tallies]
        return [losses, tallies, self._monitored_scores(tensors)]

    def _monitored_scores(self, tensors: Step) -> list[float | None]:
        assert tensors.val_outputs is not None
        lesson = self._lesson
        scores = []
        for outputs in tensors.val_outputs.cpu().numpy():
            with np.errstate(all="ignore"):  # the outputs of a seed that has diverged
                scores.append(lesson.target.validation_score(lesson.monitored, lesson.split, outputs))
        return scores


def _penalized(loss: Loss, penalties: list[float]) -> list[float]:
    return [value + penalty for value, penalty in zip(loss.value.tolist(), penalties, strict=True)]


def _tallies(loss: Loss, objective: Objective) -> list[float]:
    """Each seed's tally as a mean over the items."""
    if loss.tally is None:
        return [math.nan] * len(loss.value)
    return [total / objective.tallied_items for total in loss.tally.tolist()]


def _means(by_batch: list[list[float]]) -> list[float]:
    """Each seed's mean over the batches."""
    return [sum(values) / len(values) for values in zip(*by_batch, strict=True)]
