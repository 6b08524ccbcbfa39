"""A list of layers on a graph, as a Model: with a seed axis, pruning and keyed dropout."""

import math
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from gcn_runner import machine
from gcn_runner.errors import UserError
from gcn_runner.nn.architectures import architecture_of, traits_of
from gcn_runner.nn.blocks import Blocks
from gcn_runner.nn.layers import Bias, Flow, Layers, Parameter, Project, through
from gcn_runner.nn.layers import Dropout as DropoutLayer
from gcn_runner.nn.model import Weights
from gcn_runner.nn.signal import Signal
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Draw, Dropout
from gcn_runner.ops.layout import Footprint
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import Rates
from gcn_runner.propagation.interface import Cascade, Propagator
from gcn_runner.propagation.polynomial import Polynomial
from gcn_runner.propagation.precomputed import Precomputed
from gcn_runner.settings.model import Design
from gcn_runner.settings.train import Train
from gcn_runner.spectral.laplacian import computed_lambda_max
from gcn_runner.spectral.learned import NUMBERS, PREFIX

FLOAT_BYTES = 4

# How many copies training holds of a matrix's output, by what does the filter's arithmetic.
OUTPUT_COPIES = {"ops": 4, "blas": 10}
# And of the features.
FILTERED_FEATURE_COPIES = 4
SPARSE_FEATURE_COPIES = 2


@dataclass(frozen=True, eq=False)
class View:
    """The part of a graph that a network needs for its targets, which are the first of the cascade's nodes."""

    cascade: Cascade
    features: Sparse | Tensor
    targets: int


@dataclass(frozen=True, eq=False)
class Network:
    """The `body` ends in the embedding, and the `head` maps that to the outputs. See `Model` for the methods."""

    design: Design
    body: Layers
    head: Layers
    propagator: Propagator
    features: sp.csr_array | np.ndarray | Precomputed
    backend: Backend

    @classmethod
    def of(
        cls, design: Design, propagator: Propagator, features: sp.csr_array | np.ndarray, outputs: int, backend: Backend
    ) -> "Network":
        assemble, traits = architecture_of(design)
        filter = propagator.filter
        if filter.basis is None and filter.theta is None:
            raise UserError("model.filter=nonparam is for signals. For nodes, use model=spectral.")
        if traits.fixed_filter and (filter.has_scalars or filter.terms > 1):
            raise UserError(f"model.network={design.network} needs a fixed filter of one term, such as gcn.")
        if traits.filters_features:
            features = _dense(features)
        theta = filter.start(propagator.frequencies)
        body, head = assemble(Blocks(design, filter, theta, features.shape[1], outputs, sp.issparse(features)))
        return cls(design, body, head, propagator, features, backend)

    @property
    def layers(self) -> Layers:
        return self.body + self.head

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """The layers' own, and the filter's learned arguments, which they all share."""
        parameters: dict[str, Parameter] = {}
        for layer in self.layers:
            parameters |= layer.parameters()
        response = self.propagator.filter.learned
        if response:
            for name, start in response.start.items():
                parameters[PREFIX + name] = Parameter((start.size,), "response", centre=start.ravel())
        return parameters

    @cached_property
    def learned(self) -> dict[str, Parameter]:
        """The parameters that the optimizer moves."""
        return {name: parameter for name, parameter in self.parameters.items() if parameter.role != "statistic"}

    @cached_property
    def footprint(self) -> Footprint:
        """Reckoned without pruning."""
        nodes, width = self.features.shape
        stored = self.features.nnz if isinstance(self.features, sp.sparray) else nodes * width
        return self.footprint_of(nodes, inputs=stored * self._feature_copies())

    def footprint_of(self, rows: int, inputs: int) -> Footprint:
        engine = self.propagator.engine
        count = 0
        channels = sum(layer.extra_channels() for layer in self.layers)
        for parameter in self.learned.values():
            count += math.prod(parameter.shape)
            is_matrix = len(parameter.shape) == 2 and parameter.role != "response"
            if is_matrix:
                channels += OUTPUT_COPIES[engine] * parameter.shape[1]
        return Footprint(count, inputs, rows * channels, engine)

    def _feature_copies(self) -> int:
        if traits_of(self.design).filters_features:
            return FILTERED_FEATURE_COPIES
        return SPARSE_FEATURE_COPIES if sp.issparse(self.features) else 1

    def initial(self, seeds: np.ndarray) -> Weights:
        return initial_weights(self.parameters, seeds, self.backend)

    def rates(self, train: Train) -> dict[str, Rates]:
        design = self.design
        later_decay = train.weight_decay if train.decay == "all" else 0.0
        by_role = {
            "input": Rates(train.lr, train.weight_decay),
            "hidden": Rates(train.lr, _or_default(design.hidden_decay, later_decay)),
            "other": Rates(train.lr, later_decay),
            "response": Rates(_or_default(design.response_lr, train.lr), design.response_decay),
            "eta": Rates(_or_default(design.eta_lr, train.lr), design.eta_decay),
        }
        return {name: by_role[parameter.role] for name, parameter in self.learned.items()}

    def view(self, targets: np.ndarray, training: bool = False) -> View:
        needed = targets
        if training and any(layer.reads_all_nodes for layer in self.layers):
            others = np.setdiff1d(np.arange(self.features.shape[0]), targets)
            needed = np.concatenate([targets, others])
        cascade = self.propagator.cascade(needed, sum(layer.passes for layer in self.layers))
        rows = self.features[cascade.nodes]
        if sp.issparse(rows):
            term_rows = cascade.term_rows if self._features_become_terms else ()
            return View(cascade, Sparse(rows, cascade.nodes, term_rows=term_rows), len(targets))
        return View(cascade, self.backend.tensor(rows)[None], len(targets))

    @property
    def _features_become_terms(self) -> bool:
        """Whether the features have one product, and the first pass of the filter is all that reads it."""
        before_filter = list(takewhile(lambda layer: not layer.passes, self.layers))
        mixing = [layer for layer in before_filter if not isinstance(layer, DropoutLayer | Bias)]
        return len(mixing) == 1 and isinstance(mixing[0], Project)

    def view_on(self, adjacency: sp.csr_array, targets: np.ndarray) -> View:
        if not isinstance(self.propagator, Polynomial):
            raise UserError(
                "Each batch of edges is hidden from the graph, so each would need an eigenbasis of its own.\n"
                "Set model.method=chebyshev, or train in one batch."
            )
        filter = self.propagator.filter
        lambda_max = filter.lambda_max or computed_lambda_max(adjacency, filter.self_loops)
        rewired = replace(self, propagator=Polynomial(filter, adjacency, lambda_max, self.backend))
        return rewired.view(targets, training=True)

    def forward(self, ops: Ops, weights: Weights, view: View, draw: Draw | None = None) -> Tensor:
        return self._run(self.layers, ops, weights, view, draw)

    def embed(self, ops: Ops, weights: Weights, view: View) -> Tensor:
        return self._run(self.body or self.head, ops, weights, view, None)

    def stored(self, weights: Weights) -> Weights:
        for layer in self.layers:
            weights = layer.stored(weights)
        if self.propagator.stored_table:
            weights = weights | {PREFIX + NUMBERS: self.propagator.stored_table(weights).flatten(1)}
        return weights

    def _run(self, layers: Layers, ops: Ops, weights: Weights, view: View, draw: Draw | None) -> Tensor:
        """`[seeds, targets, channels]`: the view's features, put through these layers."""
        cascade = view.cascade
        if self.propagator.learned_table:
            cascade = cascade.using(self.propagator.learned_table(weights))
        h = Signal(ops, cascade.nodes, view.features, len(cascade.nodes))
        if draw and draw.node_rate:
            h = h.dropped(Dropout(draw, site=0, rate=0.0, node_rate=draw.node_rate))
        flow = Flow(weights, draw, iter(cascade.passes), view.targets)
        return through(layers, h, flow).first(view.targets).values()


