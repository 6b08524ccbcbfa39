"""The peers: two-layer networks in PyG, and the exact filter in dense torch.

`python peers.py <Cora|CiteSeer|PubMed> <PyG root>` is the whole script that a PyG user would run.
"""

import sys
import warnings
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch_geometric.nn import ChebConv, GCNConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_torch_csr_tensor

warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")


class Network(torch.nn.Module):
    def __init__(self, convs, x, *graph):
        super().__init__()
        self.convs, self.x, self.graph = torch.nn.ModuleList(convs), x, graph

    def forward(self):
        x = self.x
        for i, conv in enumerate(self.convs):
            if not x.is_sparse_csr:
                x = F.dropout(x.relu() if i else x, 0.5, self.training)
            elif self.training:
                x = torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), F.dropout(x.values(), 0.5), x.shape)
            x = conv(x, *self.graph)
        return x


class SpectralConv(torch.nn.Module):
    def __init__(self, inputs, outputs, eigenvalues):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.nn.init.xavier_uniform_(torch.empty(inputs, outputs)))
        self.gains = torch.nn.Parameter((1 - eigenvalues[:, None] / 2) ** 3)

    def forward(self, x, u):
        return u @ (self.gains * (u.T @ (x @ self.weight)))


def _widths(data, hidden, layers):
    return pairwise([data.num_features, *[hidden] * (layers - 1), int(data.y.max()) + 1])


def example(data, hidden=16, layers=2):
    """As in PyG's own example: dense features, an edge list and a cached normalization."""
    convs = [GCNConv(a, b, cached=True, bias=False) for a, b in _widths(data, hidden, layers)]
    return Network(convs, data.x, data.edge_index)


def tuned(data, hidden=16, layers=2):
    """CSR features where they are sparse, dropout on their values, and a normalized CSR adjacency."""
    adjacency = to_torch_csr_tensor(*gcn_norm(data.edge_index, num_nodes=data.num_nodes), size=data.num_nodes)
    x = data.x.to_sparse_csr() if data.x.count_nonzero() < data.x.numel() / 2 else data.x
    return Network([GCNConv(a, b, normalize=False, bias=False) for a, b in _widths(data, hidden, layers)], x, adjacency)


def cheb(data, order):
    return Network([ChebConv(a, b, order + 1, bias=False) for a, b in _widths(data, 16, 2)], data.x, data.edge_index)


def spectral(data):
    s = to_torch_csr_tensor(*gcn_norm(data.edge_index, add_self_loops=False), size=data.num_nodes).to_dense()
    values, u = torch.linalg.eigh(torch.eye(len(s), device=s.device) - s)
    return Network([SpectralConv(a, b, values) for a, b in _widths(data, 16, 2)], data.x.to_sparse_csr(), u)


def epochs(network, data):
    """Each `next` is a training step and a validation pass, and gives the validation loss."""
    first, *rest = network.convs
    groups = [{"params": first.parameters(), "weight_decay": 5e-4}, *({"params": conv.parameters()} for conv in rest)]
    adam = torch.optim.Adam(groups, lr=0.01)
    train, val = data.train_mask.nonzero()[:, 0], data.val_mask.nonzero()[:, 0]
    while True:
        adam.zero_grad()
        F.cross_entropy(network.train()()[train], data.y[train]).backward()
        adam.step()
        with torch.no_grad():
            loss = F.cross_entropy(network.eval()()[val], data.y[val]).item()
        yield loss


if __name__ == "__main__":
    from torch_geometric.datasets import Planetoid
    from torch_geometric.transforms import NormalizeFeatures

    data = Planetoid(sys.argv[2], sys.argv[1], transform=NormalizeFeatures())[0]
    network = tuned(data)
    for _ in zip(range(200), epochs(network, data), strict=False):
        pass
    print((network.eval()().argmax(1) == data.y)[data.test_mask].float().mean().item())
