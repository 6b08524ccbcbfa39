"""A readout turns the states that an *encoder* gives the nodes into the outputs of a split's items."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from gcn_runner.data import pairs
from gcn_runner.data.graph import Graph
from gcn_runner.nn import penalties
from gcn_runner.nn.decoders import DECODERS, Decoder, Pairs
from gcn_runner.nn.layers import Flow
from gcn_runner.nn.model import Encoder, Model, Weights
from gcn_runner.nn.network import initial_weights
from gcn_runner.nn.own_loss import LOSS_SITE
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.dropout import Draw
from gcn_runner.ops.layout import Footprint
from gcn_runner.ops.primitives import Rates
from gcn_runner.settings.model import Design
from gcn_runner.settings.train import Train

NOISE_SITE = LOSS_SITE - 1
NON_EDGE_SITE = LOSS_SITE - 2
DIGIT = 2**31  # the most values that one random integer can take
EVALUATED = 2**13  # pairs at a time


class Readout(Protocol):
    @property
    def channels(self) -> int:
        """How many numbers it takes for each node."""

    def over(self, encoder: Encoder) -> Model:
        """The model of the items. Its views ask the encoder for the nodes that those items need, and no others."""


@dataclass(frozen=True)
class NodeReadout:
    """An item is a row of the encoder, which is a node or a signal. Its outputs are that row's state."""

    channels: int

    def over(self, encoder: Encoder) -> Model:
        return encoder


@dataclass(frozen=True, eq=False)
class PairReadout:
    """An item is a pair of nodes. Its one output is the logit that a decoder makes of their *embeddings* z."""

    design: Design
    train: Train
    graph: Graph

    @property
    def channels(self) -> int:
        """A variational encoder gives each node the mean μ of its embedding, and log σ beside it."""
        return 2 * self.design.latent if self.design.variational else self.design.latent

    def over(self, encoder: Encoder) -> Model:
        return PairModel(encoder, self)


class PairView(NamedTuple):
    """Some pairs, the decoder on the graph that they may see, and the nodes that they need."""

    decoder: Decoder
    nodes: Tensor
    of_nodes: Any  # the encoder's view
    pairs: Pairs


