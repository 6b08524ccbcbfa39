"""The layers of the built-in networks. Each is a frozen record that names its parameters and maps a Signal.

H is a layer's input, `[seeds, rows, channels]`. Networks are put together before torch is loaded, so a layer
that needs more than a tensor's methods imports torch when it is called.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from gcn_runner.ops import dropout
from gcn_runner.spectral.filter import Filter

if TYPE_CHECKING:
    from torch import Tensor

    from gcn_runner.nn.model import Weights
    from gcn_runner.nn.signal import Signal
    from gcn_runner.propagation.interface import Pass

Role = Literal["input", "hidden", "other", "response", "eta", "statistic"]

# As in torch.
NORM_EPSILON = 1e-5
NORM_MOMENTUM = 0.1


@dataclass(frozen=True, eq=False)
class Parameter:
    """One seed's tensor, which starts as `centre` plus noise that is uniform within ±`bound`.

    With a `deviation`, the noise is normal instead, and cut off at ±`bound`. Its role decides its learning
    rate and its L2. The optimizer leaves a statistic alone.
    """

    shape: tuple[int, ...]
    role: Role = "other"
    bound: float = 0.0
    centre: float | np.ndarray = 0.0
    deviation: float = 0.0


@dataclass(frozen=True, eq=False)
class Flow:
    """What the layers of one forward pass share.

    Attributes:
        draw: The randomness of a training pass. An evaluation has none.
        passes: A layer takes the next of these each time that it applies the filter.
        targets: How many of the first rows the pass is for.
        kept: Signals that earlier layers left for later ones.
    """

    weights: Weights
    draw: dropout.Draw | None
    passes: Iterator[Pass]
    targets: int
    kept: dict[str, Signal] = field(default_factory=dict)


class Layer:
    """A step of a network.

    Attributes:
        passes: How often it applies the filter.
        reads_all_nodes: Whether it does so in training, which rules out pruning there.
    """

    passes = 0
    reads_all_nodes = False

    def parameters(self) -> dict[str, Parameter]:
        return {}

    def extra_channels(self) -> int:
        """How many values it holds for each node in training, beyond those that its matrices give."""
        return 0

    def stored(self, weights: Weights) -> Weights:
        """All of the network's weights, with this layer's as a checkpoint holds them."""
        return weights

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        raise NotImplementedError


Layers = list[Layer]


def through(layers: Sequence[Layer], h: Signal, flow: Flow) -> Signal:
    for layer in layers:
        h = layer(h, flow)
    return h


@dataclass(frozen=True)
class Dropout(Layer):
    """No two in a network may have the same `site`, or they would drop the same values."""

    rate: float
    site: int

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        if flow.draw is None or not self.rate:
            return h
        return h.dropped(dropout.Dropout(flow.draw, self.site, self.rate))


class ReLU(Layer):
    """max(H, 0)."""

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        return h.relu()


class Tanh(Layer):
    """tanh(H)."""

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        return h.like(h.values().tanh())


@dataclass(frozen=True)
class Learned(Layer):
    """A layer with one parameter."""

    name: str
    parameter: Parameter

    def parameters(self) -> dict[str, Parameter]:
        return {self.name: self.parameter}


class Project(Learned):
    """H W, for W of `[inputs, terms · outputs]`. The matrices of a filter's terms stand side by side."""

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        return h @ flow.weights[self.name]


@dataclass(frozen=True)
class Bias(Learned):
    """H + b, with the same b for each of `terms` blocks of channels."""

    terms: int = 1

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        bias = flow.weights[self.name]
        if self.terms > 1:
            bias = bias.repeat(1, self.terms)
        return h.shifted(bias)


@dataclass(frozen=True)
class NearIdentity(Learned):
    """H ((1 - β) I + β W), for a square W."""

    beta: float

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        import torch

        matrix = flow.weights[self.name]
        width = matrix.shape[1]
        key = f"identity {width}"
        if key not in flow.kept:  # one serves all layers
            flow.kept[key] = h.like(torch.eye(width, dtype=matrix.dtype, device=matrix.device)[None])
        mixed = h.like(matrix).times(self.beta).plus(flow.kept[key].values(), 1 - self.beta)
        return h @ mixed.values()


@dataclass(frozen=True, eq=False)
class Propagate(Layer):
    """Σ_m b_m(L) H_m for the blocks of channels H_m, or Σ_m θ_m b_m(L) H where the filter has scalars.

    Attributes:
        theta: Where θ starts, `[terms]`, if it is learned.
        width: The channels of its result.
    """

    name: str
    filter: Filter
    theta: np.ndarray | None
    width: int
    passes = 1

    def parameters(self) -> dict[str, Parameter]:
        parameters = {}
        if self.theta is not None:
            start = self.theta
            if self.filter.per_channel:
                start = np.repeat(start[:, None], self.width, axis=1)
            parameters[f"{self.name}.theta"] = Parameter(start.shape, "response", centre=start)
        if self.filter.gains:
            eta = np.array(self.filter.eta)
            parameters[f"{self.name}.eta"] = Parameter(eta.shape, "eta", centre=eta)
        return parameters

    def scalars(self, weights: Weights) -> Tensor | None:
        """θ_m · gains(η)_m as `[seeds, terms, channels|1]`. A filter may have either factor, or neither."""
        import torch

        theta = weights.get(f"{self.name}.theta")
        if theta is not None:
            if self.filter.nonnegative:
                theta = theta.relu()
            seeds, terms = theta.shape[:2]
            theta = theta.view(seeds, terms, -1)
        if self.filter.gains is None:
            return theta
        gains = torch.stack([self.filter.gains(eta) for eta in weights[f"{self.name}.eta"]])[:, :, None]
        return gains if theta is None else theta * gains

    def stored(self, weights: Weights) -> Weights:
        """The gains may be the user's code, which no checkpoint holds. So they are multiplied into θ."""
        if self.filter.gains is None:
            return weights
        scalars = self.scalars(weights)
        assert scalars is not None
        folded = dict(weights)
        folded[f"{self.name}.theta"] = scalars if self.filter.per_channel else scalars[:, :, 0]
        del folded[f"{self.name}.eta"]
        return folded

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        apply_filter = next(flow.passes)
        terms = h.values().unflatten(2, (self.filter.matrices, -1))
        return h.like(apply_filter(h.ops, terms, self.scalars(flow.weights)))


