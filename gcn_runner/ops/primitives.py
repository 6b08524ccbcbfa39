"""What a backend has to compute. S is the number of seeds; where it says S|1, seeds may share a value."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from torch import Tensor

from gcn_runner.ops.dropout import Draw, Dropout
from gcn_runner.ops.operands import Sparse

T = TypeVar("T")
Factor: TypeAlias = Tensor | float | None  # a tensor is `[S|1, channels|1]`, and None is 1

SEEDS_AT_ONCE = 4  # a narrow sparse product is quickest for a multiple of this many

# Adam's constants, as Kingma and Ba (2015) set them
BETA1 = 0.9
BETA2 = 0.999
EPSILON = 1e-8


class Affine(NamedTuple):
    """a ⊙ x + b ⊙ y + c, with `rows` rows. x and y are `[S|1, n, channels]`, cut or padded with zeros to fit."""

    rows: int
    x: Tensor
    a: Factor = None
    y: Tensor | None = None
    b: Factor = None
    c: Tensor | None = None


class Gate(NamedTuple):
    """What is set to zero: values under 0 if `relu`, and those that `dropout` strikes. Row i is node `nodes[i]`."""

    relu: bool = False
    dropout: Dropout | None = None
    nodes: np.ndarray = np.empty(0, np.int64)


class Rates(NamedTuple):
    """A parameter's learning rate, and its d in the penalty d · ½‖w‖²."""

    lr: float
    decay: float


OPEN = Gate()  # lets everything through


class Finish(NamedTuple):
    """What becomes of a product P on its way to memory: a ⊙ P + b ⊙ y + c, after the gate."""

    a: Factor = None
    y: Tensor | None = None
    b: Factor = None
    c: Tensor | None = None
    gate: Gate = OPEN

    def terms(self, product: Tensor) -> Affine:
        return Affine(product.shape[1], product, self.a, self.y, self.b, self.c)

    @property
    def does_nothing(self) -> bool:
        is_open = not self.gate.relu and self.gate.dropout is None
        return is_open and self.a is None and self.y is None and self.c is None


AS_IT_IS = Finish()


class Primitives(Protocol):
    def sparse_product(
        self, x: Sparse, w: Tensor, dropout: Dropout | None, finish: Finish = AS_IT_IS
    ) -> tuple[Tensor, Any]:
        """The finished dropout(X) W for `w[S, features, channels]`, and what `sparse_product_t` needs."""

    def sparse_product_t(self, saved: Any, g: Tensor) -> Tensor:
        """dropout(X)ᵀ G for `g[S, rows, channels]`, under the same mask."""

    def matmul(self, a: Tensor, b: Tensor, finish: Finish = AS_IT_IS) -> Tensor:
        """The finished `a[S|1, n, k] @ b[S, k, m]`."""

    def combine(self, terms: Affine, gate: Gate = OPEN, sign: Tensor | None = None) -> Tensor:
        """`terms` after the gate. A `sign` is an earlier result of a gate with ReLU, and shows what to let through."""

    def column_sums(self, x: Tensor, y: Tensor | None = None, centre: Tensor | None = None) -> Tensor:
        """`[S, channels]`: the sum over the rows of x or, with y, of (x - centre) ⊙ (y - centre)."""

    def clenshaw(self, operator: Sparse, sizes: Sequence[int], z: Tensor, coefs: Tensor) -> Tensor:
        """The first `sizes[0]` rows of Σ_k T_k(operator) Σ_m coefs[k, m] ⊙ Z_m.

        `z` is `[S, sizes[-1], M, channels]` and `coefs` is `[S|1, K + 1, M, channels|1]`. The operator is
        symmetric, and its first `sizes[k]` rows have entries only in the first `sizes[k + 1]` columns.
        """

    def clenshaw_t(
        self, operator: Sparse, sizes: Sequence[int], g: Tensor, coefs: Tensor, z: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        """The gradient of `clenshaw` for z and, if z is given, for the coefs of each seed and channel."""

    def cross_entropy(self, logits: Tensor, labels: Tensor, shares: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each seed's loss and count of right answers for `logits[S, rows, outputs]`, and the loss's gradient.

        The loss is Σ_i shares_i · -log p_i(labels_i), where p_i is the softmax of row i.
        """

    def disagreement(self, logits: Tensor, temperature: float) -> tuple[Tensor, Tensor]:
        """Each seed's mean ‖p - q‖² for `logits[S, samples, nodes, outputs]`, and its gradient for the logits.

        A sample is one random pass, and p is its softmax. The constant q is the samples' mean p to the power
        1 / temperature, scaled to sum to 1.
        """

    def random_words(self, draw: Draw, site: int, positions: np.ndarray) -> Tensor:
        """`[S, n]` int64: each seed's uniform 32-bit words at n positions, as `ops/dropout.py` defines them."""

    def adam(
        self, w: Tensor, g: Tensor, mean: Tensor, square: Tensor, clock: np.ndarray, rates: Rates, penalty: Tensor
    ) -> None:
        """Take step `clock[0]` in place, for the gradient g + decay · w. With decay, set `penalty[S]` to its term."""

    def repeated(self, step: Callable[[], T]) -> Callable[[], T]:
        """A function that does what `step` does, perhaps faster, and whose tensors last until its next call.

        `step` has to make the same calls each time. Whatever varies, it has to read from tensors changed in place,
        or from a `Draw`. `ops/replay/` says which steps are not sped up.
        """
