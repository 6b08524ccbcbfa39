import torch
from torch_geometric.nn import GCNConv


class Net(torch.nn.Module):
    """A convolution beside a linear map of each node's own features."""

    def __init__(self, in_channels, out_channels, hidden, dropout=0.5):
        super().__init__()
        self.neighbours = GCNConv(in_channels, hidden)
        self.own = torch.nn.Linear(in_channels, hidden)
        self.head = torch.nn.Sequential(
            torch.nn.ReLU(), torch.nn.Dropout(dropout), torch.nn.Linear(hidden, out_channels)
        )

    def forward(self, x, edge_index, edge_weight=None):
        return self.head(self.neighbours(x, edge_index, edge_weight) + self.own(x))
