"""A list of layers as a Model whose rows do not depend on one another: signals, or nodes with their hops."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from gcn_runner import mapped
from gcn_runner.nn.architectures import architecture_of
from gcn_runner.nn.blocks import Blocks
from gcn_runner.nn.model import Weights
from gcn_runner.nn.network import Network, View
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Draw
from gcn_runner.ops.layout import Footprint
from gcn_runner.propagation.precomputed import Precomputed
from gcn_runner.propagation.pyramid import Pyramid
from gcn_runner.settings.model import Design

SIGNALS_IN_PIECE = 64  # whose activations stay in the cache


class Pieces(NamedTuple):
    """The view of many rows, which are read only as they are evaluated."""

    targets: np.ndarray


@dataclass(frozen=True, eq=False)
class RowNetwork(Network):
    """It holds the rows of one batch in training, and otherwise a *piece* of `piece_rows` rows."""

    piece_rows: int

    @classmethod
    def on_signals(
        cls, design: Design, pyramid: Pyramid, signals: np.ndarray, outputs: int, backend: Backend
    ) -> "RowNetwork":
        """`signals` is `[examples, nodes · channels]`."""
        blocks = Blocks(design, pyramid.filter, None, signals.shape[1], outputs, sparse=False, pyramid=pyramid)
        body, head = architecture_of(design).assemble(blocks)
        return cls(design, body, head, pyramid, signals, backend, SIGNALS_IN_PIECE)

    @classmethod
    def on_hops(cls, design: Design, hops: Precomputed, outputs: int, backend: Backend) -> "RowNetwork":
        nodes, width = hops.shape
        body, head = architecture_of(design).assemble(Blocks(design, hops.filter, None, width, outputs, sparse=False))
        piece_rows = mapped.items_in_block(backend.dtype.itemsize * max(width, design.hidden))
        return cls(design, body, head, hops, hops, backend, min(nodes, piece_rows))

    @cached_property
    def footprint(self) -> Footprint:
        """For one piece. `view` checks a batch that is larger."""
        _, width = self.features.shape
        return self.footprint_of(self.piece_rows, inputs=self.piece_rows * width)

    def view(self, targets: np.ndarray, training: bool = False) -> Any:
        if len(targets) > self.piece_rows:
            if not training:
                return Pieces(targets)
            row_size = (self.footprint.activations + self.footprint.inputs) / self.piece_rows
            needed = self.backend.dtype.itemsize * row_size * len(targets)
            cure = "Lower train.batch_size. With train=consistency or train.loss, each batch holds every node."
            self.backend.require_memory(needed, f"A batch of {len(targets):,} examples", cure)
        return super().view(targets)

    def view_on(self, adjacency: sp.csr_array, targets: np.ndarray) -> View:
        assert isinstance(self.propagator, Precomputed), "signals have no edges to predict"
        hops = self.propagator.rewired(adjacency)
        return replace(self, propagator=hops, features=hops).view(targets, training=True)

    def forward(self, ops: Ops, weights: Weights, view: View | Pieces, draw: Draw | None = None) -> Tensor:
        return self._through(view, partial(super().forward, ops, weights, draw=draw))

    def embed(self, ops: Ops, weights: Weights, view: View | Pieces) -> Tensor:
        return self._through(view, partial(super().embed, ops, weights))

    def _through(self, view: View | Pieces, compute: Callable[[View], Tensor]) -> Tensor:
        """`[seeds, targets, channels]`."""
        if isinstance(view, View):
            return compute(view)
        results = None
        for start in range(0, len(view.targets), self.piece_rows):
            rows = slice(start, start + self.piece_rows)
            piece = compute(self.view(view.targets[rows]))
            if results is None:
                seeds, _, channels = piece.shape
                results = piece.new_empty(seeds, len(view.targets), channels)
            results[:, rows] = piece
        assert results is not None
        return results
