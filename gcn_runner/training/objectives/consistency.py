"""A loss that also learns from the items that have no label."""

import operator
from functools import reduce

import numpy as np
from torch import Tensor

from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.dropout import Draw
from gcn_runner.ops.primitives import Affine
from gcn_runner.settings.train import Train
from gcn_runner.training.objectives.interface import Forward, Loss, Objective, Supervised


class Consistency(Objective):
    """The mean supervised loss of some random passes + λ · their disagreement on all nodes (Feng et al. 2020).

    Each pass drops the features of other whole nodes.
    """

    def __init__(self, supervised: Supervised, nodes: int, settings: Train) -> None:
        others = np.setdiff1d(np.arange(nodes), supervised.items)
        self.items = np.concatenate([supervised.items, others])
        self.tallied_items = supervised.tallied_items
        self._supervised = supervised
        self._settings = settings

    def loss(self, ops: Ops, forward: Forward, draw: Draw) -> Loss:
        settings = self._settings
        passes = [forward(draw.variant(number, settings.node_dropout)) for number in range(settings.views)]
        losses = []
        for outputs in passes:
            of_training_nodes = ops.combine(Affine(len(self._supervised.items), outputs))
            losses.append(self._supervised.compare(ops, of_training_nodes))
        supervised = _mean([loss.value for loss in losses])
        tallies = [loss.tally for loss in losses if loss.tally is not None]
        tally = _mean(tallies) if tallies else None
        disagreement = self._supervised.disagreement(ops, passes, settings.temperature)
        return Loss(supervised + settings.consistency * disagreement, tally)


def _mean(terms: list[Tensor]) -> Tensor:
    return reduce(operator.add, terms) / len(terms)
