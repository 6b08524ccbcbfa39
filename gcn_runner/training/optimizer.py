"""Adam with an L2 penalty, for weights that have a seed axis."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gcn_runner.nn.model import Weights
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.primitives import Rates


class Moments(NamedTuple):
    """The running means of a parameter's gradient, and of that gradient's square."""

    mean: Tensor
    square: Tensor


class Adam:
    """W ← W - lr · m̂ / (√v̂ + ε), where m̂ and v̂ are the moments of the gradient of loss + decay · ½‖W‖².

    It owns the weights, and moves those that have `rates`.
    """

    def __init__(self, ops: Ops, weights: Weights, rates: dict[str, Rates]) -> None:
        self._ops = ops
        self._rates = rates
        self._moments = {}
        penalties = []
        for name in rates:
            values = weights[name]
            self._moments[name] = Moments(torch.zeros_like(values), torch.zeros_like(values))
            by_seed = values.reshape(len(values), -1)
            penalties.append(by_seed.square().sum(1) * (rates[name].decay / 2))
        self._penalties = torch.stack(penalties)  # `[parameters, seeds]`, which each step brings up to date
        self.weights = {name: values.requires_grad_(name in rates) for name, values in weights.items()}

    def gradients(self, loss: Tensor) -> tuple[Tensor | None, ...]:
        return self._ops.gradients(loss, [self.weights[name] for name in self._rates])

    def step(self, gradients: tuple[Tensor | None, ...], clock: np.ndarray) -> None:
        """Take step number `clock[0]`. Call with autograd off."""
        for name, gradient, penalty in zip(self._rates, gradients, self._penalties, strict=True):
            if gradient is None:
                continue
            mean, square = self._moments[name]
            self._ops.primitives.adam(self.weights[name], gradient, mean, square, clock, self._rates[name], penalty)

    def penalties(self) -> list[float]:
        """Each seed's Σ decay · ½‖W‖², for the weights as they are."""
        return [sum(terms) for terms in zip(*self._penalties.tolist(), strict=True)]

    def reduce_to(self, members: list[int]) -> None:
        """Go on with the seeds at these positions only."""
        self.weights = {
            name: values.detach()[members].requires_grad_(values.requires_grad) for name, values in self.weights.items()
        }
        for name, (mean, square) in self._moments.items():
            self._moments[name] = Moments(mean[members], square[members])
        self._penalties = self._penalties[:, members]
