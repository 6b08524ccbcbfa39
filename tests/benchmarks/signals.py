"""A training step of `chebnet` at the sizes of MNIST, against the same network in plain torch.

Each side takes its steps on random images, since the time does not depend on the values. The peer is the authors'
method: CSR products on a [nodes, batch × channels] layout, on graphs that are padded to whole binary trees.
"""

import time
from itertools import islice

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch.nn import Linear, Module

import gcn_runner
from gcn_runner.data.neighbours import nearest_neighbours
from gcn_runner.spectral.coarsening import MISSING, graclus
from gcn_runner.spectral.laplacian import rescaled_laplacian

BATCH = 100
ORDER = 24
DIGITS = 10
STEPS = 20  # of an epoch
TIMED_EPOCHS = 5
GRID = nearest_neighbours(np.indices((28, 28)).reshape(2, -1).T, 8)
AS_ON_MNIST = (
    f"dataset=signals model=chebnet K={ORDER} train.batch_size={BATCH} train.optimizer=sgd train.lr_decay=0.95 "
    "train.stop=none train.keep=last"
)


def images(count):
    rng = np.random.default_rng(0)
    return rng.random((count, GRID.shape[0]), np.float32), np.arange(count) % DIGITS


def our_seconds_a_step(device, *words):
    """From the difference between a run of one epoch and a longer one, which leaves out the set-up and the scoring."""
    signals, labels = images((STEPS + 1) * BATCH)
    split = ["train"] * (STEPS * BATCH) + ["test"] * BATCH
    data = {"signals": signals, "labels": labels, "split": split, "adjacency": GRID}

    def seconds(epochs):
        settings = [*AS_ON_MNIST.split(), f"device={device}", f"train.epochs={epochs}", *words]
        return gcn_runner.train(data, *settings, scaling="none").metrics["seconds"]["train"]

    seconds(1)  # fills the caches
    return (seconds(1 + TIMED_EPOCHS) - seconds(1)) / (TIMED_EPOCHS * STEPS)


def in_tree_order(matrix, order):
    """As a CSR tensor. A missing node is an empty row and column."""
    padded = sp.block_diag([matrix, [[0]]], format="csr")  # so that MISSING picks the last
    ordered = sp.csr_array(padded[order][:, order], dtype=np.float32)
    ordered.eliminate_zeros()
    return torch.from_numpy(ordered.toarray()).to_sparse_csr()


class ChebyshevLayer(Module):
    def __init__(self, laplacian, inputs, outputs):
        super().__init__()
        self.register_buffer("laplacian", laplacian)
        self.linear = Linear((ORDER + 1) * inputs, outputs)

    def forward(self, x):
        """From `[nodes, batch, inputs]` to `[nodes / 4, batch, outputs]`."""
        nodes, batch, _ = x.shape
        terms = [x.flatten(1), self.laplacian @ x.flatten(1)]
        while len(terms) <= ORDER:
            terms.append(2 * (self.laplacian @ terms[-1]) - terms[-2])
        stacked = torch.cat([term.view(nodes, batch, -1) for term in terms], dim=2)
        return self.linear(stacked).relu().unflatten(0, (-1, 4)).amax(1)


class ChebNet(Module):
    def __init__(self):
        super().__init__()
        coarsening = graclus(GRID, 4, seed=0)
        pixels, coarse_nodes = (coarsening.descendants(level, 4).ravel() for level in (0, 2))
        self.register_buffer("pixels", torch.from_numpy(np.where(pixels == MISSING, GRID.shape[0], pixels)))
        self.first = ChebyshevLayer(in_tree_order(rescaled_laplacian(GRID, 0, 2), pixels), 1, 32)
        self.second = ChebyshevLayer(in_tree_order(rescaled_laplacian(coarsening.graph(2), 0, 2), coarse_nodes), 32, 64)
        self.hidden = Linear(64 * len(coarse_nodes) // 4, 512)
        self.last = Linear(512, DIGITS)

    def forward(self, signals):
        x = F.pad(signals, (0, 1)).T[self.pixels, :, None]
        x = self.second(self.first(x)).transpose(0, 1).flatten(1)
        return self.last(F.dropout(self.hidden(x).relu(), 0.5))


def peer_steps(device):
    """Each `next` is a training step."""
    signals, labels = (torch.from_numpy(array).to(device) for array in images(BATCH))
    network = ChebNet().to(device)
    optimizer = torch.optim.SGD(network.parameters(), lr=1e-3, momentum=0.9, weight_decay=5e-4)
    while True:
        optimizer.zero_grad()
        loss = F.cross_entropy(network(signals), labels)
        loss.backward()
        optimizer.step()
        yield loss.item()


def peer_seconds_a_step(device, threads):
    torch.set_num_threads(threads)
    steps = peer_steps(device)
    next(steps)
    start = time.perf_counter()
    assert np.isfinite(list(islice(steps, TIMED_EPOCHS * STEPS))).all()
    return (time.perf_counter() - start) / (TIMED_EPOCHS * STEPS)
