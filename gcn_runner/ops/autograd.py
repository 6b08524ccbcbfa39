"""The primitives as differentiable operations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function

from gcn_runner.ops.dropout import Dropout
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import Primitives


@dataclass(frozen=True)
class Ops:
    """What layers compute with. One thread uses one of these."""

    primitives: Primitives

    def project(self, x: Sparse, w: Tensor, dropout: Dropout | None) -> Tensor:
        """dropout(X) W, where dropout acts on the stored entries of X."""
        return _call(_Project, self.primitives, x, w, dropout)

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        return _call(_Matmul, self.primitives, a, b)

    def transform(self, matrix: Tensor, transposed: Tensor, x: Tensor) -> Tensor:
        """A constant matrix times x, by BLAS. With its transpose at hand, both passes read memory in order."""
        return _call(_Transform, matrix, transposed, x)

    def activate(self, x: Tensor, relu: bool, nodes: np.ndarray, dropout: Dropout | None) -> Tensor:
        """dropout(ReLU(x)), either of them optional. Row i of x belongs to node `nodes[i]`."""
        return _call(_Activate, self.primitives, x, relu, nodes, dropout) if relu or dropout else x

    def chebyshev_sum(self, operator: Sparse, sizes: Sequence[int], z: Tensor, coefs: Tensor) -> Tensor:
        """Σ_k T_k(operator) Σ_m coefs[k, m] Z_m, in K sparse products. See `Primitives.clenshaw`."""
        return _call(_ChebyshevSum, self.primitives, operator, sizes, z, coefs)

    def cross_entropy(self, logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Each seed's mean loss, and its count of right answers."""
        return _call(_CrossEntropy, self.primitives, logits, labels)


class _Forgetful:
    """Stands in for autograd's context in a pass that needs no gradient."""

    def save_for_backward(self, *tensors: Tensor | None) -> None: ...

    def mark_non_differentiable(self, *tensors: Tensor) -> None: ...


def _call(function: type[Function], *args: Any) -> Any:
    # `apply` costs as much as a small kernel, and validation is half of all calls.
    return function.apply(*args) if torch.is_grad_enabled() else function.forward(_Forgetful(), *args)


class _Project(Function):
    @staticmethod
    def forward(ctx: Any, run: Primitives, x: Sparse, w: Tensor, dropout: Dropout | None) -> Tensor:
        ctx.run = run
        product, ctx.thinned = run.sparse_product(x, w, dropout)
        return product

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Any:
        return None, None, ctx.run.sparse_product_t(ctx.thinned, g), None


class _Matmul(Function):
    @staticmethod
    def forward(ctx: Any, run: Primitives, a: Tensor, b: Tensor) -> Tensor:
        ctx.run = run
        ctx.save_for_backward(a, b)
        return run.matmul(a, b)

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Any:
        a, b = ctx.saved_tensors
        return None, ctx.run.matmul(g, b.mT) if ctx.needs_input_grad[1] else None, ctx.run.matmul(a.mT, g)


class _Transform(Function):
    @staticmethod
    def forward(ctx: Any, matrix: Tensor, transposed: Tensor, x: Tensor) -> Tensor:
        ctx.transposed = transposed
        return matrix @ x

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Any:
        return None, None, ctx.transposed @ g


class _Activate(Function):
    @staticmethod
    def forward(ctx: Any, run: Primitives, x: Tensor, relu: bool, nodes: np.ndarray, dropout: Dropout | None) -> Tensor:
        ctx.run, ctx.mask = run, (nodes, dropout)
        result = run.gate(x, x if relu else None, nodes, dropout)
        ctx.save_for_backward(result if relu else None)
        return result

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Any:
        return None, ctx.run.gate(g, *ctx.saved_tensors, *ctx.mask), None, None, None


class _ChebyshevSum(Function):
    @staticmethod
    def forward(ctx: Any, run: Primitives, operator: Sparse, sizes: Sequence[int], z: Tensor, coefs: Tensor) -> Tensor:
        ctx.run, ctx.blocks = run, (operator, sizes)
        ctx.save_for_backward(coefs, z if coefs.requires_grad else None)
        return run.clenshaw(operator, sizes, z, coefs)

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Any:
        return None, None, None, *ctx.run.clenshaw_t(*ctx.blocks, g, *ctx.saved_tensors)


class _CrossEntropy(Function):
    @staticmethod
    def forward(ctx: Any, run: Primitives, logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        loss, correct, ctx.slope = run.cross_entropy(logits, labels)
        ctx.mark_non_differentiable(correct)
        return loss, correct

    @staticmethod
    def backward(ctx: Any, g: Tensor, _: Tensor) -> Any:
        return None, ctx.slope * g[:, None, None], None
