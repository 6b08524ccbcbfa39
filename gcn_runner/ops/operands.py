"""The constant sparse matrices that operations take."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.ops.dropout import position_codes


@dataclass(frozen=True, eq=False)
class Sparse:
    """Some rows of a matrix, whose row i belongs to node `nodes[i]` of the whole graph.

    A backend keeps its own form of the matrix in `prepared`, so that it converts it once. A `mirror` gives the
    transpose, for a maker that has a quicker way to it than sorting.

    With `term_rows`, its products are the terms of a filter, side by side, of which term m is read only in its first
    `term_rows[m]` rows. A backend need not compute the rest, and may take their gradient for zero.
    """

    matrix: sp.csr_array
    nodes: np.ndarray
    mirror: Callable[[], sp.csr_array] | None = None
    term_rows: tuple[int, ...] = ()
    prepared: dict[Any, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def codes(self) -> np.ndarray:
        """Each stored entry's position code for dropout, the same as in a dense copy."""
        _, width = self.matrix.shape
        return position_codes(self.entry_nodes().astype(np.uint32), self.matrix.indices.astype(np.uint32), width)

    def entry_nodes(self) -> np.ndarray:
        """The node of each stored entry's row."""
        return np.repeat(self.nodes.astype(np.int64), np.diff(self.matrix.indptr))

    @cached_property
    def transposed(self) -> "Sparse":
        """For products without dropout, as its rows belong to no nodes."""
        transpose = self.mirror() if self.mirror else self.matrix.T.tocsr()
        return Sparse(transpose, nodes=np.arange(transpose.shape[0]))