@dataclass(frozen=True)
class Scale(Layer):
    """factor · H."""

    factor: float

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        return h.times(self.factor)


@dataclass(frozen=True)
class Keep(Layer):
    """H, of which it keeps `share` · H under a name, for a `Skip`."""

    key: str
    share: float | None = None

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        h = h.computed()
        flow.kept[self.key] = h if self.share is None else h.times(self.share).computed()
        return h


@dataclass(frozen=True)
class Skip(Layer):
    """H + K for the kept signal K, which may pass `via` a layer first."""

    key: str
    via: Layer | None = None

    def parameters(self) -> dict[str, Parameter]:
        return self.via.parameters() if self.via else {}

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        kept = flow.kept[self.key]
        if self.via:
            kept = self.via(kept, flow)
        return h.plus(kept.values())


@dataclass(frozen=True)
class LayerNorm(Layer):
    """γ ⊙ (H - μ) / σ + β, with each node's μ and σ over its channels. γ and β are `[channels]`."""

    name: str
    width: int

    def parameters(self) -> dict[str, Parameter]:
        return {
            f"{self.name}.scale": Parameter((self.width,), centre=1.0),
            f"{self.name}.shift": Parameter((self.width,)),
        }

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        from torch.nn.functional import layer_norm

        standardized = h.like(layer_norm(h.values(), (self.width,), eps=NORM_EPSILON))
        return standardized.times(flow.weights[f"{self.name}.scale"]).shifted(flow.weights[f"{self.name}.shift"])


class BatchNorm(LayerNorm):
    """The same with each channel's μ and σ over all nodes. Evaluation takes a seed's running means of them."""

    reads_all_nodes = True

    def parameters(self) -> dict[str, Parameter]:
        return super().parameters() | {
            f"{self.name}.mean": Parameter((self.width,), "statistic"),
            f"{self.name}.variance": Parameter((self.width,), "statistic", centre=1.0),
        }

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        if flow.draw:
            values, mean, variance = h.ops.moments(h.values())
            h = h.like(values)
            self._update_statistics(flow.weights, mean, variance, h.rows)
        else:
            mean = flow.weights[f"{self.name}.mean"]
            variance = flow.weights[f"{self.name}.variance"]
        factor = flow.weights[f"{self.name}.scale"] / (variance + NORM_EPSILON).sqrt()
        return h.times(factor).shifted(flow.weights[f"{self.name}.shift"] - mean * factor)

    def _update_statistics(self, weights: Weights, mean: Tensor, variance: Tensor, rows: int) -> None:
        """running ← running + momentum · (new - running), where the new variance is the unbiased one."""
        import torch

        unbiasing = rows / max(1, rows - 1)
        with torch.no_grad():
            weights[f"{self.name}.mean"].lerp_(mean, NORM_MOMENTUM)
            weights[f"{self.name}.variance"].lerp_(variance * unbiasing, NORM_MOMENTUM)


@dataclass(frozen=True)
class GatedHops(Layer):
    """Σ_{k=0..K} σ(Z_k w + b) Z_k, where Z_k is H filtered k times. Each node has a gate for each hop.

    K is `passes`, the `weight` w is `[channels, 1]`, and the `bias` b is `[1]`.
    """

    passes: int = field()  # which takes away the default of `Layer`
    weight: Parameter
    bias: Parameter

    def parameters(self) -> dict[str, Parameter]:
        return {"gate.weight": self.weight, "gate.bias": self.bias}

    def extra_channels(self) -> int:
        copies = 4  # of each hop: itself, joined to the others, gated, and its gradient
        channels = self.weight.shape[0]
        return copies * self.passes * channels

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        import torch

        hops = [h.computed()]
        for _ in range(self.passes):
            apply_filter = next(flow.passes)
            one_term = hops[-1].values().unsqueeze(2)
            hops.append(h.like(apply_filter(h.ops, one_term, None)))
        # The hops stand one below another, so that one product gives all the gates.
        z = torch.cat([hop.first(flow.targets).values() for hop in hops], dim=1)
        scores = (h.like(z) @ flow.weights["gate.weight"]).shifted(flow.weights["gate.bias"])
        gated = scores.values().sigmoid() * z
        return h.like(gated.unflatten(1, (len(hops), -1)).sum(dim=1))
