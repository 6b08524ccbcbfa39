"""Models made of PyG's layers, which run on the adapter just as a user's own would. Neither uses edge weights."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.nn import GATConv, SAGEConv

MOSTLY_ZERO = 0.25


class InputDropout(torch.nn.Module):
    """Dropout that makes mostly zero features sparse, and draws for their stored entries only."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self._seen: tuple[Tensor, Tensor] | None = None

    def forward(self, x: Tensor) -> Tensor:
        if self._seen is None or self._seen[0] is not x:
            self._seen = x, x.to_sparse_csr() if x.count_nonzero() < MOSTLY_ZERO * x.numel() else x
        if not (x := self._seen[1]).is_sparse_csr:
            return F.dropout(x, self.rate, self.training)
        values = F.dropout(x.values(), self.rate, self.training)
        return torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), values, x.shape, check_invariants=False)


class GAT(torch.nn.Module):
    """Two layers of attention over each node's neighbours and itself (Veličković et al. 2018)."""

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
        self.drop_input, self.drop = InputDropout(dropout), torch.nn.Dropout(dropout)
        self.first = GATConv(in_channels, hidden, heads, dropout=dropout)
        self.second = GATConv(hidden * heads, out_channels, output_heads, concat=False, dropout=dropout)

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        return self.second(self.drop(F.elu(self.first(self.drop_input(x), edge_index))), edge_index)


class SAGE(torch.nn.Module):
    """H ← ReLU(H W + mean of the neighbours' H W') (Hamilton et al. 2017), on whole neighbourhoods."""

    def __init__(
        self, in_channels: int, out_channels: int, hidden: int = 64, layers: int = 2, dropout: float = 0.5
    ) -> None:
        super().__init__()
        widths = [in_channels, *[hidden] * (layers - 1), out_channels]
        self.convs = torch.nn.ModuleList(SAGEConv(a, b) for a, b in pairwise(widths))
        self.drop = torch.nn.Dropout(dropout)
        self._adjacency: Tensor | None = None

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        if self._adjacency is None:  # with an edge list, PyG would copy a row of features for each edge
            ones = x.new_ones(edge_index.shape[1])
            pairs = torch.sparse_coo_tensor(edge_index.flip(0), ones, (len(x), len(x)), check_invariants=False)
            self._adjacency = pairs.to_sparse_csr()
        for i, conv in enumerate(self.convs):
            x = conv(self.drop(x.relu()) if i else x, self._adjacency)
        return x