class PairModel:
    """A `Model` of pairs. A training pass gives `[seeds, pairs, 1 + negatives]`: see `AgainstDrawn`."""

    def __init__(self, encoder: Encoder, readout: PairReadout) -> None:
        self.encoder = encoder
        self.backend = encoder.backend
        self.design = readout.design
        self.train = readout.train
        self.decoder = DECODERS[self.design.decoder or "dot"](self.design, readout.graph, self.backend)
        self.adjacency = readout.graph.adjacency
        self._nodes = readout.graph.nodes
        self._edges = pairs.edge_codes(self.adjacency)
        # Those of the training graph. To spare the held-out edges would tell training where they are.
        non_edges = pairs.NonEdges.of(self.adjacency)
        self._non_edge_count = non_edges.total
        self._non_edges_before = self.backend.tensor(non_edges.before)

    @cached_property
    def footprint(self) -> Footprint:
        edges = max(1, len(self._edges))
        pairs_in_a_step = (1 + self.train.negatives) * edges // self.train.steps_per_epoch(edges)
        count = sum(int(np.prod(parameter.shape)) for parameter in self.decoder.parameters.values())
        encoders = self.encoder.footprint
        return replace(
            encoders,
            parameters=encoders.parameters + count,
            activations=encoders.activations + pairs_in_a_step * self.decoder.channels,
        )

    def initial(self, seeds: np.ndarray) -> Weights:
        return self.encoder.initial(seeds) | initial_weights(self.decoder.parameters, seeds, self.backend)

    def rates(self, train: Train) -> dict[str, Rates]:
        decay = train.weight_decay if train.decay == "all" else 0.0
        return self.encoder.rates(train) | dict.fromkeys(self.decoder.parameters, Rates(train.lr, decay))

    def stored(self, weights: Weights) -> Weights:
        decoders = {name: weights[name] for name in self.decoder.parameters}
        return self.encoder.stored(self._encoders(weights)) | decoders

    def _encoders(self, weights: Weights) -> Weights:
        return {name: values for name, values in weights.items() if name not in self.decoder.parameters}

    def view(self, targets: np.ndarray, training: bool = False) -> PairView:
        """A batch of edges is hidden from the graph while it is trained on, unless that would leave no edge."""
        lower, higher = pairs.ends_of(targets, self._nodes)
        tensor = self.backend.tensor
        ends = Pairs(tensor(lower), tensor(higher))
        if not training:
            nodes = self.decoder.nodes_read(lower, higher)
            return PairView(self.decoder, tensor(nodes), self.encoder.view(nodes), ends)

        nodes = np.arange(self._nodes)  # a non-edge may be drawn anywhere
        other_edges = np.setdiff1d(self._edges, targets, assume_unique=True)
        if not len(other_edges):
            return PairView(self.decoder, tensor(nodes), self.encoder.view(nodes, training), ends)
        adjacency = pairs.with_only(self.adjacency, other_edges)
        return PairView(self.decoder.rewired(adjacency), tensor(nodes), self.encoder.view_on(adjacency, nodes), ends)

    def forward(self, ops: Ops, weights: Weights, view: PairView, draw: Draw | None = None) -> Tensor:
        states = self.encoder.forward(ops, self._encoders(weights), view.of_nodes, draw)
        embeddings = self._sampled(ops, states, draw) if draw and self.design.variational else self._means(states)
        seeds = len(embeddings)
        by_node = embeddings.new_zeros(seeds, self._nodes, self.design.latent).index_copy(1, view.nodes, embeddings)
        flow = Flow(weights, draw, iter(()), targets=0)
        listed = Pairs(*(ends.expand(seeds, -1) for ends in view.pairs))
        if draw is None:
            pieces = map(Pairs, listed.sources.split(EVALUATED, 1), listed.targets.split(EVALUATED, 1))
            return torch.cat([view.decoder(ops, flow, by_node, piece) for piece in pieces], dim=1)[:, :, None]

        count = len(view.pairs.sources)
        drawn = self._drawn_non_edges(ops, draw, self.train.negatives * count)
        both = Pairs(torch.cat([listed.sources, drawn.sources], 1), torch.cat([listed.targets, drawn.targets], 1))
        return view.decoder(ops, flow, by_node, both).view(seeds, -1, count).mT

    def embed(self, ops: Ops, weights: Weights, view: Any) -> Tensor:
        """`view` is the encoder's, of some nodes."""
        return self._means(self.encoder.forward(ops, self._encoders(weights), view))

    def _means(self, states: Tensor) -> Tensor:
        return states[:, :, : self.design.latent]

    def _sampled(self, ops: Ops, states: Tensor, draw: Draw) -> Tensor:
        """z = μ + σ ε, for a standard normal ε. The loss gains the nodes' mean KL(N(μ, σ²) ‖ N(0, 1)), over N."""
        mean, log_deviation = states.chunk(2, dim=2)
        deviation = log_deviation.exp()
        divergences = 0.5 * (mean * mean + deviation * deviation - 1) - log_deviation
        penalties.add(divergences.sum((1, 2)) / self._nodes**2)
        noise = ops.random_normals(draw, NOISE_SITE, np.arange(mean[0].numel()), mean.dtype)
        return mean + deviation * noise.view(mean.shape)

    def _drawn_non_edges(self, ops: Ops, draw: Draw, count: int) -> Pairs:
        """`[seeds, count]`, uniformly: this is `NonEdges.codes` in torch. A number may take two random digits."""
        high, low = ops.random_integers(draw, NON_EDGE_SITE, np.arange(2 * count), DIGIT).chunk(2, dim=1)
        numbers = (high * DIGIT + low) % self._non_edge_count
        codes = numbers + torch.searchsorted(self._non_edges_before, numbers, right=True)
        return Pairs(codes // self._nodes, codes % self._nodes)
