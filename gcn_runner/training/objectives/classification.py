"""Cross-entropy, and consistency on the nodes that have no label."""

import operator
from functools import reduce

import numpy as np
from torch import Tensor

from gcn_runner.data.graph import Split
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Draw
from gcn_runner.ops.primitives import Affine
from gcn_runner.settings.train import Train
from gcn_runner.targets.target import Target
from gcn_runner.training.objectives.interface import Forward, Loss, Objective, Objectives, Supervised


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


class Consistency(Objective):
    """The mean over random passes of: the cross-entropy + λ · the mean over all nodes of ‖p - q‖² (Feng et al. 2020).

    Each pass drops whole nodes' features. p is its probabilities, and q the sharpened mean of all passes' p.
    """

    def __init__(self, supervised: CrossEntropy, nodes: int, settings: Train) -> None:
        others = np.setdiff1d(np.arange(nodes), supervised.items)
        self.items = np.concatenate([supervised.items, others])
        self.tallied_items = supervised.tallied_items
        self._supervised = supervised
        self._settings = settings

    def loss(self, ops: Ops, forward: Forward, draw: Draw) -> Loss:
        settings = self._settings
        passes = [forward(draw.variant(number, settings.node_dropout)) for number in range(settings.views)]
        losses = []
        for logits in passes:
            of_training_nodes = ops.combine(Affine(self.tallied_items, logits))
            losses.append(self._supervised.compare(ops, of_training_nodes))
        cross_entropy = _mean([loss.value for loss in losses])
        right_answers = _mean([loss.tally for loss in losses if loss.tally is not None])
        disagreement = ops.disagreement(passes, settings.temperature)
        return Loss(cross_entropy + settings.consistency * disagreement, right_answers)


def _mean(terms: list[Tensor]) -> Tensor:
    return reduce(operator.add, terms) / len(terms)


def objectives(target: Target, split: Split, settings: Train, backend: Backend) -> Objectives:
    """Validation weighs the classes by the training nodes too."""
    class_weights = np.ones(target.outputs)
    if settings.class_weight == "balanced":
        sizes = np.bincount(target.truth(split.train), minlength=target.outputs)
        class_weights = 1 / np.maximum(sizes, 1)

    def cross_entropy(items: np.ndarray) -> CrossEntropy:
        return CrossEntropy(items, target.truth(items), class_weights, backend)

    def consistency(items: np.ndarray) -> Consistency:
        return Consistency(cross_entropy(items), target.graph.nodes, settings)

    validation = cross_entropy(split.val) if len(split.val) else None
    return Objectives(consistency if settings.consistency else cross_entropy, validation)
