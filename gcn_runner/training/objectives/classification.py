"""Cross-entropy."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from gcn_runner.data.graph import Split
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.settings.train import Train
from gcn_runner.targets.classification.target import Classification
from gcn_runner.training.objectives.interface import Loss, Supervised, SupervisedOn


class CrossEntropy(Supervised):
    """Σ_i w_i · -log p_i(y_i) / Σ_i w_i, where w_i is the weight of node i's class. It tallies the right answers."""

    def __init__(self, items: np.ndarray, labels: np.ndarray, class_weights: np.ndarray, backend: Backend) -> None:
        super().__init__(items)
        weights = class_weights[labels]
        self._labels = backend.tensor(labels)
        self._shares = backend.tensor(weights / weights.sum())

    def compare(self, ops: Ops, outputs: Tensor) -> Loss:
        value, right_answers = ops.cross_entropy(outputs, self._labels, self._shares)
        return Loss(value, right_answers)

    def disagreement(self, ops: Ops, passes: Sequence[Tensor], temperature: float) -> Tensor:
        """The mean of ‖p - q‖² over passes and nodes, where q ∝ (the passes' mean p)^(1/T)."""
        return ops.disagreement(passes, temperature)


def supervised_on(target: Classification, split: Split, settings: Train, backend: Backend) -> SupervisedOn:
    """Validation weighs the classes by the training nodes too."""
    class_weights = np.ones(target.outputs)
    if settings.class_weight == "balanced":
        class_weights = 1 / np.maximum(target.sizes(split.train), 1)

    def cross_entropy(items: np.ndarray) -> CrossEntropy:
        return CrossEntropy(items, target.truth(items), class_weights, backend)

    return cross_entropy
