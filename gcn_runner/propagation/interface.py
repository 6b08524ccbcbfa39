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
class Plan:
    """How to filter several times over, for the sake of some target nodes.

    Attributes:
        nodes: The nodes that the first pass reads, with the targets first and in their given order.
        passes: Each maps `z[seeds, rows, terms, channels]` and its scalars `theta[seeds, terms, channels|1]`,
            if any, to `[seeds, fewer rows, channels]`. Rows are always a prefix of `nodes`, and end as the targets.
    """

    nodes: np.ndarray
    passes: list[Pass]


class Propagator(Protocol):
    filter: Filter
    lambda_max: float
    frequencies: np.ndarray  # the distinct eigenvalues, where they are known
    engine: Literal["ops", "blas"]  # what does its arithmetic
    rank: int | None  # how many eigenvectors there are, if some are left out

    def plan(self, targets: np.ndarray, times: int) -> Plan: ...


def mixture(table: Tensor, theta: Tensor | None) -> Tensor:
    """`[seeds|1, rows, terms, channels|1]`: the `table[rows, terms]`, or its one term Σ_m θ_m table[:, m]."""
    return table[None, :, :, None] if theta is None else (table[:, :, None] * theta[:, None]).sum(2, keepdim=True)
