"""The peers: networks of PyG's layers, and the exact filter and GRAND in plain torch.

`python peers.py <Cora|CiteSeer|PubMed> <PyG root>` is the whole script that a PyG user would run.
"""

import sys
import warnings
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch.nn import BatchNorm1d, Linear, Module, ModuleList, Parameter
from torch_geometric.nn import ChebConv, GCN2Conv, GCNConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_torch_csr_tensor

warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")

EPOCHS = 200
HIDDEN = 16


def dropout(x, rate, training):
    """Of a CSR matrix, only the stored entries are dropped."""
    if not x.is_sparse_csr:
        return F.dropout(x, rate, training)
    if not training:
        return x
    return torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), F.dropout(x.values(), rate), x.shape)


def features_of(data):
    """As CSR where they are many and mostly zero."""
    if data.num_features > 100 and data.x.count_nonzero() < data.x.numel() / 2:
        return data.x.to_sparse_csr()
    return data.x


def normalized_adjacency(data, self_loops=True):
    edge_index, edge_weight = gcn_norm(data.edge_index, num_nodes=data.num_nodes, add_self_loops=self_loops)
    return to_torch_csr_tensor(edge_index, edge_weight, size=data.num_nodes)


def classes_of(data):
    return int(data.y.max()) + 1


def layer_sizes(data, hidden, layers):
    """Each layer's numbers of inputs and outputs."""
    hidden_widths = [hidden] * (layers - 1)
    return list(pairwise([data.num_features, *hidden_widths, classes_of(data)]))


class Peer(Module):
    """`forward()` gives the logits of all nodes."""

    def loss(self, nodes, labels):
        return F.cross_entropy(self()[nodes], labels)


class Stack(Peer):
    """Convolutions with ReLU between them, and dropout before each. Each takes the signal and `graph`."""

    def __init__(self, convs, x, graph):
        super().__init__()
        self.convs = ModuleList(convs)
        self.x = x
        self.graph = graph

    def forward(self):
        h = self.x
        for depth, conv in enumerate(self.convs):
            if depth > 0:
                h = h.relu()
            h = conv(dropout(h, 0.5, self.training), self.graph)
        return h


def gcn(data, hidden=HIDDEN, layers=2):
    sizes = layer_sizes(data, hidden, layers)
    convs = [GCNConv(inputs, outputs, normalize=False, bias=False) for inputs, outputs in sizes]
    return Stack(convs, features_of(data), normalized_adjacency(data))


def cheb(data, order):
    sizes = layer_sizes(data, HIDDEN, layers=2)
    convs = [ChebConv(inputs, outputs, order + 1, bias=False) for inputs, outputs in sizes]
    return Stack(convs, data.x, data.edge_index)


class SpectralConv(Module):
    """U diag(gains) Uᵀ X W, with a learned gain for each eigenvector."""

    def __init__(self, inputs, outputs, eigenvalues):
        super().__init__()
        self.weight = Parameter(torch.nn.init.xavier_uniform_(torch.empty(inputs, outputs)))
        self.gains = Parameter((1 - eigenvalues[:, None] / 2) ** 3)

    def forward(self, x, u):
        return u @ (self.gains * (u.T @ (x @ self.weight)))


def spectral(data):
    adjacency = normalized_adjacency(data, self_loops=False).to_dense()
    laplacian = torch.eye(data.num_nodes, device=adjacency.device) - adjacency
    eigenvalues, eigenvectors = torch.linalg.eigh(laplacian)
    sizes = layer_sizes(data, HIDDEN, layers=2)
    convs = [SpectralConv(inputs, outputs, eigenvalues) for inputs, outputs in sizes]
    return Stack(convs, data.x.to_sparse_csr(), eigenvectors)


