"""The layers of networks for signals on a graph (Defferrard et al. 2016).

A row of H is one example, `[seeds, examples, nodes · channels]`. These layers keep the examples last in memory,
and hand on a transposed view, which costs nothing.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gcn_runner.nn.layers import Flow, Layer, Learned, Parameter, Propagate

if TYPE_CHECKING:
    from torch import Tensor

    from gcn_runner.nn.signal import Signal
    from gcn_runner.propagation.convolution import Convolution
    from gcn_runner.propagation.learned import LearnedTable
    from gcn_runner.propagation.pyramid import Pooling


def _by_node(h: Signal, channels: int) -> Tensor:
    """`[seeds, nodes, channels, examples]`."""
    return h.values().mT.unflatten(1, (-1, channels))


def _by_example(h: Signal, x: Tensor) -> Signal:
    return h.like(x.flatten(1, 2).mT)


@dataclass(frozen=True, eq=False)
class Convolve(Propagate):
    """Σ_m b_m(L) X W_m for each example's X, `[nodes, inputs]`. Where the filter has scalars, W_m = θ_m W.

    The `weight` is `[terms|1, inputs, outputs]`. If the filter learns its arguments, then the convolution applies
    each T_k, and `series` gives the Chebyshev coefficients of each b_m.
    """

    weight: Parameter
    convolution: Convolution
    series: LearnedTable | None
    passes = 0  # it passes nothing from one row to another

    def parameters(self) -> dict[str, Parameter]:
        return {f"{self.name}.weight": self.weight} | super().parameters()

    def extra_channels(self) -> int:
        _, inputs, outputs = self.weight.shape
        copies = 3  # the values, those that pooling lays out, and the gradients
        return copies * self.convolution.size(inputs, outputs)

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        matrices = flow.weights[f"{self.name}.weight"]
        scalars = self.scalars(flow.weights)
        if scalars is not None:
            matrices = scalars[:, :, None] * matrices
        if self.series:
            matrices = (self.series(flow.weights) @ matrices.flatten(2)).unflatten(2, matrices.shape[2:])
        inputs = self.weight.shape[1]
        return _by_example(h, self.convolution(h.ops, _by_node(h, inputs), matrices))


@dataclass(frozen=True, eq=False)
class Pool(Layer):
    """For each node of a coarser graph and each channel, the largest value among the nodes that it merges."""

    pooling: Pooling
    channels: int

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        return _by_example(h, self.pooling(_by_node(h, self.channels)))


@dataclass(frozen=True)
class Activate(Layer):
    """ReLU(X + b), where all nodes share the `bias` b, `[channels]`, if there is one."""

    name: str
    channels: int
    bias: Parameter | None

    def parameters(self) -> dict[str, Parameter]:
        return {self.name: self.bias} if self.bias else {}

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        x = _by_node(h, self.channels)
        if self.bias:
            x = x + flow.weights[self.name][:, None, :, None]
        return _by_example(h, x.relu())


class Dense(Learned):
    """H W, by BLAS. It reads a transposed H in place, and shares its threads with the convolutions."""

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        return h.like(h.values() @ flow.weights[self.name])
