"""The primitives as differentiable operations. In each `backward`, g is the gradient for the result."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function

from gcn_runner.ops.dropout import WORD_BITS, WORD_COUNT, Draw, Dropout
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import AS_IT_IS, OPEN, Affine, Factor, Finish, Gate, Primitives

Gradients = tuple[Tensor | None, ...]


class Product(NamedTuple):
    """dropout(left) @ right, not yet computed. Only a sparse left factor has a dropout, of its stored entries."""

    left: Sparse | Tensor
    right: Tensor
    dropout: Dropout | None = None

    @property
    def rows(self) -> int:
        if isinstance(self.left, Sparse):
            return len(self.left.nodes)
        return self.left.shape[1]


@dataclass(frozen=True)
class Ops:
    """What layers compute with. One thread uses one of these. `Primitives` gives the shapes."""

    primitives: Primitives

    def multiply(self, product: Product, finish: Finish = AS_IT_IS) -> Tensor:
        """The product P or, in the same pass, dropout(ReLU(a ⊙ P + b ⊙ y + c)). The factors a and b are constants."""
        return _Multiply.apply(self.primitives, *product, *finish)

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

    def disagreement(self, samples: Sequence[Tensor], temperature: float) -> Tensor:
        """Each seed's mean squared distance from the probabilities of some random passes to their sharpened mean."""
        return _Disagreement.apply(self.primitives, torch.stack(list(samples), 1), temperature)

    def random_integers(self, draw: Draw, site: int, positions: np.ndarray, stop: int) -> Tensor:
        """`[S, n]`, uniform on `range(stop)`, for a stop of at most 2³¹: ⌊word · stop / 2³²⌋.

        Each is a function of its seed, the epoch, the site, and its item of the n int64 `positions`.
        """
        words = self.primitives.random_words(draw, site, positions)
        return (words * stop) >> WORD_BITS

    def random_normals(self, draw: Draw, site: int, positions: np.ndarray, dtype: torch.dtype) -> Tensor:
        """`[S, n]`, standard normal, and keyed as `random_integers` are: Φ⁻¹((word + ½) / 2³²)."""
        words = self.primitives.random_words(draw, site, positions)
        uniform = (words.double() + 0.5) / WORD_COUNT
        return torch.special.ndtri(uniform).to(dtype)

    def gradients(self, losses: Tensor, weights: Sequence[Tensor]) -> Gradients:
        """The gradients of each seed's loss. Seeds share nothing, so these are those of the losses' sum."""
        return torch.autograd.grad(_Total.apply(losses), weights, allow_unused=True)


class _Operation(Function):
    """A `Function` whose `backward` knows the inputs by their names in `forward`, and not by their positions."""

    @classmethod
    @cache
    def input_names(cls) -> list[str]:
        return [name for name in inspect.signature(cls.forward).parameters if name != "ctx"]

    @classmethod
    def wanted(cls, ctx: Any) -> set[str]:
        """The inputs that need a gradient."""
        return {name for name, is_needed in zip(cls.input_names(), ctx.needs_input_grad, strict=True) if is_needed}

    @classmethod
    def gradients(cls, **by_name: Tensor | None) -> Gradients:
        """What `backward` has to return: the given gradients in their places, and None for the other inputs."""
        return tuple(by_name.get(name) for name in cls.input_names())


class _Total(_Operation):
    """A sum whose value is never read, so that a replay has nothing to compute for it."""

    @staticmethod
    def forward(ctx: Any, losses: Tensor) -> Tensor:
        ctx.ones = torch.ones_like(losses)
        return losses.new_zeros(())

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Gradients:
        return _Total.gradients(losses=ctx.ones)


class _Multiply(_Operation):
    """With H for the gradient of the product itself: dLeft = H Rightᵀ and dRight = dropout(Left)ᵀ H."""

    @staticmethod
    def forward(
        ctx: Any,
        primitives: Primitives,
        left: Sparse | Tensor,
        right: Tensor,
        dropout: Dropout | None,
        a: Factor,
        y: Tensor | None,
        b: Factor,
        c: Tensor | None,
        gate: Gate,
    ) -> Tensor:
        finish = Finish(a, y, b, c, gate)
        dense_factors = []
        if isinstance(left, Sparse):
            result, ctx.thinned = primitives.sparse_product(left, right, dropout, finish)
        else:
            result = primitives.matmul(left, right, finish)
            dense_factors = [left, right]
        ctx.primitives = primitives
        ctx.combination = _Combination.of(finish.terms(result), gate)
        ctx.save_for_backward(result if gate.relu else None, *dense_factors)
        return result

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Gradients:
        primitives = ctx.primitives
        sign, *dense_factors = ctx.saved_tensors
        wanted = _Multiply.wanted(ctx)
        factors = wanted & {"left", "right"}
        terms = wanted - factors
        if factors:
            terms.add("x")
        by_name = ctx.combination.gradients(primitives, g, terms, sign)
        h = by_name.pop("x", None)

        if not dense_factors:
            if "right" in wanted:
                by_name["right"] = primitives.sparse_product_t(ctx.thinned, h)
            return _Multiply.gradients(**by_name)
        left, right = dense_factors
        if "right" in wanted:
            by_name["right"] = primitives.matmul(left.mT, h)
        if "left" in wanted:
            by_name["left"] = primitives.matmul(h, right.mT)
        return _Multiply.gradients(**by_name)


