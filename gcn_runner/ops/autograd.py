"""The primitives as differentiable operations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from gcn_runner.ops.dropout import Dropout
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import OPEN, Affine, Factor, Gate, Primitives


@dataclass(frozen=True)
class Ops:
    """What layers compute with. One thread uses one of these. `Primitives` gives the shapes."""

    primitives: Primitives

    def project(self, x: Sparse, w: Tensor, dropout: Dropout | None = None) -> Tensor:
        """dropout(X) W, where dropout acts on the stored entries of X."""
        return _Project.apply(self.primitives, x, w, dropout)

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        return _Matmul.apply(self.primitives, a, b)

    def transform(self, matrix: Tensor, transposed: Tensor, x: Tensor) -> Tensor:
        """A constant matrix times x, by BLAS. With its transpose at hand, both passes read memory in order."""
        return _Transform.apply(matrix, transposed, x)

    def combine(self, terms: Affine, gate: Gate = OPEN) -> Tensor:
        """dropout(ReLU(a ⊙ x + b ⊙ y + c)) in one pass, where each part is optional."""
        return _Combine.apply(self.primitives, gate, *terms)

    def moments(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """x, and each channel's mean and variance. Go on with that x, and its gradients will join in one pass."""
        return _Moments.apply(self.primitives, x)

    def chebyshev_sum(self, operator: Sparse, sizes: Sequence[int], z: Tensor, coefs: Tensor) -> Tensor:
        """Σ_k T_k(operator) Σ_m coefs[k, m] Z_m, in K sparse products."""
        return _ChebyshevSum.apply(self.primitives, operator, sizes, z, coefs)

    def cross_entropy(self, logits: Tensor, labels: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        """Each seed's loss, in which node i has the weight `shares[i]`, and its count of right answers."""
        return _CrossEntropy.apply(self.primitives, logits, labels, shares)

    def disagreement(self, views: Sequence[Tensor], temperature: float) -> Tensor:
        """Each seed's mean squared distance from the views' probabilities to their sharpened mean."""
        return _Disagreement.apply(self.primitives, torch.stack([*views], 1), temperature)

    def gradients(self, losses: Tensor, weights: Sequence[Tensor]) -> tuple[Tensor | None, ...]:
        """Of each seed's loss. Seeds share nothing, so these are the gradients of the losses' sum."""
        return torch.autograd.grad(_Total.apply(losses), weights, allow_unused=True)


class _Total(Function):
    """A sum whose value is never read, so that a replay has nothing to compute for it."""

    @staticmethod
    def forward(ctx: Any, losses: Tensor) -> Tensor:
        ctx.ones = torch.ones_like(losses)
        return losses.new_zeros(())

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Tensor:
        return ctx.ones


def _scaled(run: Primitives, x: Tensor, factor: Factor, rows: int) -> Tensor:
    return x if factor is None and rows == x.shape[1] else run.combine(Affine(rows, x, factor))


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
        db = ctx.run.matmul(a.mT, g)
        return None, ctx.run.matmul(g, b.mT) if ctx.needs_input_grad[1] else None, db


class _Transform(Function):
    @staticmethod
    def forward(ctx: Any, matrix: Tensor, transposed: Tensor, x: Tensor) -> Tensor:
        ctx.transposed = transposed
        return matrix @ x

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Any:
        return None, None, ctx.transposed @ g


class _Combine(Function):
    @staticmethod
    def forward(ctx: Any, run: Primitives, gate: Gate, *parts: Any) -> Tensor:
        terms = Affine(*parts)
        result = run.combine(terms, gate)
        ctx.run, ctx.gate, ctx.factors = run, gate, (terms.a, terms.b)
        ctx.rows = terms.x.shape[1], 0 if terms.y is None else terms.y.shape[1]
        ctx.save_for_backward(result if gate.relu else None, terms.x if ctx.needs_input_grad[4] else None)
        return result

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Any:
        run, (result, x), (a, b) = ctx.run, ctx.saved_tensors, ctx.factors
        for_x, for_a, for_y, for_b, for_c = ctx.needs_input_grad[3:]
        assert not for_b, "b is a constant"
        if ctx.gate.relu or ctx.gate.dropout:
            if not (for_a or for_y or for_c) and ctx.rows[0] == g.shape[1]:  # then one pass does it all
                return None, None, None, run.combine(Affine(g.shape[1], g, a), ctx.gate, result), *[None] * 4
            g = run.combine(Affine(g.shape[1], g), ctx.gate, result)
        dx = _scaled(run, g, a, ctx.rows[0]) if for_x else None
        dy = _scaled(run, g, b, ctx.rows[1]) if for_y else None
        da, dc = run.column_sums(g, x) if for_a else None, run.column_sums(g) if for_c else None
        return None, None, None, dx, da, dy, None, dc


class _Moments(Function):
    @staticmethod
    def forward(ctx: Any, run: Primitives, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        mean = run.column_sums(x) / x.shape[1]
        ctx.run = run
        ctx.save_for_backward(x, mean)
        return x.view_as(x), mean, run.column_sums(x, x, mean) / x.shape[1]

    @staticmethod
    def backward(ctx: Any, g: Tensor, for_mean: Tensor, for_variance: Tensor) -> Any:
        x, mean = ctx.saved_tensors
        rows = x.shape[1]
        slope = for_variance * (2 / rows)
        return None, ctx.run.combine(Affine(rows, x, slope, g, c=for_mean / rows - slope * mean))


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
    def forward(ctx: Any, run: Primitives, logits: Tensor, labels: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        ctx.run = run
        loss, correct, ctx.slope = run.cross_entropy(logits, labels, shares)
        ctx.mark_non_differentiable(correct)
        ctx.set_materialize_grads(False)
        return loss, correct

    @staticmethod
    def backward(ctx: Any, g: Tensor | None, _: None) -> Any:
        return None, None if g is None else _scaled(ctx.run, ctx.slope, g[:, None], ctx.slope.shape[1]), None, None


class _Disagreement(Function):
    @staticmethod
    def forward(ctx: Any, run: Primitives, logits: Tensor, temperature: float) -> Tensor:
        loss, ctx.slope = run.disagreement(logits, temperature)
        return loss

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Any:
        return None, ctx.slope * g[:, None, None, None], None
