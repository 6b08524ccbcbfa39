"""What training minimizes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from torch import Tensor

from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Draw
from gcn_runner.ops.primitives import Affine
from gcn_runner.settings.train import Train

Forward = Callable[[Draw], Tensor]  # a training pass, to the logits of the objective's nodes


class Objective(Protocol):
    @property
    def nodes(self) -> np.ndarray:
        """The nodes whose logits it reads."""

    @property
    def labels(self) -> np.ndarray:
        """Of the first of those nodes. It knows no others."""

    def loss(self, ops: Ops, forward: Forward, draw: Draw) -> tuple[Tensor, Tensor]:
        """Each seed's loss, and its count of right answers."""


class CrossEntropy:
    """Σ_i w_i · -log p_i(y_i) / Σ_i w_i, where w_i is the weight of node i's class."""

    def __init__(self, nodes: np.ndarray, labels: np.ndarray, class_weights: np.ndarray, backend: Backend) -> None:
        self.nodes, self.labels = nodes, labels[nodes]
        weights = class_weights[self.labels]
        self._tensors = backend.tensor(self.labels), backend.tensor(weights / weights.sum())

    def of(self, ops: Ops, logits: Tensor) -> tuple[Tensor, Tensor]:
        return ops.cross_entropy(logits, *self._tensors)

    def loss(self, ops: Ops, forward: Forward, draw: Draw) -> tuple[Tensor, Tensor]:
        return self.of(ops, forward(draw))


@dataclass(frozen=True, eq=False)
class Consistency:
    """The mean over random views of: the supervised loss + λ · the mean over all nodes of ‖p - q‖² (Feng et al. 2020).

    A view is a pass with whole nodes' features dropped. p is its probabilities, and q the views' sharpened mean.
    """

    supervised: CrossEntropy
    nodes: np.ndarray
    settings: Train

    @property
    def labels(self) -> np.ndarray:
        return self.supervised.labels

    def loss(self, ops: Ops, forward: Forward, draw: Draw) -> tuple[Tensor, Tensor]:
        settings = self.settings
        views = [forward(draw.variant(i, settings.node_dropout)) for i in range(settings.views)]
        scores = [self.supervised.of(ops, ops.combine(Affine(len(self.labels), logits))) for logits in views]
        loss, correct = (sum(own[1:], own[0]) / len(views) for own in zip(*scores, strict=True))
        return loss + settings.consistency * ops.disagreement(views, settings.temperature), correct


def objectives(
    settings: Train, labels: np.ndarray, train: np.ndarray, val: np.ndarray, backend: Backend
) -> tuple[Objective, CrossEntropy | None]:
    """For training, and for validation if there are nodes for it. Both weigh the classes by the training nodes."""
    counts = np.bincount(labels[train], minlength=labels[val].max(initial=0) + 1)
    weights = 1 / np.maximum(counts, 1) if settings.class_weight == "balanced" else np.ones(len(counts))
    supervised = CrossEntropy(train, labels, weights, backend)
    validation = CrossEntropy(val, labels, weights, backend) if len(val) else None
    if not settings.consistency:
        return supervised, validation
    everyone = np.concatenate([train, np.setdiff1d(np.arange(len(labels)), train)])
    return Consistency(supervised, everyone, settings), validation
