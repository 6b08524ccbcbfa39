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
        return Signal(self.ops, self.nodes, x, x.shape[1])

    @property
    def _gated(self) -> bool:
        return self.rectified or self.dropout is not None

    @property
    def _pending(self) -> bool:
        return self._gated or any(part is not None for part in (self.a, self.y, self.c))

    def values(self) -> Tensor:
        assert isinstance(self.x, Tensor)
        if not self._pending and self.rows == self.x.shape[1]:
            return self.x
        terms = Affine(self.rows, self.x, self.a, self.y, self.b, self.c)
        return self.ops.combine(terms, Gate(self.rectified, self.dropout, self.nodes))

    def computed(self) -> "Signal":
        return self if isinstance(self.x, Sparse) else self.like(self.values())

    def first(self, rows: int) -> "Signal":
        return replace(self, rows=rows)

    def __matmul__(self, matrix: Tensor) -> "Signal":
        if isinstance(self.x, Sparse):
            return self.like(self.ops.project(self.x, matrix, self.dropout))
        return self.like(self.ops.matmul(self.values(), matrix))

    def times(self, factor: Tensor | float) -> "Signal":
        """ReLU and dropout let a positive number through. In evaluation, a tensor can multiply the terms of a sum."""
        if isinstance(factor, float) and factor > 0 and self.a is None and self.y is None and self.c is None:
            return replace(self, a=factor)
        if self._gated or self.a is not None or self.b is not None or (self._pending and torch.is_grad_enabled()):
            return replace(self.computed(), a=factor)
        return replace(
            self, a=factor, b=None if self.y is None else factor, c=None if self.c is None else self.c * factor
        )

    def plus(self, other: Tensor) -> "Signal":
        """`other` may have more rows."""
        return replace(self.computed() if self._gated or self.y is not None else self, y=other)

    def shifted(self, shift: Tensor) -> "Signal":
        if self._gated:
            return replace(self.computed(), c=shift)
        return replace(self, c=shift if self.c is None else self.c + shift)

    def relu(self) -> "Signal":
        return replace(self, rectified=True)  # dropout keeps signs, so their order does not matter

    def dropped(self, dropout: Dropout) -> "Signal":
        if self.dropout is None or self.dropout.rate:
            return replace(self.computed() if self.dropout else self, dropout=dropout)
        return replace(self, dropout=replace(dropout, node_rate=self.dropout.node_rate))
