"""What a backend has to compute. S is the number of seeds; where it says S|1, seeds may share a value."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from torch import Tensor

from gcn_runner.ops.dropout import Dropout
from gcn_runner.ops.operands import Sparse


class AdamStep(NamedTuple):
    """One step's constants, with the bias corrections folded into `size` and `epsilon`."""

    size: float
    epsilon: float
    decay: float
    beta1: float
    beta2: float


class Primitives(Protocol):
    def sparse_product(self, x: Sparse, w: Tensor, dropout: Dropout | None) -> tuple[Tensor, Any]:
        """dropout(X) W for `w[S, features, channels]`, and what `sparse_product_t` needs."""

    def sparse_product_t(self, saved: Any, g: Tensor) -> Tensor:
        """dropout(X)ᵀ G, under the same mask."""

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        """`a[S|1, n, k] @ b[S, k, m]`."""

    def gate(self, x: Tensor, sign: Tensor | None, nodes: np.ndarray, dropout: Dropout | None) -> Tensor:
        """`x[S|1, nodes, channels]` after dropout, and zero wherever `sign <= 0`."""

    def clenshaw(self, operator: Sparse, sizes: Sequence[int], z: Tensor, coefs: Tensor) -> Tensor:
        """The first `sizes[0]` rows of Σ_k T_k(operator) Σ_m coefs[k, m] Z_m.

        `z` is `[S, sizes[-1], M, channels]` and `coefs` is `[S|1, K + 1, M]`. The operator is symmetric,
        and its first `sizes[k]` rows have entries only in the first `sizes[k + 1]` columns.
        """

    def clenshaw_t(
        self, operator: Sparse, sizes: Sequence[int], g: Tensor, coefs: Tensor, z: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        """The gradient of `clenshaw` for z and, if z is given, for each seed's coefs."""

    def cross_entropy(self, logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each seed's mean loss and count of right answers, and the loss's gradient for the logits."""

    def adam(self, w: Tensor, g: Tensor, mean: Tensor, square: Tensor, step: AdamStep) -> Tensor:
        """Update `w` and its moments in place, for the gradient g + decay · w. Returns each seed's ‖w‖²."""
