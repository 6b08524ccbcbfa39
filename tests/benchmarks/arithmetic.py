"""How much arithmetic an epoch needs, and how much the machine can do."""

import time

import numpy as np
import torch

from gcn_runner.ops.dropout import seed_keys


class Counter:
    """Stands in for `Ops`, and counts the multiply-adds of products and of their gradients. It computes nothing."""

    def __init__(self, training):
        self.total, self.passes = 0, 2 if training else 1

    def project(self, x, w, dropout):
        self.total += self.passes * x.matrix.nnz * (1 - dropout.rate if dropout else 1) * w.shape[2]
        return torch.empty(1, x.matrix.shape[0], w.shape[2], device=w.device)

    def matmul(self, a, b):
        passes = 3 if self.passes == 2 and self.total else self.passes  # the features need no gradient
        self.total += passes * a.shape[1] * b[0].numel()
        return b.new_empty(1, a.shape[1], b.shape[2])

    def transform(self, matrix, transposed, x):
        self.total += self.passes * matrix.numel() * x.shape[1]
        return x.new_empty(len(matrix), x.shape[1])

    def activate(self, x, *rule):
        return x

    def chebyshev_sum(self, operator, sizes, z, coefs):
        self.total += self.passes * sum(int(operator.matrix.indptr[rows]) for rows in sizes[:-1]) * z.shape[3]
        return z.new_empty(1, sizes[0], z.shape[3])


def flops_per_epoch(network, split):
    """Of one seed, after pruning and dropout."""
    seeds, training, validation = np.arange(1), Counter(True), Counter(False)
    weights = network.initial(seeds)
    network.forward(training, weights, network.view(split.train), (seed_keys(seeds), 1))
    network.forward(validation, weights, network.view(split.val))
    return 2 * (training.total + validation.total)


def peak_flops(device):
    """The best of five large dense float32 products."""
    a, times = torch.randn(3000, 3000, device=device), []
    for _ in range(5):
        start = time.perf_counter()
        (a @ a)[0, 0].item()
        times.append(time.perf_counter() - start)
    return 2 * len(a) ** 3 / min(times)
