"""Adds to an objective the penalties that its passes hand in: a module's own, and the term of `train.loss`."""

from torch import Tensor

from gcn_runner.nn import penalties
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.dropout import Draw
from gcn_runner.training.objectives.interface import Forward, Loss, Objective


class Penalized(Objective):
    """An objective's loss + the mean over its passes of their penalties. Most passes have none."""

    def __init__(self, objective: Objective) -> None:
        self.items = objective.items
        self.tallied_items = objective.tallied_items
        self._objective = objective

    def loss(self, ops: Ops, forward: Forward, draw: Draw) -> Loss:
        passes = 0

        def counted(draw: Draw) -> Tensor:
            nonlocal passes
            passes += 1
            return forward(draw)

        with penalties.collected() as terms:
            loss = self._objective.loss(ops, counted, draw)
        value = loss.value
        for term in terms:
            value = value + term / passes
        return loss._replace(value=value)
