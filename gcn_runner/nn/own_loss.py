"""Adds a user's own term to the loss of any Model."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gcn_runner.data.graph import Graph
from gcn_runner.data.signals import Signals
from gcn_runner.errors import UserError
from gcn_runner.nn import mistakes, penalties
from gcn_runner.nn.inputs import Edges, dense_features
from gcn_runner.nn.model import Model, Weights
from gcn_runner.nn.randomness import seeded
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.dropout import NODE_SITE, Draw

LOSS_SITE = NODE_SITE - 1  # of the draw, which no layer's dropout takes


class Term(NamedTuple):
    """`weight · function(...)`, where `arguments` are the names of what the function asks for."""

    name: str
    function: Callable[..., Any]
    arguments: Collection[str]
    weight: float


class WideView(NamedTuple):
    """A view of all nodes, and the rows of its targets."""

    whole: Any
    targets: Tensor


@dataclass(frozen=True, eq=False)
class WithTerm:
    """A model whose every training pass adds the term as a penalty. In all else it is the model itself.

    The function sees one seed at a time, and copies of everything. `graph` is read for its edges and features alone,
    so the only labels that it can reach are those of the training nodes.
    """

    model: Model
    term: Term
    graph: Graph
    train_nodes: np.ndarray
    train_labels: np.ndarray

    def __getattr__(self, name: str) -> Any:
        return getattr(self.model, name)

    def view(self, targets: np.ndarray, training: bool = False) -> Any:
        """A term reads the outputs of every node. Of signals, it reads those of the batch."""
        reads_all_rows = "outputs" in self.term.arguments and not isinstance(self.graph, Signals)
        if not (training and reads_all_rows):
            return self.model.view(targets, training)
        whole = self.model.view(np.arange(self.graph.nodes), training)
        return WideView(whole, self.model.backend.tensor(targets))

    def forward(self, ops: Ops, weights: Weights, view: Any, draw: Draw | None = None) -> Tensor:
        is_wide = isinstance(view, WideView)
        outputs = self.model.forward(ops, weights, view.whole if is_wide else view, draw)
        if draw:
            terms = [self._of_seed(member, outputs, weights, draw) for member in range(len(outputs))]
            penalties.add(self.term.weight * torch.cat(terms))
        return outputs[:, view.targets] if is_wide else outputs

    @cached_property
    def _constants(self) -> dict[str, Tensor]:
        """The arguments that are the same in every pass."""
        backend = self.model.backend
        edges = Edges.of(self.graph.adjacency, backend)
        assert edges.weight is not None
        constants = {
            "edge_index": edges.index,
            "edge_weight": edges.weight,
            "train_nodes": backend.tensor(self.train_nodes),
            "train_labels": backend.tensor(self.train_labels),
        }
        if "x" in self.term.arguments:
            constants["x"] = dense_features(self.graph.features, backend, self.term.name)
        return constants

    def _argument(self, name: str, member: int, outputs: Tensor, weights: Weights, draw: Draw) -> Any:
        if name == "outputs":
            return outputs[member].clone()
        if name == "weights":
            return {key: values[member].clone() for key, values in weights.items() if values.requires_grad}
        if name == "step":
            return draw.epoch
        return self._constants[name].clone()

    def _of_seed(self, member: int, outputs: Tensor, weights: Weights, draw: Draw) -> Tensor:
        """The term of the seed at this position, as `[1]`."""
        arguments = {name: self._argument(name, member, outputs, weights, draw) for name in self.term.arguments}
        # Reading the draw's keys also keeps the step from being replayed, so the function may do whatever it likes.
        with seeded(int(draw.keys_at(LOSS_SITE)[member]), outputs.device):
            value = self.term.function(**arguments)
        if value is None:
            raise UserError(f"{self.term.name} returned nothing. It should return one number, to add to the loss.")
        term = mistakes.checked_term(self.term.name, value)
        if draw.epoch == 1:
            mistakes.warn_of_constant_term(self.term.name, term)
        return term.to(outputs)
