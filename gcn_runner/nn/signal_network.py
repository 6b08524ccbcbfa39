"""A list of layers as a Model for signals on one graph."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gcn_runner.nn.architectures import architecture_of
from gcn_runner.nn.blocks import Blocks
from gcn_runner.nn.model import Weights
from gcn_runner.nn.network import Network, View
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Draw
from gcn_runner.ops.layout import Footprint
from gcn_runner.propagation.interface import Cascade
from gcn_runner.propagation.pyramid import Pyramid
from gcn_runner.settings.model import Design

USUAL_BATCH = 128
EVALUATED = 64  # examples at a time, whose activations stay in the cache


class SignalNetwork(Network):
    """Its rows are examples. None depends on another, so it holds only those of one batch."""

    @classmethod
    def on(cls, design: Design, pyramid: Pyramid, signals: np.ndarray, outputs: int, backend: Backend) -> Network:
        """`signals` is `[examples, nodes · channels]`."""
        blocks = Blocks(design, pyramid.filter, None, signals.shape[1], outputs, sparse=False, pyramid=pyramid)
        body, head = architecture_of(design).assemble(blocks)
        return cls(design, body, head, pyramid, signals, backend)

    @cached_property
    def footprint(self) -> Footprint:
        """For a batch of the usual size. `view` checks a larger one."""
        whole = super().footprint
        return replace(whole, inputs=0, activations=whole.activations // self.features.shape[0] * USUAL_BATCH)

    def view(self, targets: np.ndarray, training: bool = False) -> View:
        if training and len(targets) > USUAL_BATCH:
            needed = self.backend.dtype.itemsize * self.footprint.activations * len(targets) / USUAL_BATCH
            self.backend.require_memory(needed, f"A batch of {len(targets):,} examples", "Lower train.batch_size.")
        return super().view(targets, training)

    def forward(self, ops: Ops, weights: Weights, view: View, draw: Draw | None = None) -> Tensor:
        if draw:
            return super().forward(ops, weights, view, draw)
        return torch.cat([Network.forward(self, ops, weights, piece) for piece in _pieces(view)], dim=1)

    def embed(self, ops: Ops, weights: Weights, view: View) -> Tensor:
        return torch.cat([Network.embed(self, ops, weights, piece) for piece in _pieces(view)], dim=1)


def _pieces(view: View) -> Iterator[View]:
    assert isinstance(view.features, Tensor)
    for start in range(0, view.targets, EVALUATED):
        rows = slice(start, start + EVALUATED)
        examples = view.cascade.nodes[rows]
        yield View(Cascade(examples, []), view.features[:, rows], len(examples))
