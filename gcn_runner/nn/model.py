"""All that training and prediction know of a model."""

from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Draw
from gcn_runner.ops.layout import Footprint
from gcn_runner.ops.primitives import Rates
from gcn_runner.settings.train import Train

Weights = dict[str, Tensor]  # parameters and running statistics, each with the seeds on its first axis


class Model(Protocol):
    """A model on one graph. It holds no weights: they are data, and are passed in."""

    @property
    def backend(self) -> Backend: ...

    @property
    def footprint(self) -> Footprint: ...

    def initial(self, seeds: np.ndarray) -> Weights:
        """A seed's weights depend on that seed alone."""

    def rates(self, train: Train) -> dict[str, Rates]:
        """For each of the weights that the optimizer moves."""

    def view(self, targets: np.ndarray, training: bool = False) -> Any:
        """Whatever `forward` needs of the graph, to give the outputs of these nodes."""

    def forward(self, ops: Ops, weights: Weights, view: Any, draw: Draw | None = None) -> Tensor:
        """`[seeds, targets, outputs]`. With a `draw`, it is a training pass."""

    def embed(self, ops: Ops, weights: Weights, view: Any) -> Tensor:
        """The targets' last hidden activations, or their outputs if there are none to be had."""

    def stored(self, weights: Weights) -> Weights:
        """The weights as a checkpoint holds them."""


class Encoder(Model, Protocol):
    """A model whose items are nodes. A readout makes the outputs of other items from theirs."""

    def view_on(self, adjacency: sp.csr_array, targets: np.ndarray) -> Any:
        """A view for training, in which the nodes have these edges in place of their own."""
