"""A list of layers on a graph, as a Model: with a seed axis, pruning and keyed dropout."""

import math
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from gcn_runner import machine
from gcn_runner.errors import UserError
from gcn_runner.nn import architectures
from gcn_runner.nn.blocks import Blocks, Layers
from gcn_runner.nn.layers import Flow, Parameter, Propagate, through
from gcn_runner.nn.model import Weights
from gcn_runner.nn.signal import Signal
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Draw, Dropout
from gcn_runner.ops.layout import Footprint
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import Rates
from gcn_runner.propagation.interface import Plan, Propagator
from gcn_runner.settings.model import Design
from gcn_runner.settings.train import Train

COPIES = {"ops": 3, "blas": 9}  # of a matrix's output, that training holds beside it


@dataclass(frozen=True, eq=False)
class View:
    """The part of a graph that a network needs for its targets, which are the first of the plan's nodes."""

    plan: Plan
    features: Sparse | Tensor
    targets: int


@dataclass(frozen=True, eq=False)
class Network:
    """The `body` ends in the embedding, and the `head` maps that to the logits. See `Model` for the methods."""

    design: Design
    body: Layers
    head: Layers
    propagator: Propagator
    features: sp.csr_array | np.ndarray
    backend: Backend

    @classmethod
    def of(
        cls, design: Design, propagator: Propagator, features: sp.csr_array | np.ndarray, classes: int, backend: Backend
    ) -> "Network":
        filter = propagator.filter
        if design.network in ("gcn2", "dagnn", "grand") and (filter.has_scalars or filter.terms > 1):
            raise UserError(f"model.network={design.network} needs a fixed filter of one term, such as gcn.")
        if design.network == "grand" and not isinstance(features, np.ndarray):
            cure = "Set model.network=stack, which filters the first hidden layer instead."
            machine.require_memory(4 * math.prod(features.shape), "Filtering the features themselves", cure)
            features = features.toarray()
        theta, sparse = filter.start(propagator.frequencies), sp.issparse(features)
        blocks = Blocks(design, filter, theta, features.shape[1], classes, sparse)
        body, head = getattr(architectures, design.network)(blocks)
        return cls(design, body, head, propagator, features, backend)

    @property
    def layers(self) -> Layers:
        return [*self.body, *self.head]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return {name: own for layer in self.layers for name, own in layer.parameters().items()}

    @cached_property
    def footprint(self) -> Footprint:
        """Reckoned without pruning."""
        learned, engine = [own for own in self.parameters.values() if own.role != "statistic"], self.propagator.engine
        nodes, stored = self.features.shape[0], self.features.size
        matrices = [own.shape for own in learned if len(own.shape) == 2 and own.role != "response"]
        channels = (1 + COPIES[engine]) * sum(shape[1] for shape in matrices)
        channels += 4 * (self.design.K or 0) * matrices[-1][0] * (self.design.network == "dagnn")
        inputs = stored * (4 if self.design.network == "grand" else 2 if sp.issparse(self.features) else 1)
        return Footprint(sum(math.prod(own.shape) for own in learned), inputs, nodes * channels, engine)

    def initial(self, seeds: np.ndarray) -> Weights:
        weights = {}
        for name, parameter in self.parameters.items():
            values = np.zeros((len(seeds), *parameter.shape), np.float32)
            for seed, own in zip(seeds, values, strict=True) if parameter.bound else ():
                np.random.default_rng([seed, *_stream(name)]).random(dtype=np.float32, out=own)
                own -= 0.5
                own *= np.float32(2 * parameter.bound)
            values += np.float32(parameter.centre)
            weights[name] = self.backend.tensor(values).clone()  # torch starts its copy on a cache line
        return weights

    def rates(self, train: Train) -> dict[str, Rates]:
        design, other = self.design, train.weight_decay if train.decay == "all" else 0.0
        by_role = {
            "input": Rates(train.lr, train.weight_decay),
            "hidden": Rates(train.lr, other if design.hidden_decay is None else design.hidden_decay),
            "other": Rates(train.lr, other),
            "response": Rates(design.response_lr or train.lr, design.response_decay),
            "eta": Rates(design.eta_lr or train.lr, design.eta_decay),
        }
        return {name: by_role[own.role] for name, own in self.parameters.items() if own.role != "statistic"}

    def view(self, targets: np.ndarray, training: bool = False) -> View:
        needed = targets
        if training and any(layer.reads_all_nodes for layer in self.layers):
            needed = np.concatenate([targets, np.setdiff1d(np.arange(self.features.shape[0]), targets)])
        plan = self.propagator.plan(needed, sum(layer.passes for layer in self.layers))
        rows = self.features[plan.nodes]
        return View(
            plan, Sparse(rows, plan.nodes) if sp.issparse(rows) else self.backend.tensor(rows)[None], len(targets)
        )

    def forward(self, ops: Ops, weights: Weights, view: View, draw: Draw | None = None) -> Tensor:
        return _run(self.layers, ops, weights, view, draw)

    def embed(self, ops: Ops, weights: Weights, view: View) -> Tensor:
        return _run(self.body or self.head, ops, weights, view, None)

    def stored(self, weights: Weights) -> Weights:
        """A filter's gains may be the user's code, so they are multiplied into its scalars."""
        folded = dict(weights)
        for layer in self.layers:
            if isinstance(layer, Propagate) and layer.filter.gains and (scalars := layer.scalars(weights)) is not None:
                folded[f"{layer.name}.theta"] = scalars if layer.filter.per_channel else scalars[:, :, 0]
                del folded[f"{layer.name}.eta"]
        return folded


def _run(layers: Layers, ops: Ops, weights: Weights, view: View, draw: Draw | None) -> Tensor:
    h = Signal(ops, view.plan.nodes, view.features, len(view.plan.nodes))
    if draw and draw.node_rate:
        h = h.dropped(Dropout(draw, 0, 0.0, draw.node_rate))
    return through(layers, h, Flow(weights, draw, iter(view.plan.passes), view.targets)).first(view.targets).values()


def _stream(name: str) -> list[int]:
    """Which of a seed's streams of random numbers a parameter starts from."""
    layer, _, kind = name.partition(".")
    return [int(layer)] if kind == "weight" and layer.isdigit() else [zlib.crc32(name.encode()), 1]
