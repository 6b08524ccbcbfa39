"""Binary cross-entropy on each label."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gcn_runner.data.graph import Split
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.settings.train import Train
from gcn_runner.targets.multilabel.target import Multilabel
from gcn_runner.training.objectives.interface import Loss, Supervised, SupervisedOn


class BinaryCrossEntropy(Supervised):
    """The mean over the items of Σ_l w_l · -log σ(± o_l), with + where the item has label l.

    It sums over the labels, so that a weight decay means as much here as beside one cross-entropy for each item.
    `weights[items, labels]` are the w.
    """

    def __init__(self, items: np.ndarray, has_label: np.ndarray, weights: np.ndarray, backend: Backend) -> None:
        super().__init__(items)
        self._signs = backend.tensor(np.where(has_label, -1.0, 1.0))
        self._shares = backend.tensor(weights / len(items))

    def compare(self, ops: Ops, outputs: Tensor) -> Loss:
        return Loss((self._shares * F.softplus(self._signs * outputs)).sum((1, 2)))  # -log σ(o) is softplus(-o)

    def disagreement(self, ops: Ops, passes: Sequence[Tensor], temperature: float) -> Tensor:
        """The mean over the nodes of ‖p - q‖². The odds of q are those of the passes' mean p, raised to 1/T."""
        probabilities = torch.stack(list(passes), 1).sigmoid()
        mean = probabilities.detach().mean(1, keepdim=True)
        deviations = probabilities - (mean.logit() / temperature).sigmoid()
        return (deviations * deviations).sum(3).mean((1, 2))


def supervised_on(target: Multilabel, split: Split, settings: Train, backend: Backend) -> SupervisedOn:
    """With balanced weights, the training items that have a label count as much as those that lack it."""
    weight_if_true = np.ones(target.outputs)
    weight_if_false = np.ones(target.outputs)
    if settings.class_weight == "balanced":
        count = len(split.train)
        sizes = target.sizes(split.train)
        weight_if_true = count / 2 / np.maximum(sizes, 1)
        weight_if_false = count / 2 / np.maximum(count - sizes, 1)

    def binary_cross_entropy(items: np.ndarray) -> BinaryCrossEntropy:
        has_label = target.truth(items) == 1
        return BinaryCrossEntropy(items, has_label, np.where(has_label, weight_if_true, weight_if_false), backend)

    return binary_cross_entropy
