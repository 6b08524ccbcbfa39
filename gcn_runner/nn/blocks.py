"""The short runs of layers that the built-in models share."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gcn_runner.nn.layers import (
    BatchNorm,
    Bias,
    Dropout,
    Keep,
    Layer,
    LayerNorm,
    Parameter,
    Project,
    Propagate,
    ReLU,
    Role,
    Scale,
    Skip,
)
from gcn_runner.settings.model import Design
from gcn_runner.spectral.filter import Filter

Layers = list[Layer]


@dataclass(frozen=True, eq=False)
class Blocks:
    """Makes the blocks of one design on one graph. A block's number i names its weights and its dropout."""

    design: Design
    filter: Filter
    theta: np.ndarray | None
    features: int
    classes: int
    sparse: bool

    def matrix(self, inputs: int, outputs: int, role: Role = "other", terms: int = 1) -> Parameter:
        shape = inputs, terms * outputs
        if self.design.init == "glorot":
            return Parameter(shape, role, math.sqrt(6 / (inputs + outputs)))
        return self._start(shape, role, inputs, outputs)

    def offsets(self, inputs: int, outputs: int) -> Parameter:
        return (
            Parameter((outputs,)) if self.design.init == "glorot" else self._start((outputs,), "other", inputs, outputs)
        )

    def _start(self, shape: tuple[int, ...], role: Role, inputs: int, outputs: int) -> Parameter:
        if self.design.init == "grand":
            return Parameter(shape, role, math.sqrt(3 / outputs), -1 / math.sqrt(outputs))  # its mean and deviation
        return Parameter(shape, role, 1 / math.sqrt(inputs))

    def dropout(self, i: int, last: bool = False) -> Layer:
        design = self.design
        if i == 0 and design.input_dropout is not None:
            return Dropout(design.input_dropout, i)
        return Dropout(design.dropout if design.dropout_at == "all" or i == 0 or last else 0, i)

    def project(self, i: int, inputs: int, outputs: int, terms: int = 1, name: str = "weight") -> Layer:
        return Project(f"{i}.{name}", self.matrix(inputs, outputs, "other" if i else "input", terms))

    def bias(self, i: int, inputs: int, outputs: int, terms: int = 1) -> Layers:
        return [Bias(f"{i}.bias", self.offsets(inputs, outputs), terms)] * self.design.bias

    def linear(self, i: int, inputs: int, outputs: int) -> Layers:
        """H W + b."""
        return [self.project(i, inputs, outputs), *self.bias(i, inputs, outputs)]

    def propagate(self, i: int, width: int) -> Layer:
        return Propagate(str(i), self.filter, self.theta, width)

    def convolution(self, i: int, inputs: int, outputs: int) -> Layers:
        """Σ_m b_m(L) H W_m + b, and H W' under a linear skip. Where an MLP's output is filtered, so is its bias."""
        design, terms = self.design, self.filter.matrices
        own = replace(self, design=design.model_copy(update={"init": "glorot"})) if design.init == "pyg" else self
        project, propagate = own.project(i, inputs, outputs, terms), self.propagate(i, outputs)
        noise = Dropout(design.filter_dropout, design.layers + i)
        commutes = terms == 1 and not (self.filter.has_scalars or noise.rate or (self.sparse and i == 0))
        if design.bias and design.propagate == "last" and design.filter_bias == "before":
            layers = [project, *own.bias(i, inputs, outputs, terms), noise, propagate]
        elif commutes and inputs <= outputs:  # the narrower side is the cheaper one to filter
            layers = [propagate, project, *own.bias(i, inputs, outputs)]
        else:
            layers = [project, noise, propagate, *own.bias(i, inputs, outputs)]
        if design.skip == "linear":
            return [Keep("input"), *layers, Skip("input", via=self.project(i, inputs, outputs, name="skip"))]
        return layers

    def norm(self, name: str, width: int) -> Layers:
        kind = {"batch": BatchNorm, "layer": LayerNorm}.get(self.design.norm)
        return [kind(name, width)] if kind else []

    def activation(self, i: int) -> Layers:
        """What follows a hidden layer: the initial skip, the normalization, ReLU and the residual link."""
        design, initial = self.design, self.design.skip == "initial"
        layers: Layers = [Scale(1 - design.skip_weight), Skip("initial")] * (initial and i > 0)
        layers += [*self.norm(str(i), design.hidden), ReLU()]
        layers += [Skip("residual")] * (design.residual and i > 0) + [Keep("residual")] * design.residual
        return layers + [Keep("initial", design.skip_weight)] * (initial and i == 0)
