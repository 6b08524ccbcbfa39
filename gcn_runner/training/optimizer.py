"""Adam with an L2 penalty, for weights that have a seed axis."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from gcn_runner.nn.network import Weights
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.primitives import AdamStep
from gcn_runner.settings.model import Model
from gcn_runner.settings.train import Train

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


def rates(name: str, model: Model, train: Train) -> tuple[float, float]:
    """A parameter's learning rate, and its d in the penalty d · ½‖w‖²."""
    if name.endswith(".theta"):
        return model.response_lr or train.lr, model.response_decay
    return train.lr, train.weight_decay if train.decay == "all" or name == "0.weight" else 0.0


class Adam:
    """Owns the weights. `penalty` is each seed's L2 term for the weights as they now are."""

    def __init__(self, ops: Ops, weights: Weights, model: Model, train: Train) -> None:
        self._update = ops.primitives.adam
        self._rates = [rates(name, model, train) for name in weights]
        self._moments = [(torch.zeros_like(w), torch.zeros_like(w)) for w in weights.values()]
        self._steps = 0
        self.penalty = self._penalty([w.flatten(1).square().sum(1) for w in weights.values()])
        self.weights = {name: w.requires_grad_() for name, w in weights.items()}

    def step(self, gradients: Sequence[Tensor]) -> None:
        """Call with autograd off."""
        self._steps += 1
        first, second = 1 - BETA1**self._steps, math.sqrt(1 - BETA2**self._steps)
        parameters = zip(self.weights.values(), gradients, self._moments, self._rates, strict=True)
        self.penalty = self._penalty(
            [
                self._update(w, g, *moments, AdamStep(lr * second / first, EPSILON * second, decay, BETA1, BETA2))
                for w, g, moments, (lr, decay) in parameters
            ]
        )

    def keep(self, seeds: Tensor) -> None:
        """Go on with these seeds only."""
        self.weights = {name: w.detach()[seeds].requires_grad_() for name, w in self.weights.items()}
        self._moments = [(mean[seeds], square[seeds]) for mean, square in self._moments]
        self.penalty = self.penalty[seeds]

    def _penalty(self, norms: list[Tensor]) -> Tensor:
        terms = [norm * (decay / 2) for norm, (_, decay) in zip(norms, self._rates, strict=True) if decay]
        return sum(terms[1:], terms[0]) if terms else torch.zeros_like(norms[0])
