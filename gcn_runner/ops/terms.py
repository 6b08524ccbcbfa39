"""Each term of a polynomial filter on its own, which is the transpose of their Chebyshev sum."""

from typing import Any

from torch import Tensor
from torch.autograd import Function

from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import Primitives


def chebyshev_terms(ops: Ops, operator: Sparse, x: Tensor, coefs: Tensor) -> Tensor:
    """Z_m = Σ_k coefs[k, m] T_k(operator) X for every m, in K sparse products.

    `x` is `[seeds, nodes, channels]`, the constant `coefs` are `[K + 1, terms]`, and Z is
    `[seeds, nodes, terms, channels]`. The operator is symmetric.
    """
    return _ChebyshevTerms.apply(ops.primitives, operator, x, coefs[None, :, :, None])


class _ChebyshevTerms(Function):
    @staticmethod
    def forward(ctx: Any, primitives: Primitives, operator: Sparse, x: Tensor, coefs: Tensor) -> Tensor:
        ctx.primitives = primitives
        ctx.operator = operator
        ctx.coefs = coefs
        ctx.sizes = [x.shape[1]] * coefs.shape[1]  # every step reads every node
        terms, _ = primitives.clenshaw_t(operator, ctx.sizes, x, coefs, None)
        return terms

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return None, None, ctx.primitives.clenshaw(ctx.operator, ctx.sizes, gradient, ctx.coefs), None
