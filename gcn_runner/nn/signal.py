"""Activations on their way through the layers."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.dropout import Dropout
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import Affine, Factor, Gate


@dataclass(frozen=True, eq=False)
class Signal:
    """dropout(ReLU(a ⊙ x + b ⊙ y + c)) as `[seeds, rows, channels]`, where row i is node `nodes[i]`.

    x and y may have more rows than `rows`. The factors a and b are numbers or `[seeds, channels]`, and so is the
    shape of c. A part that is None is left out.

    Steps that act on each value alone are only noted. They run in one pass when the values are needed, or when
    the next step does not fit that formula. Sparse features can be dropped and multiplied, and nothing else.
    """

    ops: Ops
    nodes: np.ndarray
    x: Sparse | Tensor
    rows: int
    a: Factor = None
    y: Tensor | None = None
    b: Factor = None
    c: Tensor | None = None
    rectified: bool = False
    dropout: Dropout | None = None

    def like(self, x: Tensor) -> "Signal":
        """A signal with these values, on as many of the same nodes as they have rows."""
        return Signal(self.ops, self.nodes, x, rows=x.shape[1])

    @property
    def _gated(self) -> bool:
        return self.rectified or self.dropout is not None

    @property
    def _affine(self) -> bool:
        return self.a is not None or self.y is not None or self.c is not None

    def values(self) -> Tensor:
        assert isinstance(self.x, Tensor)
        if not self._gated and not self._affine and self.rows == self.x.shape[1]:
            return self.x
        terms = Affine(self.rows, self.x, self.a, self.y, self.b, self.c)
        return self.ops.combine(terms, Gate(self.rectified, self.dropout, self.nodes))

    def computed(self) -> "Signal":
        """The same signal, with the noted steps carried out."""
        if isinstance(self.x, Sparse):
            return self
        return self.like(self.values())

    def first(self, rows: int) -> "Signal":
        return replace(self, rows=rows)

    def __matmul__(self, matrix: Tensor) -> "Signal":
        """H W, for W of `[seeds, channels, outputs]`."""
        if isinstance(self.x, Sparse):
            return self.like(self.ops.project(self.x, matrix, self.dropout))
        return self.like(self.ops.matmul(self.values(), matrix))

    def times(self, factor: Tensor | float) -> "Signal":
        """factor ⊙ H."""
        is_positive_number = isinstance(factor, float) and factor > 0
        if is_positive_number and not self._affine:  # ReLU and dropout let such a number through
            return replace(self, a=factor)
        if not self._takes_factor_termwise():
            return replace(self.computed(), a=factor)
        b = None if self.y is None else factor
        c = None if self.c is None else self.c * factor
        return replace(self, a=factor, b=b, c=c)

    def _takes_factor_termwise(self) -> bool:
        """Whether f ⊙ (x + y + c) may be noted as f ⊙ x + f ⊙ y + f ⊙ c."""
        if self._gated or self.a is not None or self.b is not None:
            return False
        return not (self._affine and torch.is_grad_enabled())  # no gradient reaches b

    def plus(self, other: Tensor, factor: float | None = None) -> "Signal":
        """H + factor · other, where `other` may have more rows."""
        if self._gated or self.y is not None:
            return replace(self.computed(), y=other, b=factor)
        return replace(self, y=other, b=factor)

    def shifted(self, shift: Tensor) -> "Signal":
        """H + shift, for a shift of `[seeds, channels]`."""
        if self._gated:
            return replace(self.computed(), c=shift)
        if self.c is None:
            return replace(self, c=shift)
        return replace(self, c=self.c + shift)

    def relu(self) -> "Signal":
        return replace(self, rectified=True)  # dropout keeps signs, so their order does not matter

    def dropped(self, dropout: Dropout) -> "Signal":
        if self.dropout is None:
            return replace(self, dropout=dropout)
        if self.dropout.rate:
            return replace(self.computed(), dropout=dropout)
        # Only whole nodes were dropped so far, and one pass can drop single values too.
        return replace(self, dropout=replace(dropout, node_rate=self.dropout.node_rate))
