"""A cohort is the seeds of a chunk that are still training. They take each step together, on the seed axis."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gcn_runner.nn.model import Weights
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.dropout import Draw
from gcn_runner.training.lesson import Lesson
from gcn_runner.training.objectives.interface import Loss, Objective
from gcn_runner.training.optimizer import Adam
from gcn_runner.training.records import Row


class Epoch(NamedTuple):
    """The tensors that an epoch leaves. The training loss is from before its step, and the others from after."""

    train: Loss
    validation: Loss | None = None
    val_outputs: Tensor | None = None


def epoch(ops: Ops, lesson: Lesson, adam: Adam, draw: Draw) -> Epoch:
    """One step of Adam, and then a validation pass."""
    forward = partial(lesson.model.forward, ops, adam.weights)
    with torch.enable_grad():
        loss = lesson.objective.loss(ops, partial(forward, lesson.view), draw)
        gradients = adam.gradients(loss.value)
    adam.step(gradients, draw.clock)
    if lesson.validation is None:
        return Epoch(loss)
    val_outputs = forward(lesson.validation_view)
    return Epoch(loss, lesson.validation.compare(ops, val_outputs), val_outputs)


class Cohort:
    def __init__(self, ops: Ops, lesson: Lesson, seeds: np.ndarray) -> None:
        self._ops = ops
        self._lesson = lesson
        self._adam = Adam(ops, lesson.model.initial(seeds), lesson.model.rates(lesson.settings))
        self._draw = Draw.of(seeds)
        self._prepare_epoch()

    def _prepare_epoch(self) -> None:
        """The backend may record the epoch's first run, and replay that for the others."""
        self._epoch = self._ops.primitives.repeated(partial(epoch, self._ops, self._lesson, self._adam, self._draw))

    @property
    def weights(self) -> Weights:
        return self._adam.weights

    def reduce_to(self, members: list[int]) -> None:
        """Go on with the seeds at these positions only."""
        self._adam.reduce_to(members)
        self._draw = replace(self._draw, keys=self._draw.keys[members])
        self._prepare_epoch()

    def run_epoch(self) -> list[Row]:
        """A row for each seed. Its losses include the L2 penalty of the weights that they were measured with."""
        lesson = self._lesson
        self._draw.clock[0] += 1
        penalties = self._adam.penalties()
        tensors: Epoch = self._epoch()
        train_losses = _penalized(tensors.train, penalties)
        train_tallies = _tallies(tensors.train, lesson.objective)
        if lesson.validation is None or tensors.validation is None:
            return list(map(Row, train_losses, train_tallies))

        if lesson.settings.val_penalty:
            val_losses = _penalized(tensors.validation, self._adam.penalties())
        else:
            val_losses = tensors.validation.value.tolist()
        val_tallies = _tallies(tensors.validation, lesson.validation)
        if lesson.monitored is lesson.target.tallied:
            val_scores = val_tallies
        else:
            val_scores = self._monitored_scores(tensors)
        return list(map(Row, train_losses, train_tallies, val_losses, val_tallies, val_scores))

    def _monitored_scores(self, tensors: Epoch) -> list[float]:
        assert tensors.val_outputs is not None
        lesson = self._lesson
        scores = []
        for outputs in tensors.val_outputs.cpu().numpy():
            with np.errstate(all="ignore"):  # the outputs of a seed that has diverged
                score = lesson.target.validation_score(lesson.monitored, lesson.split, outputs)
            scores.append(math.nan if score is None else score)
        return scores


def _penalized(loss: Loss, penalties: list[float]) -> list[float]:
    return [value + penalty for value, penalty in zip(loss.value.tolist(), penalties, strict=True)]


def _tallies(loss: Loss, objective: Objective) -> list[float]:
    """Each seed's tally as a mean over the items."""
    if loss.tally is None:
        return [math.nan] * len(loss.value)
    return [total / objective.tallied_items for total in loss.tally.tolist()]
