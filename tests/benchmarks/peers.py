"""The peers: networks of PyG's layers, and the exact filter and GRAND in plain torch.

`python peers.py <Cora|CiteSeer|PubMed> <PyG root>` is the whole script that a PyG user would run.
"""

import sys
import warnings
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch_geometric.nn import ChebConv, GCN2Conv, GCNConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_torch_csr_tensor

warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")


def dropout(x, rate, training):
    if not x.is_sparse_csr:
        return F.dropout(x, rate, training)
    return (
        torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), F.dropout(x.values(), rate), x.shape)
        if training
        else x
    )


def sparse_inputs(data):
    """CSR features where they are mostly zero, and a normalized CSR adjacency."""
    adjacency = to_torch_csr_tensor(*gcn_norm(data.edge_index, num_nodes=data.num_nodes), size=data.num_nodes)
    wide_and_empty = data.num_features > 100 and data.x.count_nonzero() < data.x.numel() / 2
    return data.x.to_sparse_csr() if wide_and_empty else data.x, adjacency


class Peer(torch.nn.Module):
    def loss(self, nodes, labels):
        return F.cross_entropy(self()[nodes], labels)


class Network(Peer):
    def __init__(self, convs, x, *graph):
        super().__init__()
        self.convs, self.x, self.graph = torch.nn.ModuleList(convs), x, graph

    def forward(self):
        x = self.x
        for i, conv in enumerate(self.convs):
            x = conv(dropout(x.relu() if i else x, 0.5, self.training), *self.graph)
        return x


class Gcn2(Peer):
    def __init__(self, data, hidden, layers):
        super().__init__()
        self.x, self.adjacency = sparse_inputs(data)
        self.first, self.last = (torch.nn.Linear(a, b) for a, b in _widths(data, hidden, 2))
        self.convs = torch.nn.ModuleList(GCN2Conv(hidden, 0.1, 0.5, i + 1, normalize=False) for i in range(layers))

    def forward(self):
        h = initial = self.first(dropout(self.x, 0.6, self.training)).relu()
        for conv in self.convs:
            h = conv(F.dropout(h, 0.6, self.training), initial, self.adjacency).relu()
        return self.last(F.dropout(h, 0.6, self.training))


class TunedGcn(Peer):
    def __init__(self, data, hidden, layers):
        super().__init__()
        (self.x, self.adjacency), (*widths, last) = sparse_inputs(data), _widths(data, hidden, layers + 1)
        self.skips = torch.nn.ModuleList(torch.nn.Linear(a, b) for a, b in widths)
        self.convs = torch.nn.ModuleList(GCNConv(a, b, normalize=False) for a, b in widths)
        self.norms = torch.nn.ModuleList(torch.nn.BatchNorm1d(b) for _, b in widths)
        self.last = torch.nn.Linear(*last)

    def forward(self):
        h = self.x
        for conv, skip, norm in zip(self.convs, self.skips, self.norms, strict=True):
            h = F.dropout(norm(conv(h, self.adjacency) + skip(h)).relu(), 0.2, self.training)
        return self.last(h)


class Grand(Peer):
    """As its authors formulate it, on Cora's settings: the dense features are filtered, once for each view."""

    def __init__(self, data):
        super().__init__()
        self.x, self.adjacency = data.x, sparse_inputs(data)[1]
        self.first, self.last = (torch.nn.Linear(a, b) for a, b in _widths(data, 32, 2))

    def forward(self):
        total = x = self.x * (torch.rand_like(self.x[:, :1]) < 0.5 if self.training else 0.5)
        for _ in range(8):
            x = self.adjacency @ x
            total = total + x
        h = self.first(F.dropout(total / 9, 0.5, self.training)).relu()
        return self.last(F.dropout(h, 0.5, self.training))

    def loss(self, nodes, labels):
        logits = torch.stack([self() for _ in range(4)])
        p = logits.softmax(2)
        q = F.normalize(p.mean(0).detach() ** 2, 1, 1)
        return sum(F.cross_entropy(own[nodes], labels) for own in logits) / 4 + (p - q).square().sum(2).mean()


class SpectralConv(torch.nn.Module):
    def __init__(self, inputs, outputs, eigenvalues):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.nn.init.xavier_uniform_(torch.empty(inputs, outputs)))
        self.gains = torch.nn.Parameter((1 - eigenvalues[:, None] / 2) ** 3)

    def forward(self, x, u):
        return u @ (self.gains * (u.T @ (x @ self.weight)))


def _widths(data, hidden, layers):
    return pairwise([data.num_features, *[hidden] * (layers - 1), int(data.y.max()) + 1])


def tuned(data, hidden=16, layers=2):
    convs = [GCNConv(a, b, normalize=False, bias=False) for a, b in _widths(data, hidden, layers)]
    return Network(convs, *sparse_inputs(data))


def cheb(data, order):
    return Network([ChebConv(a, b, order + 1, bias=False) for a, b in _widths(data, 16, 2)], data.x, data.edge_index)


def spectral(data):
    s = to_torch_csr_tensor(*gcn_norm(data.edge_index, add_self_loops=False), size=data.num_nodes).to_dense()
    values, u = torch.linalg.eigh(torch.eye(len(s), device=s.device) - s)
    return Network([SpectralConv(a, b, values) for a, b in _widths(data, 16, 2)], data.x.to_sparse_csr(), u)


def epochs(network, data):
    """Each `next` is a training step and a validation pass, and gives the validation loss."""
    first, *rest = network.parameters()
    adam = torch.optim.Adam([{"params": [first], "weight_decay": 5e-4}, {"params": rest}], lr=0.01)
    train, val = data.train_mask.nonzero()[:, 0], data.val_mask.nonzero()[:, 0]
    while True:
        adam.zero_grad()
        network.train().loss(train, data.y[train]).backward()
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
