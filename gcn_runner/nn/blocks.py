"""The short runs of layers that the built-in networks share."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from gcn_runner.nn.convnets import Activate, Convolve, Dense, Pool
from gcn_runner.nn.layers import (
    BatchNorm,
    Bias,
    Dropout,
    Keep,
    Layer,
    LayerNorm,
    Layers,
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

if TYPE_CHECKING:
    from gcn_runner.propagation.pyramid import Pyramid

DEFFERRARD_DEVIATION = 0.1
DEFFERRARD_BIAS = 0.1


@dataclass(frozen=True, eq=False)
class Blocks:
    """Makes the blocks of one design on one graph. A block's `number` names its weights and its dropout.

    Attributes:
        theta: Where the filter's learned scalars start, if it has any.
        features: How many channels the network takes.
        outputs: How many it gives.
        sparse: Whether the features are a sparse matrix.
        pyramid: For signals, their graph and its coarser copies.
    """

    design: Design
    filter: Filter
    theta: np.ndarray | None
    features: int
    outputs: int
    sparse: bool
    pyramid: Pyramid | None = None

    def inputs(self, number: int) -> int:
        """How many channels a layer takes."""
        return self.features if number == 0 else self.design.hidden

    def matrix(self, inputs: int, outputs: int, role: Role = "other", terms: int = 1) -> Parameter:
        """`[inputs, terms · outputs]`. Under `glorot` it starts uniform within ±√(6 / (inputs + outputs))."""
        shape = (inputs, terms * outputs)
        if self.design.init == "glorot":
            return Parameter(shape, role, bound=math.sqrt(6 / (inputs + outputs)))
        if self.design.init == "defferrard":
            return Parameter(shape, role, bound=2 * DEFFERRARD_DEVIATION, deviation=DEFFERRARD_DEVIATION)
        return self._uniform(shape, role, inputs, outputs)

    def offsets(self, inputs: int, outputs: int) -> Parameter:
        """`[outputs]`: the bias that goes with a matrix. Under `glorot` it starts at 0."""
        if self.design.init == "glorot":
            return Parameter((outputs,))
        if self.design.init == "defferrard":
            return Parameter((outputs,), centre=DEFFERRARD_BIAS)
        return self._uniform((outputs,), "other", inputs, outputs)

    def _uniform(self, shape: tuple[int, ...], role: Role, inputs: int, outputs: int) -> Parameter:
        """Within ±1/√inputs as in torch, or under `grand` with mean -s and deviation s = 1/√outputs."""
        if self.design.init == "grand":
            return Parameter(shape, role, bound=math.sqrt(3 / outputs), centre=-1 / math.sqrt(outputs))
        return Parameter(shape, role, bound=1 / math.sqrt(inputs))

    def dropout(self, number: int, last: bool = False) -> Layer:
        """On a layer's input."""
        design = self.design
        if number == 0 and design.input_dropout is not None:
            return Dropout(design.input_dropout, site=number)
        if number == 0 or last or design.dropout_at == "all":
            return Dropout(design.dropout, site=number)
        return Dropout(0, site=number)

    def project(self, number: int, inputs: int, outputs: int, terms: int = 1, name: str = "weight") -> Layer:
        """H W."""
        role: Role = "input" if number == 0 else "other"
        return Project(f"{number}.{name}", self.matrix(inputs, outputs, role, terms))

    def bias(self, number: int, inputs: int, outputs: int, terms: int = 1) -> Layers:
        """H + b, if the design has biases."""
        if not self.design.bias:
            return []
        return [Bias(f"{number}.bias", self.offsets(inputs, outputs), terms)]

    def linear(self, number: int, inputs: int, outputs: int) -> Layers:
        """H W + b."""
        return [self.project(number, inputs, outputs), *self.bias(number, inputs, outputs)]

    def propagate(self, number: int, width: int) -> Layer:
        """g(L) H, for H of `width` channels."""
        return Propagate(str(number), self.filter, self.theta, width)

    def convolution(self, number: int, inputs: int, outputs: int) -> Layers:
        """Σ_m b_m(L) H W_m + b, and under a linear skip also + H W'."""
        blocks = self
        if self.design.init == "pyg":  # PyG starts its convolutions as Glorot did, and its linear maps as torch does
            blocks = replace(self, design=self.design.model_copy(update={"init": "glorot"}))
        layers = blocks._filtered(number, inputs, outputs)
        if self.design.skip != "linear":
            return layers
        skip = Skip("input", via=self.project(number, inputs, outputs, name="skip"))
        return [Keep("input"), *layers, skip]

    def _filtered(self, number: int, inputs: int, outputs: int) -> Layers:
        """Σ_m b_m(L) H W_m + b. Where an MLP's output is filtered, so is its bias: Σ_m b_m(L) (H W_m + b)."""
        design = self.design
        terms = self.filter.matrices
        project = self.project(number, inputs, outputs, terms)
        dropout = Dropout(design.filter_dropout, site=design.layers + number)
        propagate = self.propagate(number, outputs)
        if design.bias and design.propagate == "last" and design.filter_bias == "before":
            return [project, *self.bias(number, inputs, outputs, terms), dropout, propagate]
        bias = self.bias(number, inputs, outputs)
        if inputs <= outputs and self._may_filter_first(number):  # the narrower side is the cheaper one to filter
            return [propagate, project, *bias]
        return [project, dropout, propagate, *bias]

    def _may_filter_first(self, number: int) -> bool:
        """Whether (g(L) H) W can stand for g(L) (H W)."""
        if self.sparse and number == 0:
            return False
        return self.filter.matrices == 1 and not self.filter.has_scalars and not self.design.filter_dropout

    def pooled_convolution(self, number: int, level: int, coarser: int, inputs: int, outputs: int) -> Layers:
        """pool(ReLU(Σ_m b_m(L) X W_m + b)), for signals on one `level` of the pyramid, and up to a `coarser` one.

        Neither b nor ReLU changes which value is largest, so pooling goes first and leaves them less to do.
        """
        assert self.pyramid is not None
        convolution = self.pyramid.convolution(level, inputs, outputs)
        terms = self.filter.terms if self.filter.basis else len(convolution.frequencies)
        if self.filter.has_scalars:
            terms = 1
        # At any λ, all terms of a polynomial add to the result, but of a spline or a free response hardly two.
        summands = inputs if self.filter.degree is None else terms * inputs
        weight = replace(self.matrix(summands, outputs, "hidden"), shape=(terms, inputs, outputs))
        theta = self.filter.start(convolution.frequencies)
        layers: Layers = [
            Convolve(str(number), self.filter, theta, outputs, weight, convolution, self.pyramid.stored_table)
        ]
        if coarser > level:
            layers.append(Pool(self.pyramid.pooling(level, coarser), outputs))
        bias = replace(self.offsets(summands, outputs), role="hidden") if self.design.bias else None
        return [*layers, Activate(f"{number}.bias", outputs, bias)]

    def dense(self, number: int, inputs: int, outputs: int) -> Layers:
        """H W + b, after convolutions of signals."""
        return [Dense(f"{number}.weight", self.matrix(inputs, outputs, "input")), *self.bias(number, inputs, outputs)]

    def norm(self, name: str, width: int) -> Layers:
        if self.design.norm == "batch":
            return [BatchNorm(name, width)]
        if self.design.norm == "layer":
            return [LayerNorm(name, width)]
        return []

    def activation(self, number: int) -> Layers:
        """What follows a hidden layer Z: ReLU(norm((1 - α) Z + α H_0)) + H, of which the design picks the parts.

        H_0 is the first hidden layer, and H the one before this.
        """
        design = self.design
        is_first = number == 0
        layers: Layers = []
        if design.skip == "initial" and not is_first:
            layers += [Scale(1 - design.skip_weight), Skip("initial")]
        layers += [*self.norm(str(number), design.hidden), ReLU()]
        if design.residual and not is_first:
            layers.append(Skip("residual"))
        if design.residual:
            layers.append(Keep("residual"))
        if design.skip == "initial" and is_first:
            layers.append(Keep("initial", design.skip_weight))
        return layers
