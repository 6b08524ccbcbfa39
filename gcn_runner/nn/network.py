"""Layers of H ← ReLU(Σ_m b_m(L) H W_m), for many seeds at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Dropout
from gcn_runner.ops.operands import Sparse
from gcn_runner.propagation.interface import Plan, Propagator
from gcn_runner.settings.model import Architecture

Weights = dict[str, Tensor]  # "<layer>.weight", ".bias" and ".theta", each with the seeds on its first axis
Draw = tuple[np.ndarray, int]  # the seeds' dropout keys, and the epoch


@dataclass(frozen=True, eq=False)
class View:
    """The part of a graph that the network needs for some target nodes."""

    plan: Plan
    features: Sparse | Tensor


@dataclass(frozen=True, eq=False)
class Network:
    """With `propagate="each"` every layer filters. With `"last"`, an MLP's output is filtered once."""

    settings: Architecture
    propagator: Propagator
    features: sp.csr_array | np.ndarray
    classes: int
    backend: Backend

    @cached_property
    def widths(self) -> list[int]:
        return [self.features.shape[1], *[self.settings.hidden] * (self.settings.layers - 1), self.classes]

    @cached_property
    def terms(self) -> list[int]:
        """How many matrices each layer has."""
        filter = self.propagator.filter
        return [filter.terms if self.filters(i) and filter.theta is None else 1 for i in range(self.settings.layers)]

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """One seed's parameters. The matrices of a layer's terms stand side by side."""
        start = self.propagator.filter.start(self.propagator.frequencies)
        shapes: dict[str, tuple[int, ...]] = {}
        for layer, terms in enumerate(self.terms):
            shapes[f"{layer}.weight"] = (self.widths[layer], terms * self.widths[layer + 1])
            if self.settings.bias:
                shapes[f"{layer}.bias"] = (self.widths[layer + 1],)
            if start is not None and self.filters(layer):
                shapes[f"{layer}.theta"] = start.shape
        return shapes

    def filters(self, layer: int) -> bool:
        return self.settings.propagate == "each" or layer == self.settings.layers - 1

    def initial(self, seeds: np.ndarray) -> Weights:
        """Glorot-uniform matrices, each with its own fans, that depend on the seed and the layer alone."""
        weights = {name: np.zeros((len(seeds), *shape), np.float32) for name, shape in self.shapes.items()}
        for layer in range(self.settings.layers):
            bound = np.sqrt(6 / (self.widths[layer] + self.widths[layer + 1]))
            for seed, matrix in zip(seeds, weights[f"{layer}.weight"], strict=True):
                np.random.default_rng([seed, layer]).random(dtype=np.float32, out=matrix)
                matrix -= 0.5
                matrix *= np.float32(2 * bound)
            if f"{layer}.theta" in weights:
                weights[f"{layer}.theta"][:] = self.propagator.filter.start(self.propagator.frequencies)
        # The copy is torch's, which starts it on a cache line.
        return {name: self.backend.tensor(values).clone() for name, values in weights.items()}

    def view(self, targets: np.ndarray) -> View:
        plan = self.propagator.plan(targets, sum(map(self.filters, range(self.settings.layers))))
        rows = self.features[plan.nodes]
        return View(plan, Sparse(rows, plan.nodes) if sp.issparse(rows) else self.backend.tensor(rows)[None])

    def forward(self, ops: Ops, weights: Weights, view: View, draw: Draw | None = None, embed: bool = False) -> Tensor:
        """The targets' logits or, with `embed`, the last layer's input. With a `draw`, dropout is on."""
        settings, nodes, passes = self.settings, view.plan.nodes, iter(view.plan.passes)
        last = settings.layers - 1

        def dropout(rate: float, site: int) -> Dropout | None:
            return Dropout.at(rate, *draw, site) if draw and rate else None

        def project(layer: int, x: Sparse | Tensor, relu: bool) -> Tensor:
            """dropout(ReLU(X)) W."""
            rate = settings.dropout if settings.dropout_at == "all" or layer in (0, last) else 0
            w, drop = weights[f"{layer}.weight"], dropout(rate, layer)
            return (
                ops.project(x, w, drop) if isinstance(x, Sparse) else ops.matmul(ops.activate(x, relu, nodes, drop), w)
            )

        def convolve(layer: int, z: Tensor) -> Tensor:
            """Σ_m b_m(L) Z_m. The bias follows the filter, unless it belongs to an MLP."""
            bias, theta = weights.get(f"{layer}.bias"), weights.get(f"{layer}.theta")
            if bias is not None and settings.propagate == "last":
                z, bias = z + bias.repeat(1, self.terms[layer])[:, None], None
            if self.filters(layer):
                if theta is not None and self.propagator.filter.nonnegative:
                    theta = theta.relu()
                z = ops.activate(z, False, nodes, dropout(settings.filter_dropout, settings.layers + layer))
                z = next(passes)(ops, z.view(*z.shape[:2], self.terms[layer], -1), theta)
            return z if bias is None else z + bias[:, None]

        h, skip = convolve(0, project(0, view.features, relu=False)), None
        for layer in range(1, settings.layers):
            fused = not (settings.residual or embed)  # then ReLU runs in the same pass as dropout
            if not fused:
                h = ops.activate(h, True, nodes, None)
                if settings.residual:
                    h = skip = h if skip is None else h + skip[:, : h.shape[1]]
            if embed and layer == last:
                break
            h = convolve(layer, project(layer, h, relu=fused))
        return h
