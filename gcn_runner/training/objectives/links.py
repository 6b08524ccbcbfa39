"""Binary cross-entropy on pairs of nodes, in which the edges weigh as much as the non-edges."""

from collections.abc import Sequence

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from gcn_runner.data.graph import Split
from gcn_runner.data.pairs import codes_of
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Draw
from gcn_runner.settings.train import Train
from gcn_runner.targets.target import Target
from gcn_runner.training.objectives.interface import Forward, Loss, Objective, Objectives, Supervised

ENTRIES_OF_AN_EDGE = 2  # in the adjacency matrix, where a node's pair with itself has one


class AgainstDrawn(Objective):
    """½ Σ_i w_i (-log σ(o_i) + mean_k -log σ(-n_ik)), where the weights w sum to 1.

    A training pass gives `[seeds, items, 1 + negatives]`: item i's logit o_i, and those of the non-edges drawn for it.
    Its expectation is the loss of Kipf and Welling (2016), which goes over all N² pairs.
    """

    def __init__(self, items: np.ndarray, weights: np.ndarray, negatives: int, backend: Backend) -> None:
        self.items = items
        self.tallied_items = len(items)
        shares = np.full((len(items), 1 + negatives), 0.5 / (len(items) * negatives))
        shares[:, 0] = 0.5 * weights / weights.sum()
        signs = np.ones(1 + negatives)
        signs[0] = -1
        self._shares = backend.tensor(shares)
        self._signs = backend.tensor(signs)

    def loss(self, ops: Ops, forward: Forward, draw: Draw) -> Loss:
        return Loss(_cross_entropy(forward(draw), self._signs, self._shares))


class AgainstHeldOut(Supervised):
    """The mean of -log σ(± o), with + for the edges."""

    def __init__(self, items: np.ndarray, is_edge: np.ndarray, backend: Backend) -> None:
        super().__init__(items)
        self._signs = backend.tensor(np.where(is_edge, -1.0, 1.0)[:, None])
        self._shares = backend.tensor(np.full((len(items), 1), 1 / len(items)))

    def compare(self, ops: Ops, outputs: Tensor) -> Loss:
        return Loss(_cross_entropy(outputs, self._signs, self._shares))

    def disagreement(self, ops: Ops, passes: Sequence[Tensor], temperature: float) -> Tensor:
        raise NotImplementedError("Links.check refuses train.consistency")


def _cross_entropy(logits: Tensor, signs: Tensor, shares: Tensor) -> Tensor:
    return (shares * F.softplus(signs * logits)).sum((1, 2))  # -log σ(o) is softplus(-o)


def objectives(target: Target, split: Split, settings: Train, backend: Backend) -> Objectives:
    nodes = np.arange(target.graph.nodes)

    def train_on(edges: np.ndarray) -> AgainstDrawn:
        if not settings.self_pairs:
            return AgainstDrawn(edges, np.ones(len(edges)), settings.negatives, backend)
        items = np.concatenate([edges, codes_of(nodes, nodes, len(nodes))])
        weights = np.full(len(items), len(edges) / len(split.train))  # each batch has all the nodes
        weights[: len(edges)] = ENTRIES_OF_AN_EDGE
        return AgainstDrawn(items, weights, settings.negatives, backend)

    validation = AgainstHeldOut(split.val, target.truth(split.val), backend) if len(split.val) else None
    return Objectives(train_on, validation)
