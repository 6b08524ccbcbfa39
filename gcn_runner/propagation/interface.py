"""What a network needs of a bound filter."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Protocol

import numpy as np
from torch import Tensor

from gcn_runner.ops.autograd import Ops, Product
from gcn_runner.propagation.learned import LearnedTable
from gcn_runner.spectral.filter import Filter


class Pass(Protocol):
    def __call__(self, ops: Ops, z: Tensor, theta: Tensor | None, *, table: Tensor | None = None) -> Product | Tensor:
        """Filters `z[seeds, rows, terms, channels]` into `[seeds, fewer rows, channels]`.

        `theta[seeds, terms, channels|1]` is the filter's scalars, if any. A `table` replaces its fixed numbers.
        """


@dataclass(frozen=True, eq=False)
class Cascade:
    """How to filter several times over, for the sake of some target nodes.

    Attributes:
        nodes: The nodes that the first pass reads, with the targets first and in their given order.
        passes: The rows of each are a prefix of `nodes`, and the last writes the targets.
        term_rows: How many rows of each term the first pass reads, if it reads fewer of some.
    """

    nodes: np.ndarray
    passes: list[Pass]
    term_rows: tuple[int, ...] = ()

    def using(self, table: Tensor) -> "Cascade":
        """For a filter with learned arguments, whose `table[seeds, rows, terms]` changes with every step."""
        return replace(self, passes=[partial(_for_each_seed, filter_once, table) for filter_once in self.passes])


def _for_each_seed(filter_once: Pass, table: Tensor, ops: Ops, z: Tensor, theta: Tensor | None) -> Product | Tensor:
    """The features come once for all seeds, but each seed has a filter of its own."""
    by_seed = z.expand(len(table), -1, -1, -1).contiguous()
    return filter_once(ops, by_seed, theta, table=table)


class Propagator(Protocol):
    """A filter on one graph."""

    filter: Filter
    lambda_max: float
    frequencies: np.ndarray  # the distinct eigenvalues, where they are known
    engine: Literal["ops", "blas"]  # what does its arithmetic
    rank: int | None  # how many eigenvectors there are, if some are left out
    learned_table: LearnedTable | None  # for its passes, if the filter has learned arguments
    stored_table: LearnedTable | None  # the same for a checkpoint, which has to serve any graph

    def cascade(self, targets: np.ndarray, times: int) -> Cascade: ...


def mixture(table: Tensor, theta: Tensor | None) -> Tensor:
    """A `table[seeds|1, rows, terms]` with an axis for channels or, with scalars, its one term Σ_m θ_m table[..., m].

    `theta` is `[seeds, terms, channels|1]`, and that one term is `[seeds, rows, 1, channels|1]`.
    """
    table = table[..., None]
    if theta is None:
        return table
    return (table * theta[:, None]).sum(2, keepdim=True)
