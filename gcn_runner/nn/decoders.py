"""A decoder gives a pair of nodes a logit, from the nodes' embeddings z. `model.decoder` names one."""

import copy
import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_runner.data.graph import Graph
from gcn_runner.data.pairs import common_neighbours
from gcn_runner.nn import evidence
from gcn_runner.nn.evidence import Evidence, signatures_of
from gcn_runner.nn.layers import Bias, Dropout, Flow, LayerNorm, Layers, Parameter, Project, ReLU, through
from gcn_runner.nn.signal import Signal
from gcn_runner.ops.autograd import Ops, Product
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.operands import Sparse
from gcn_runner.settings.model import Design

COPIES = 4  # that training holds of a pair's activations, with their gradients
PREFIX = "decoder/"  # of its weights' names. No torch module names its own so
# Of the draw, above those of any encoder's layers.
EMBEDDING_SITE = 1000
HIDDEN_SITE = 1001


class Pairs(NamedTuple):
    """The node at either end of each pair."""

    sources: Tensor
    targets: Tensor


class Decoder(Protocol):
    """
    Attributes:
        channels: How many values it holds for each pair in training.
    """

    parameters: dict[str, Parameter]
    channels: int

    def nodes_read(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Those whose embeddings these pairs need."""

    def rewired(self, adjacency: sp.csr_array) -> "Decoder":
        """The same decoder, for the same nodes with other edges."""

    def __call__(self, ops: Ops, flow: Flow, z: Tensor, pairs: Pairs) -> Tensor:
        """`[seeds, pairs]`, for `z[seeds, nodes, latent]` and ends of `[seeds, pairs]`."""


class Dot:
    """z_u · z_v (Kipf and Welling 2016)."""

    def __init__(self, design: Design, graph: Graph, backend: Backend) -> None:
        self.parameters: dict[str, Parameter] = {}
        self.channels = COPIES * design.latent

    def nodes_read(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.union1d(sources, targets)

    def rewired(self, adjacency: sp.csr_array) -> Decoder:
        return self

    def __call__(self, ops: Ops, flow: Flow, z: Tensor, pairs: Pairs) -> Tensor:
        return _products(z, pairs).sum(2)


class Neighbours:
    """MLP(f([z_u ⊙ z_v, Σ_w z_w]) + g(e_uv)), over the common neighbours w, after Wang, Yang and Zhang (2024).

    f and g are one layer each, and e_uv is the pair's `Evidence`. It trains in batches, so it has one seed at a time.
    """

    def __init__(self, design: Design, graph: Graph, backend: Backend) -> None:
        width = design.decoder_hidden
        self._backend = backend
        self._signatures = backend.tensor(signatures_of(graph.features))
        self._evidence = Evidence(graph.adjacency, self._signatures, backend)
        self._dropout = Dropout(design.decoder_dropout, EMBEDDING_SITE)
        self._of_embeddings: Layers = [
            *_linear("embeddings", 2 * design.latent, width),
            LayerNorm(f"{PREFIX}embeddings", width),
            ReLU(),
            Dropout(design.decoder_dropout, HIDDEN_SITE),
        ]
        self._of_evidence: Layers = [*_linear("evidence", evidence.COLUMNS, width), ReLU()]
        self._of_both: Layers = [*_linear("hidden", width, width), ReLU(), *_linear("logit", width, 1)]
        self.parameters: dict[str, Parameter] = {}
        for layer in (*self._of_embeddings, *self._of_evidence, *self._of_both):
            self.parameters |= layer.parameters()
        self.channels = COPIES * (2 * design.latent + 3 * width) + 2 * len(evidence.HOPS) * evidence.SIGNATURE

    def nodes_read(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The ends, and the nodes that are next to some source and to some target."""
        neighbours = self._evidence.neighbours
        between = np.intersect1d(neighbours[np.unique(sources)].indices, neighbours[np.unique(targets)].indices)
        return np.unique(np.concatenate([sources, targets, between]))

    def rewired(self, adjacency: sp.csr_array) -> Decoder:
        decoder = copy.copy(self)
        decoder._evidence = Evidence(adjacency, self._signatures, self._backend)
        return decoder

    def __call__(self, ops: Ops, flow: Flow, z: Tensor, pairs: Pairs) -> Tensor:
        (sources,), (targets,) = (ends.cpu().numpy() for ends in pairs)
        common = common_neighbours(self._evidence.neighbours, sources, targets)
        z = self._dropout(_signal(ops, z), flow).values()
        sums = ops.multiply(Product(Sparse(common, np.arange(len(sources))), z))
        of_embeddings = through(self._of_embeddings, _signal(ops, torch.cat([_products(z, pairs), sums], 2)), flow)
        columns = self._evidence.of(ops, sources, targets, common)
        of_evidence = through(self._of_evidence, _signal(ops, columns[None]), flow)
        return through(self._of_both, of_embeddings.plus(of_evidence.values()), flow).values()[:, :, 0]


def _signal(ops: Ops, values: Tensor) -> Signal:
    rows = values.shape[1]
    return Signal(ops, np.arange(rows), values, rows)


def _linear(name: str, inputs: int, outputs: int) -> Layers:
    """H W + b, which start as in torch."""
    bound = 1 / math.sqrt(inputs)
    return [
        Project(f"{PREFIX}{name}.weight", Parameter((inputs, outputs), bound=bound)),
        Bias(f"{PREFIX}{name}.bias", Parameter((outputs,), bound=bound)),
    ]


def _products(z: Tensor, pairs: Pairs) -> Tensor:
    """z_u ⊙ z_v, as `[seeds, pairs, latent]`."""
    by_seed = []
    for embeddings, sources, targets in zip(z, *pairs, strict=True):
        by_seed.append(embeddings.index_select(0, sources) * embeddings.index_select(0, targets))
    return torch.stack(by_seed)


DECODERS: dict[str, Callable[[Design, Graph, Backend], Decoder]] = {"dot": Dot, "neighbours": Neighbours}
