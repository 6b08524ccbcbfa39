"""A filter on a graph and on its coarser copies, with the pooling between them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from torch import Tensor
from torch.nn.functional import max_pool2d

from gcn_runner.ops.backend import Backend
from gcn_runner.propagation.convolution import Convolution, convolution
from gcn_runner.propagation.interface import Cascade
from gcn_runner.propagation.learned import LearnedTable, learned_coefficients
from gcn_runner.settings.model import Design
from gcn_runner.spectral.catalog import cheb
from gcn_runner.spectral.coarsening import MISSING, Coarsening
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.laplacian import computed_lambda_max


@dataclass(frozen=True, eq=False)
class Pooling:
    """Y_i = max_j X_j over the nodes j in row i of `groups[coarse nodes, size]`, for `[seeds, nodes, ...]`."""

    groups: Tensor

    def __call__(self, x: Tensor) -> Tensor:
        signals = x.flatten(2)
        return signals.gather(1, self._winners(signals.detach())).unflatten(2, x.shape[2:])

    def _winners(self, signals: Tensor) -> Tensor:
        """`[seeds, coarse nodes, columns]`: the node that has each largest value. Only it gets a gradient."""
        seeds, _, columns = signals.shape
        size = self.groups.shape[1]
        in_tree_order = signals.index_select(1, self.groups.flatten())
        # Each group is an image of one row with its channels last, for which torch has its fastest maximum.
        images = in_tree_order.view(-1, 1, size, columns).permute(0, 3, 1, 2)
        _, places = max_pool2d(images, (1, size), return_indices=True)
        return self.groups.expand(seeds, -1, -1).gather(2, places.view(seeds, -1, columns))


class Pyramid:
    """The `Propagator` of a network for signals. Its rows are examples, and none depends on another.

    A filter that learns its arguments is computed as Σ_k T_k(L̃) X Σ_m c_km W_m, where `stored_table` gives c.
    """

    engine: Literal["ops", "blas"] = "blas"
    learned_table: LearnedTable | None = None  # no pass needs one

    def __init__(self, filter: Filter, coarsening: Coarsening, design: Design, backend: Backend) -> None:
        if filter.degree is None and (design.method == "chebyshev" or filter.learned):
            filter = filter.fitted(design.tolerance)
        self.filter = filter
        self.coarsening = coarsening
        self.rank = design.rank
        self.lambda_max = filter.lambda_max or computed_lambda_max(coarsening.adjacency, filter.self_loops)
        self.frequencies = np.empty(0)  # each level has its own
        self.stored_table = learned_coefficients(filter, backend.device)
        self._backend = backend
        self._exact = design.method == "exact"

    def cascade(self, targets: np.ndarray, times: int) -> Cascade:
        return Cascade(targets, [])

    def nodes(self, level: int) -> int:
        return self.coarsening.graph(level).shape[0]

    def convolution(self, level: int, inputs: int, outputs: int) -> Convolution:
        filter = self.filter
        if filter.learned:
            filter = cheb(len(filter.coefficients) - 1, filter.lambda_max, filter.self_loops)
        adjacency = self.coarsening.graph(level)
        return convolution(filter, adjacency, inputs, outputs, self._backend, self._exact, self.rank)

    def pooling(self, fine: int, coarse: int) -> Pooling:
        """A missing child repeats the first of its group, so it changes no maximum and is never computed."""
        groups = self.coarsening.descendants(fine, coarse)
        return Pooling(self._backend.tensor(np.where(groups == MISSING, groups[:, :1], groups)))
