"""The layers of the built-in models. Each is a frozen record that names its parameters and maps a Signal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from gcn_runner.nn.model import Weights
from gcn_runner.nn.signal import Signal
from gcn_runner.ops import dropout
from gcn_runner.ops.primitives import Affine
from gcn_runner.propagation.interface import Pass
from gcn_runner.spectral.filter import Filter

Role = Literal["input", "hidden", "other", "response", "eta", "statistic"]
NORM_EPSILON, NORM_MOMENTUM = 1e-5, 0.1  # as in torch


@dataclass(frozen=True, eq=False)
class Parameter:
    """One seed's tensor, which starts as `centre` plus noise that is uniform within ±`bound`.

    Its role decides its learning rate and its L2. The optimizer leaves a statistic alone.
    """

    shape: tuple[int, ...]
    role: Role = "other"
    bound: float = 0.0
    centre: float | np.ndarray = 0.0


@dataclass(frozen=True, eq=False)
class Flow:
    """What the layers of one forward pass share. Without a `draw`, it is an evaluation."""

    weights: Weights
    draw: dropout.Draw | None
    passes: Iterator[Pass]
    targets: int
    kept: dict[str, Signal] = field(default_factory=dict)


class Layer:
    """`passes` is how often it applies the filter. One that `reads_all_nodes` in training rules out pruning there."""

    passes = 0
    reads_all_nodes = False

    def parameters(self) -> dict[str, Parameter]:
        return {}

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        raise NotImplementedError


def through(layers: Sequence[Layer], h: Signal, flow: Flow) -> Signal:
    for layer in layers:
        h = layer(h, flow)
    return h


@dataclass(frozen=True)
class Dropout(Layer):
    """No two in a model may have the same `site`, or they would drop the same values."""

    rate: float
    site: int

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        return h.dropped(dropout.Dropout(flow.draw, self.site, self.rate)) if flow.draw and self.rate else h


class ReLU(Layer):
    def __call__(self, h: Signal, flow: Flow) -> Signal:
        return h.relu()


@dataclass(frozen=True)
class Learned(Layer):
    """A layer with one parameter."""

    name: str
    parameter: Parameter

    def parameters(self) -> dict[str, Parameter]:
        return {self.name: self.parameter}


class Project(Learned):
    """H W. The matrices of a filter's terms stand side by side."""

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        return h @ flow.weights[self.name]


@dataclass(frozen=True)
class Bias(Learned):
    """H + b, for each of `terms` blocks of channels."""

    terms: int = 1

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        bias = flow.weights[self.name]
        return h.shifted(bias if self.terms == 1 else bias.repeat(1, self.terms))


@dataclass(frozen=True)
class NearIdentity(Learned):
    """H ((1 - β) I + β W)."""

    beta: float

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        w = flow.weights[self.name]
        key = f"identity {w.shape[1]}"
        if key not in flow.kept:
            flow.kept[key] = h.like(torch.eye(w.shape[1], dtype=w.dtype, device=w.device)[None])
        return h @ h.ops.combine(Affine(w.shape[1], w, self.beta, flow.kept[key].values(), 1 - self.beta))


@dataclass(frozen=True, eq=False)
class Propagate(Layer):
    """Σ_m b_m(L) H_m for the blocks of channels H_m, or Σ_m θ_m b_m(L) H where the filter has scalars."""

    name: str
    filter: Filter
    theta: np.ndarray | None  # where it starts
    width: int
    passes = 1

    def parameters(self) -> dict[str, Parameter]:
        found = {}
        if self.theta is not None:
            start = np.repeat(self.theta[:, None], self.width, 1) if self.filter.per_channel else self.theta
            found[f"{self.name}.theta"] = Parameter(start.shape, "response", centre=start)
        if self.filter.gains:
            found[f"{self.name}.eta"] = Parameter((len(self.filter.eta),), "eta", centre=np.array(self.filter.eta))
        return found

    def scalars(self, weights: Weights) -> Tensor | None:
        """`[seeds, terms, channels|1]`."""
        theta = weights.get(f"{self.name}.theta")
        if theta is not None:
            theta = (theta.relu() if self.filter.nonnegative else theta).view(*theta.shape[:2], -1)
        if self.filter.gains is None:
            return theta
        gains = torch.stack([self.filter.gains(eta) for eta in weights[f"{self.name}.eta"]])[:, :, None]
        return gains if theta is None else theta * gains

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        z = h.values().unflatten(2, (self.filter.matrices, -1))
        return h.like(next(flow.passes)(h.ops, z, self.scalars(flow.weights)))


@dataclass(frozen=True)
class Scale(Layer):
    factor: float

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        return h.times(self.factor)


@dataclass(frozen=True)
class Keep(Layer):
    """Keeps `share` · H under a name, for a skip."""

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
        return h.plus((self.via(kept, flow) if self.via else kept).values())


@dataclass(frozen=True)
class LayerNorm(Layer):
    """γ ⊙ (H - μ) / σ + β, with each node's μ and σ over its channels."""

    name: str
    width: int

    def parameters(self) -> dict[str, Parameter]:
        return {
            f"{self.name}.scale": Parameter((self.width,), centre=1.0),
            f"{self.name}.shift": Parameter((self.width,)),
        }

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        standard = h.like(torch.nn.functional.layer_norm(h.values(), (self.width,), eps=NORM_EPSILON))
        return standard.times(flow.weights[f"{self.name}.scale"]).shifted(flow.weights[f"{self.name}.shift"])


class BatchNorm(LayerNorm):
    """The same with each channel's μ and σ over all nodes. Evaluation takes a seed's running means of them."""

    reads_all_nodes = True

    def parameters(self) -> dict[str, Parameter]:
        starts = {f"{self.name}.mean": 0.0, f"{self.name}.variance": 1.0}
        return super().parameters() | {key: Parameter((self.width,), "statistic", 0, at) for key, at in starts.items()}

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        scale, shift, mean, variance = (flow.weights[key] for key in self.parameters())
        if flow.draw:
            running_mean, running_variance = mean, variance
            values, mean, variance = h.ops.moments(h.values())
            h = h.like(values)
            with torch.no_grad():
                running_mean.lerp_(mean, NORM_MOMENTUM)
                running_variance.lerp_(variance * (h.rows / max(1, h.rows - 1)), NORM_MOMENTUM)
        factor = scale / (variance + NORM_EPSILON).sqrt()
        return h.times(factor).shifted(shift - mean * factor)


@dataclass(frozen=True)
class GatedHops(Layer):
    """Σ_{k=0..K} σ(Z_k w + b) Z_k, where Z_k is H filtered k times. Each node has a gate for each hop."""

    passes: int = field()
    w: Parameter
    b: Parameter

    def parameters(self) -> dict[str, Parameter]:
        return {"gate.weight": self.w, "gate.bias": self.b}

    def __call__(self, h: Signal, flow: Flow) -> Signal:
        hops = [h.computed()]
        for _ in range(self.passes):
            hops.append(h.like(next(flow.passes)(h.ops, hops[-1].values().unsqueeze(2), None)))
        z = torch.cat([hop.first(flow.targets).values() for hop in hops], 1)
        gates = (h.like(z) @ flow.weights["gate.weight"]).shifted(flow.weights["gate.bias"]).values().sigmoid()
        return h.like((gates * z).unflatten(1, (len(hops), -1)).sum(1))
