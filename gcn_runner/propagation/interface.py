"""What a network needs of a bound filter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from torch import Tensor

from gcn_runner.ops.autograd import Ops
from gcn_runner.spectral.filter import Filter

Pass = Callable[[Ops, Tensor, Tensor | None], Tensor]


@dataclass(frozen=True, eq=False)
class Cascade:
    """How to filter several times over, for the sake of some target nodes.

    Attributes:
        nodes: The nodes that the first pass reads, with the targets first and in their given order.
        passes: Each maps `z[seeds, rows, terms, channels]` and its scalars `theta[seeds, terms, channels|1]`,
            if any, to `[seeds, fewer rows, channels]`. Rows are always a prefix of `nodes`, and end as the targets.
    """

    nodes: np.ndarray
    passes: list[Pass]


Plan = Cascade


class Propagator(Protocol):
    """A filter on one graph."""

    filter: Filter
    lambda_max: float
    frequencies: np.ndarray  # the distinct eigenvalues, where they are known
    engine: Literal["ops", "blas"]  # what does its arithmetic
    rank: int | None  # how many eigenvectors there are, if some are left out

    def cascade(self, targets: np.ndarray, times: int) -> Cascade: ...

    def plan(self, targets: np.ndarray, times: int) -> Cascade: ...


def mixture(table: Tensor, theta: Tensor | None) -> Tensor:
    """A `table[rows, terms]` as `[1, rows, terms, 1]` or, with scalars, as its one term Σ_m θ_m table[:, m].

    `theta` is `[seeds, terms, channels|1]`, and that one term is `[seeds, rows, 1, channels|1]`.
    """
    table = table[None, :, :, None]
    if theta is None:
        return table
    return (table * theta[:, None]).sum(2, keepdim=True)
