"""A model that starts from the best constant answer, and so has only to learn how an item differs from it."""

from typing import Any

import numpy as np
from torch import Tensor

from gcn_runner.nn.model import Model, Weights
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.dropout import Draw
from gcn_runner.ops.layout import Footprint
from gcn_runner.ops.primitives import Rates
from gcn_runner.settings.train import Train

PRIOR = "prior/outputs"  # the name of b among the weights. No torch module names its own so


class WithPrior:
    """f(X) + b, for a model f and `prior[outputs]` b. b is stored with the weights, and no step moves it."""

    def __init__(self, model: Model, prior: np.ndarray) -> None:
        self.backend = model.backend
        self._model = model
        self._prior = prior

    @property
    def footprint(self) -> Footprint:
        return self._model.footprint

    def initial(self, seeds: np.ndarray) -> Weights:
        by_seed = np.tile(self._prior, (len(seeds), 1))
        return self._model.initial(seeds) | {PRIOR: self.backend.tensor(by_seed)}

    def rates(self, train: Train) -> dict[str, Rates]:
        return self._model.rates(train)

    def view(self, targets: np.ndarray, training: bool = False) -> Any:
        return self._model.view(targets, training)

    def forward(self, ops: Ops, weights: Weights, view: Any, draw: Draw | None = None) -> Tensor:
        return self._model.forward(ops, _without_prior(weights), view, draw) + weights[PRIOR][:, None]

    def embed(self, ops: Ops, weights: Weights, view: Any) -> Tensor:
        return self._model.embed(ops, _without_prior(weights), view)

    def stored(self, weights: Weights) -> Weights:
        return self._model.stored(_without_prior(weights)) | {PRIOR: weights[PRIOR]}


def _without_prior(weights: Weights) -> Weights:
    return {name: values for name, values in weights.items() if name != PRIOR}
