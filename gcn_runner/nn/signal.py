"""Activations on their way through the layers."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gcn_runner.ops.autograd import Ops, Product
from gcn_runner.ops.dropout import Dropout
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import Affine, Factor, Finish, Gate


@dataclass(frozen=True, eq=False)
class Signal:
    """dropout(ReLU(a ⊙ x + b ⊙ y + c)) as `[seeds, rows, channels]`, where row i is node `nodes[i]`.

    x and y may have more rows than `rows`. The factors a and b are numbers or `[seeds, channels]`, and so is the
    shape of c. A part that is None is left out.

    Steps that act on each value alone are only noted. They run in one pass when the values are needed, or when
    the next step does not fit that formula. x may be a product that is only noted too, and then that one pass computes
    it as well. Sparse features can be dropped and multiplied, and nothing else.
    """

    ops: Ops
    nodes: np.ndarray
    x: Sparse | Product | Tensor
    rows: int
    a: Factor = None
    y: Tensor | None = None
    b: Factor = None
    c: Tensor | None = None
    rectified: bool = False
    dropout: Dropout | None = None

    def like(self, x: Product | Tensor) -> "Signal":
        """A signal with these values, on as many of the same nodes as they have rows."""
        rows = x.rows if isinstance(x, Product) else x.shape[1]
        return Signal(self.ops, self.nodes, x, rows)

    @property
    def _gated(self) -> bool:
        return self.rectified or self.dropout is not None

    @property
    def _affine(self) -> bool:
        return self.a is not None or self.y is not None or self.c is not None

    def values(self) -> Tensor:
        gate = Gate(self.rectified, self.dropout, self.nodes)
        if isinstance(self.x, Product):
            return self.ops.multiply(self.x, Finish(self.a, self.y, self.b, self.c, gate))
        assert isinstance(self.x, Tensor)
        if not self._gated and not self._affine and self.rows == self.x.shape[1]:
            return self.x
        return self.ops.combine(Affine(self.rows, self.x, self.a, self.y, self.b, self.c), gate)

    def computed(self) -> "Signal":
        """The same signal, with the noted steps carried out."""
        if isinstance(self.x, Sparse):
            return self
        return self.like(self.values())

    def first(self, rows: int) -> "Signal":
        if isinstance(self.x, Product) and rows != self.rows:
            return replace(self, x=self.ops.multiply(self.x), rows=rows)
        return replace(self, rows=rows)

    def __matmul__(self, matrix: Tensor) -> "Signal":
        """H W, for W of `[seeds, channels, outputs]`."""
        if isinstance(self.x, Sparse):
            return self.like(Product(self.x, matrix, self.dropout))
        return self.like(Product(self.values(), matrix))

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
        if not torch.is_grad_enabled():
            return True
        return not self._affine and isinstance(self.x, Tensor)  # no gradient reaches b, or the a of a product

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