class _Transform(_Operation):
    """dX = matrixᵀ G."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor, transposed: Tensor, x: Tensor) -> Tensor:
        ctx.transposed = transposed
        return matrix @ x

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Gradients:
        return _Transform.gradients(x=ctx.transposed @ g)


class _Combination(NamedTuple):
    """What the gradients of gate(a ⊙ x + b ⊙ y + c) need, besides tensors that autograd has to save."""

    gate: Gate
    a: Factor
    b: Factor
    x_rows: int
    y_rows: int

    @classmethod
    def of(cls, terms: Affine, gate: Gate) -> "_Combination":
        y_rows = 0 if terms.y is None else terms.y.shape[1]
        return cls(gate, terms.a, terms.b, terms.x.shape[1], y_rows)

    def gradients(
        self, primitives: Primitives, g: Tensor, wanted: set[str], sign: Tensor | None, x: Tensor | None = None
    ) -> dict[str, Tensor]:
        """With H for G after the gate: dx = a ⊙ H and dy = b ⊙ H, and da and dc sum x ⊙ H and H over the rows."""
        assert "b" not in wanted, "b is a constant"
        rows = g.shape[1]
        if self.gate.relu or self.gate.dropout:
            if wanted == {"x"} and self.x_rows == rows:  # then one pass does it all
                return {"x": primitives.combine(Affine(rows, g, self.a), self.gate, sign)}
            g = primitives.combine(Affine(rows, g), self.gate, sign)

        by_name = {}
        if "x" in wanted:
            by_name["x"] = _scaled(primitives, g, self.a, self.x_rows)
        if "y" in wanted:
            by_name["y"] = _scaled(primitives, g, self.b, self.y_rows)
        if "a" in wanted:
            assert x is not None, "a product's factor is a constant"
            by_name["a"] = primitives.column_sums(g, x)
        if "c" in wanted:
            by_name["c"] = primitives.column_sums(g)
        return by_name


class _Combine(_Operation):
    @staticmethod
    def forward(
        ctx: Any,
        primitives: Primitives,
        gate: Gate,
        rows: int,
        x: Tensor,
        a: Factor,
        y: Tensor | None,
        b: Factor,
        c: Tensor | None,
    ) -> Tensor:
        terms = Affine(rows, x, a, y, b, c)
        result = primitives.combine(terms, gate)
        ctx.primitives = primitives
        ctx.combination = _Combination.of(terms, gate)
        # A saved tensor keeps its buffer from being reused, so only those that `backward` reads are saved.
        sign = result if gate.relu else None
        saved_x = x if "a" in _Combine.wanted(ctx) else None
        ctx.save_for_backward(sign, saved_x)
        return result

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Gradients:
        sign, x = ctx.saved_tensors
        by_name = ctx.combination.gradients(ctx.primitives, g, _Combine.wanted(ctx), sign, x)
        return _Combine.gradients(**by_name)


class _Moments(_Operation):
    """For n rows with the mean μ and the variance σ²: dx = G + dμ / n + dσ² · 2 (x - μ) / n."""

    @staticmethod
    def forward(ctx: Any, primitives: Primitives, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows = x.shape[1]
        mean = primitives.column_sums(x) / rows
        variance = primitives.column_sums(x, x, centre=mean) / rows
        ctx.primitives = primitives
        ctx.save_for_backward(x, mean)
        return x.view_as(x), mean, variance

    @staticmethod
    def backward(ctx: Any, g: Tensor, dmean: Tensor, dvariance: Tensor) -> Gradients:
        x, mean = ctx.saved_tensors
        rows = x.shape[1]
        slope = dvariance * (2 / rows)
        offset = dmean / rows - slope * mean
        return _Moments.gradients(x=ctx.primitives.combine(Affine(rows, x=x, a=slope, y=g, c=offset)))


class _ChebyshevSum(_Operation):
    @staticmethod
    def forward(
        ctx: Any, primitives: Primitives, operator: Sparse, sizes: Sequence[int], z: Tensor, coefs: Tensor
    ) -> Tensor:
        ctx.primitives = primitives
        ctx.operator = operator
        ctx.sizes = sizes
        saved_z = z if coefs.requires_grad else None
        ctx.save_for_backward(coefs, saved_z)
        return primitives.clenshaw(operator, sizes, z, coefs)

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Gradients:
        coefs, z = ctx.saved_tensors
        dz, dcoefs = ctx.primitives.clenshaw_t(ctx.operator, ctx.sizes, g, coefs, z)
        return _ChebyshevSum.gradients(z=dz, coefs=dcoefs)


class _CrossEntropy(_Operation):
    @staticmethod
    def forward(
        ctx: Any, primitives: Primitives, logits: Tensor, labels: Tensor, shares: Tensor
    ) -> tuple[Tensor, Tensor]:
        ctx.primitives = primitives
        loss, correct, ctx.gradient = primitives.cross_entropy(logits, labels, shares)
        ctx.mark_non_differentiable(correct)
        ctx.set_materialize_grads(False)
        return loss, correct

    @staticmethod
    def backward(ctx: Any, g: Tensor | None, dcorrect: None) -> Gradients:
        if g is None:
            return _CrossEntropy.gradients()
        rows = ctx.gradient.shape[1]
        return _CrossEntropy.gradients(logits=_scaled(ctx.primitives, ctx.gradient, g[:, None], rows))


class _Disagreement(_Operation):
    @staticmethod
    def forward(ctx: Any, primitives: Primitives, logits: Tensor, temperature: float) -> Tensor:
        loss, ctx.gradient = primitives.disagreement(logits, temperature)
        return loss

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Gradients:
        return _Disagreement.gradients(logits=ctx.gradient * g[:, None, None, None])


def _scaled(primitives: Primitives, x: Tensor, factor: Factor, rows: int) -> Tensor:
    """factor ⊙ x, cut or padded with zeros to `rows` rows."""
    if factor is None and rows == x.shape[1]:
        return x
    return primitives.combine(Affine(rows, x, factor))
