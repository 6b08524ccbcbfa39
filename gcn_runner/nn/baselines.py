"""Models made of PyG's layers, which run on the adapter just as a user's own would. Neither uses edge weights."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.nn import GATConv, SAGEConv

MOSTLY_ZERO = 0.25  # the share of nonzero values under which a sparse matrix is quicker


class InputDropout(torch.nn.Module):
    """Dropout that makes mostly zero features sparse, and draws for their stored entries only."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self._features: Tensor | None = None
        self._sparse: Tensor | None = None  # the same features, if they are mostly zero

    def forward(self, x: Tensor) -> Tensor:
        if x is not self._features:
            self._features = x
            self._sparse = x.to_sparse_csr() if x.count_nonzero() < MOSTLY_ZERO * x.numel() else None
        if self._sparse is None:
            return F.dropout(x, self.rate, self.training)
        row_starts = self._sparse.crow_indices()
        columns = self._sparse.col_indices()
        values = F.dropout(self._sparse.values(), self.rate, self.training)
        return torch.sparse_csr_tensor(row_starts, columns, values, x.shape, check_invariants=False)


class GAT(torch.nn.Module):
    """Two layers of h_i ← Σ_j α_ij h_j W, over node i and its neighbours j (Veličković et al. 2018).

    The attention α_ij is proportional to exp(LeakyReLU(a · [h_i W, h_j W])), and sums to 1 over j. The first layer's
    heads stand side by side, and the second's are averaged.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        hidden: int = 8,
        heads: int = 8,
        output_heads: int = 1,
        dropout: float = 0.6,
    ) -> None:
        super().__init__()
        self.drop_input = InputDropout(dropout)
        self.drop = torch.nn.Dropout(dropout)
        self.first = GATConv(in_channels, hidden, heads, dropout=dropout)
        self.second = GATConv(hidden * heads, out_channels, output_heads, concat=False, dropout=dropout)

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        hidden = F.elu(self.first(self.drop_input(x), edge_index))
        return self.second(self.drop(hidden), edge_index)


class SAGE(torch.nn.Module):
    """H ← ReLU(H W + mean of the neighbours' H W') (Hamilton et al. 2017), on whole neighbourhoods."""

    def __init__(
        self, in_channels: int, out_channels: int, hidden: int = 64, layers: int = 2, dropout: float = 0.5
    ) -> None:
        super().__init__()
        hidden_widths = [hidden] * (layers - 1)
        widths = [in_channels, *hidden_widths, out_channels]
        self.convs = torch.nn.ModuleList(SAGEConv(inputs, outputs) for inputs, outputs in pairwise(widths))
        self.drop = torch.nn.Dropout(dropout)
        self._edge_index: Tensor | None = None
        self._adjacency: Tensor | None = None  # of those edges

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        if edge_index is not self._edge_index:  # with an edge list, PyG would copy a row of features for each edge
            self._edge_index = edge_index
            ones = x.new_ones(edge_index.shape[1])
            pairs = torch.sparse_coo_tensor(edge_index.flip(0), ones, (len(x), len(x)), check_invariants=False)
            self._adjacency = pairs.to_sparse_csr()
        first, *others = self.convs
        x = first(x, self._adjacency)
        for conv in others:
            x = conv(self.drop(x.relu()), self._adjacency)
        return x