class Gcn2(Peer):
    """GCNII, on Cora's settings."""

    DROPOUT = 0.6

    def __init__(self, data, hidden, layers):
        super().__init__()
        self.x = features_of(data)
        self.adjacency = normalized_adjacency(data)
        self.first = Linear(data.num_features, hidden)
        self.last = Linear(hidden, classes_of(data))
        self.convs = ModuleList(
            GCN2Conv(hidden, alpha=0.1, theta=0.5, layer=depth, normalize=False) for depth in range(1, layers + 1)
        )

    def forward(self):
        initial = self.first(dropout(self.x, self.DROPOUT, self.training)).relu()
        h = initial
        for conv in self.convs:
            h = conv(F.dropout(h, self.DROPOUT, self.training), initial, self.adjacency).relu()
        return self.last(F.dropout(h, self.DROPOUT, self.training))


class TunedGcn(Peer):
    """GCN with linear skips and batch norm, on Minesweeper's settings."""

    DROPOUT = 0.2

    def __init__(self, data, hidden, layers):
        super().__init__()
        self.x = features_of(data)
        self.adjacency = normalized_adjacency(data)
        input_widths = [data.num_features] + [hidden] * (layers - 1)
        self.skips = ModuleList(Linear(inputs, hidden) for inputs in input_widths)
        self.convs = ModuleList(GCNConv(inputs, hidden, normalize=False) for inputs in input_widths)
        self.norms = ModuleList(BatchNorm1d(hidden) for _ in input_widths)
        self.last = Linear(hidden, classes_of(data))

    def forward(self):
        h = self.x
        for conv, skip, norm in zip(self.convs, self.skips, self.norms, strict=True):
            h = norm(conv(h, self.adjacency) + skip(h)).relu()
            h = F.dropout(h, self.DROPOUT, self.training)
        return self.last(h)


class Grand(Peer):
    """As its authors formulate it, on Cora's settings: the dense features are filtered, once in each random pass."""

    HIDDEN = 32
    HOPS = 8
    PASSES = 4
    DROPOUT = 0.5
    NODES_KEPT = 0.5
    SHARPENING = 2

    def __init__(self, data):
        super().__init__()
        self.x = data.x
        self.adjacency = normalized_adjacency(data)
        self.first = Linear(data.num_features, self.HIDDEN)
        self.last = Linear(self.HIDDEN, classes_of(data))

    def forward(self):
        if self.training:
            x = self.x * (torch.rand_like(self.x[:, :1]) < self.NODES_KEPT)
        else:
            x = self.x * self.NODES_KEPT
        total = x
        for _ in range(self.HOPS):
            x = self.adjacency @ x
            total = total + x
        mean = total / (self.HOPS + 1)
        h = self.first(F.dropout(mean, self.DROPOUT, self.training)).relu()
        return self.last(F.dropout(h, self.DROPOUT, self.training))

    def loss(self, nodes, labels):
        samples = torch.stack([self() for _ in range(self.PASSES)])
        supervised = sum(F.cross_entropy(logits[nodes], labels) for logits in samples) / self.PASSES
        p = samples.softmax(2)
        q = F.normalize(p.mean(0).detach() ** self.SHARPENING, p=1, dim=1)
        return supervised + (p - q).square().sum(2).mean()


def first_split(mask):
    """The nodes in a mask, which may have a column for each of several splits."""
    if mask.dim() == 2:
        mask = mask[:, 0]
    return mask.nonzero().flatten()


def epochs(network, data):
    """Each `next` is a training step and a validation pass, and gives the validation loss."""
    first, *others = network.parameters()
    adam = torch.optim.Adam([{"params": [first], "weight_decay": 5e-4}, {"params": others}], lr=0.01)
    train = first_split(data.train_mask)
    val = first_split(data.val_mask)
    while True:
        network.train()
        adam.zero_grad()
        network.loss(train, data.y[train]).backward()
        adam.step()

        network.eval()
        with torch.no_grad():
            val_loss = F.cross_entropy(network()[val], data.y[val]).item()
        yield val_loss


def main(name, root):
    from torch_geometric.datasets import Planetoid
    from torch_geometric.transforms import NormalizeFeatures

    data = Planetoid(root, name, transform=NormalizeFeatures())[0]
    network = gcn(data)
    training = epochs(network, data)
    for _ in range(EPOCHS):
        next(training)
    is_right = network().argmax(1) == data.y
    print(is_right[data.test_mask].float().mean().item())


if __name__ == "__main__":
    main(*sys.argv[1:])
