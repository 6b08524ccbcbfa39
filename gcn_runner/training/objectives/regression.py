"""Squared error on standardized numbers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gcn_runner.data.graph import Split
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.settings.train import Train
from gcn_runner.targets.regression.target import Regression
from gcn_runner.training.objectives.interface import Loss, Supervised, SupervisedOn


class SquaredError(Supervised):
    """The mean of (o - z)² over the cells of `standardized[items, columns]` that are not blank."""

    def __init__(self, items: np.ndarray, standardized: np.ndarray, backend: Backend) -> None:
        super().__init__(items)
        is_known = ~np.isnan(standardized)
        self._truth = backend.tensor(np.where(is_known, standardized, 0.0))
        self._shares = backend.tensor(is_known / is_known.sum())

    def compare(self, ops: Ops, outputs: Tensor) -> Loss:
        errors = outputs - self._truth
        return Loss((self._shares * errors * errors).sum((1, 2)))

    def disagreement(self, ops: Ops, passes: Sequence[Tensor], temperature: float) -> Tensor:
        """The mean of (o - ō)², where ō is the passes' mean. A number has nothing to sharpen."""
        outputs = torch.stack(list(passes), 1)
        deviations = outputs - outputs.detach().mean(1, keepdim=True)
        return (deviations * deviations).mean((1, 2, 3))


def supervised_on(target: Regression, split: Split, settings: Train, backend: Backend) -> SupervisedOn:
    scale, shift = target.standardization(split)

    def squared_error(items: np.ndarray) -> SquaredError:
        return SquaredError(items, (target.truth(items) - shift) / scale, backend)

    return squared_error
