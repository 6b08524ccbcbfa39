"""All that `fit` knows of a loss."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.dropout import Draw

Forward = Callable[[Draw], Tensor]  # a training pass, to the `[seeds, items, outputs]` of the objective's items


class Loss(NamedTuple):
    """Both are `[seeds]`. `tally` sums the target's tallied measure over the items, if the target has one."""

    value: Tensor
    tally: Tensor | None = None


class Objective(ABC):
    """
    Attributes:
        items: Those whose outputs it reads.
        tallied_items: How many of them its tally sums over.
    """

    items: np.ndarray
    tallied_items: int

    @abstractmethod
    def loss(self, ops: Ops, forward: Forward, draw: Draw) -> Loss:
        """Of one training step."""


class Supervised(Objective):
    """An objective that compares the outputs of one pass with the truth. It can also validate."""

    def __init__(self, items: np.ndarray) -> None:
        self.items = items
        self.tallied_items = len(items)

    @abstractmethod
    def compare(self, ops: Ops, outputs: Tensor) -> Loss: ...

    @abstractmethod
    def disagreement(self, ops: Ops, passes: Sequence[Tensor], temperature: float) -> Tensor:
        """`[seeds]`: how far the predictions of some passes lie from their mean, which `temperature` sharpens."""

    def loss(self, ops: Ops, forward: Forward, draw: Draw) -> Loss:
        return self.compare(ops, forward(draw))


SupervisedOn = Callable[[np.ndarray], Supervised]  # gives the objective of some items of one split


class Objectives(NamedTuple):
    """Those of one split. There is none for validation if the split has no items for it.

    `train_on` gives the objective of a batch: all of the split's training items, or some of them.
    """

    train_on: Callable[[np.ndarray], Objective]
    validation: Supervised | None