def initial_weights(parameters: dict[str, Parameter], seeds: np.ndarray, backend: Backend) -> Weights:
    weights = {}
    for name, parameter in parameters.items():
        values = _starting_values(name, parameter, seeds)
        weights[name] = backend.tensor(values).clone()  # torch starts its copy on a cache line
    return weights


def _dense(features: sp.csr_array | np.ndarray) -> np.ndarray:
    if isinstance(features, np.ndarray):
        return features
    cure = "Set model.network=stack, which filters the first hidden layer instead."
    machine.require_memory(FLOAT_BYTES * math.prod(features.shape), "Filtering the features themselves", cure)
    return features.toarray()


def _or_default(value: float | None, default: float) -> float:
    """A rate of 0 is a value like any other."""
    return default if value is None else value


def _starting_values(name: str, parameter: Parameter, seeds: np.ndarray) -> np.ndarray:
    """`[seeds, *shape]`: the centre, plus noise within ±bound."""
    values = np.zeros((len(seeds), *parameter.shape), np.float32)
    if parameter.bound:
        for seed, noise in zip(seeds, values, strict=True):
            np.random.default_rng([seed, *_stream(name)]).random(dtype=np.float32, out=noise)
            noise[...] = _noise(parameter, noise - 0.5)
    values += np.float32(parameter.centre)
    return values


def _noise(parameter: Parameter, u: np.ndarray) -> np.ndarray:
    """For u uniform in [-1/2, 1/2): 2 · bound · u or, with a deviation σ, σ Φ⁻¹(1/2 + P(|σz| < bound) · u)."""
    if not parameter.deviation:
        return u * np.float32(2 * parameter.bound)
    from scipy.special import ndtri

    share_within = math.erf(parameter.bound / parameter.deviation / math.sqrt(2))
    return parameter.deviation * ndtri(0.5 + share_within * u)


def _stream(name: str) -> list[int]:
    """Which of a seed's streams of random numbers a parameter starts from."""
    layer, _, kind = name.partition(".")
    if kind == "weight" and layer.isdigit():
        return [int(layer)]
    return [zlib.crc32(name.encode()), 1]  # of two numbers, so that it is no layer's
