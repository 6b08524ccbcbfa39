"""Adam with an L2 penalty, for weights that have a seed axis."""

import numpy as np
import torch
from torch import Tensor

from gcn_runner.nn.model import Weights
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.primitives import Rates


class Adam:
    """Owns the weights. `penalties[parameter, seed]` are the L2 terms of the weights as they now are."""

    def __init__(self, ops: Ops, weights: Weights, rates: dict[str, Rates]) -> None:
        self._ops, self._rates = ops, rates
        self._moments = {name: (torch.zeros_like(weights[name]), torch.zeros_like(weights[name])) for name in rates}
        squares = {name: weights[name].unsqueeze(1).flatten(1).square().sum(1) for name in rates}
        self.penalties = torch.stack([squares[name] * (own.decay / 2) for name, own in rates.items()])
        self.weights = {name: w.requires_grad_(name in rates) for name, w in weights.items()}

    def gradients(self, loss: Tensor) -> tuple[Tensor | None, ...]:
        return self._ops.gradients(loss, [self.weights[name] for name in self._rates])

    def step(self, gradients: tuple[Tensor | None, ...], clock: np.ndarray) -> None:
        """Take step number `clock[0]`. Call with autograd off."""
        for (name, rates), g, penalty in zip(self._rates.items(), gradients, self.penalties, strict=True):
            if g is not None:
                self._ops.primitives.adam(self.weights[name], g, *self._moments[name], clock, rates, penalty)

    def penalty(self) -> list[float]:
        """Each seed's."""
        return [sum(terms) for terms in zip(*self.penalties.tolist(), strict=True)]

    def keep(self, rows: list[int]) -> None:
        """Go on with these seeds only."""
        self.weights = {name: w.detach()[rows].requires_grad_(w.requires_grad) for name, w in self.weights.items()}
        self._moments = {name: (mean[rows], square[rows]) for name, (mean, square) in self._moments.items()}
        self.penalties = self.penalties[:, rows]
