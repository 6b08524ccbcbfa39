"""Adam and SGD with an L2 penalty, for weights that have a seed axis."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from gcn_runner.nn.model import Weights
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.primitives import Rates
from gcn_runner.settings.train import Train


class Optimizer(ABC):
    """Descends the gradient G of loss + decay · ½‖W‖². It owns the weights, and moves those that have `rates`.

    Attributes:
        moments: How many running tensors it holds for each parameter.
    """

    moments: int

    def __init__(self, ops: Ops, weights: Weights, rates: dict[str, Rates], settings: Train) -> None:
        self._ops = ops
        self._rates = rates
        self._settings = settings
        self._moments = {}
        penalties = []
        for name in rates:
            values = weights[name]
            self._moments[name] = [torch.zeros_like(values) for _ in range(self.moments)]
            by_seed = values.reshape(len(values), -1)
            penalties.append(by_seed.square().sum(1) * (rates[name].decay / 2))
        self._penalties = torch.stack(penalties)  # `[parameters, seeds]`, which each step brings up to date
        self.weights = {name: values.requires_grad_(name in rates) for name, values in weights.items()}

    def gradients(self, loss: Tensor) -> tuple[Tensor | None, ...]:
        return self._ops.gradients(loss, [self.weights[name] for name in self._rates])

    def step(self, gradients: tuple[Tensor | None, ...], clock: np.ndarray) -> None:
        """Take step number `clock[0]`. Call with autograd off."""
        for name, gradient, penalty in zip(self._rates, gradients, self._penalties, strict=True):
            if gradient is not None:
                self._move(name, gradient, clock, penalty)

    @abstractmethod
    def _move(self, name: str, gradient: Tensor, clock: np.ndarray, penalty: Tensor) -> None:
        """Move one parameter in place, for the gradient of the loss alone, and write its new `penalty`."""

    def slow_down(self, factor: float) -> None:
        """Multiply every learning rate."""
        self._rates = {name: rates._replace(lr=factor * rates.lr) for name, rates in self._rates.items()}

    def penalties(self) -> list[float]:
        """Each seed's Σ decay · ½‖W‖², for the weights as they are."""
        return [sum(terms) for terms in zip(*self._penalties.tolist(), strict=True)]

    def reduce_to(self, members: list[int]) -> None:
        """Go on with the seeds at these positions only."""
        self.weights = {
            name: values.detach()[members].requires_grad_(values.requires_grad) for name, values in self.weights.items()
        }
        for name, moments in self._moments.items():
            self._moments[name] = [moment[members] for moment in moments]
        self._penalties = self._penalties[:, members]


class Adam(Optimizer):
    """W ← W - lr · m̂ / (√v̂ + ε), where m̂ and v̂ are the running means of G and of its square."""

    moments = 2

    def _move(self, name: str, gradient: Tensor, clock: np.ndarray, penalty: Tensor) -> None:
        mean, square = self._moments[name]
        self._ops.primitives.adam(self.weights[name], gradient, mean, square, clock, self._rates[name], penalty)


class Sgd(Optimizer):
    """V ← momentum · V + G, and then W ← W - lr · V."""

    moments = 1

    def _move(self, name: str, gradient: Tensor, clock: np.ndarray, penalty: Tensor) -> None:
        (velocity,) = self._moments[name]
        values = self.weights[name]
        lr, decay = self._rates[name]
        torch.add(gradient, velocity, alpha=self._settings.momentum, out=velocity)
        if decay:
            velocity.add_(values, alpha=decay)
        values.sub_(velocity, alpha=lr)
        if decay:
            lengths = torch.linalg.vector_norm(values.reshape(len(values), -1), dim=1)
            penalty.copy_(lengths.square() * (decay / 2))


OPTIMIZERS: dict[str, type[Optimizer]] = {"adam": Adam, "sgd": Sgd}
