"""Small awkward graphs, networks on them, and the models as dense formulas that share no code with ours."""

from functools import cache
from math import comb

import numpy as np
import scipy.sparse as sp
import torch
from numpy.linalg import matrix_power

from gcn_runner.assembly.models import blueprint_of, build
from gcn_runner.data.graph import Graph
from gcn_runner.ops.backend import Backend
from gcn_runner.settings.problem import Problem
from gcn_runner.targets.catalog import target_of
from gcn_runner.words import compose_settings

DOUBLE = Backend(torch.device("cpu"), dtype=torch.float64)
POLYNOMIALS = ["gcn", "cheb", "first_order", "single_param", "neighbors_only", "mlp"]
POLYNOMIALS += ["sgc", "appnp", "gpr", "bernnet", "chebnet2", "jacobi", "grand"]


def random_graph(nodes, degree=3.0, seed=0, weighted=False):
    rng = np.random.default_rng(seed)
    upper = (
        np.triu(rng.random((nodes, nodes)) < degree / nodes, 1) * (rng.integers(1, 9, (nodes, nodes)) / 4) ** weighted
    )
    return upper + upper.T


def path(nodes):
    return np.eye(nodes, k=1) + np.eye(nodes, k=-1)


GRAPHS = {
    "weighted": random_graph(14, 5, weighted=True) + np.diag(np.arange(14) % 5 == 0),
    "disconnected": sp.block_diag([random_graph(7, 4), [[0]], path(3), np.ones((3, 3)) - np.eye(3)]).toarray(),
    "bipartite": np.kron([[0.0, 1], [1, 0]], np.ones((7, 7)) - np.eye(7)),
    "edgeless": np.zeros((14, 14)),
}


@cache
def settings(*words):
    return compose_settings(words)


def classification(graph):
    return target_of(Problem(), graph)


def network(adjacency, features, *words, backend=DOUBLE, classes=3, **changes):
    """`changes` are settings of the model. Unlike new `words`, they need no composing, which is slow."""
    graph = Graph("test", sp.csr_array(adjacency, dtype=np.float32), features, np.zeros(features.shape[0]), ())
    model = settings(*words).effective_model.model_copy(update=changes)
    return build(blueprint_of(model, []), graph, classes, backend, None)[0]


def shaken(net, seeds=(0,)):
    """Weights in which no bias is zero and no two scalars are equal."""
    generator = torch.Generator().manual_seed(0)
    weights = net.initial(np.array(seeds))
    moved = {name: w + 0.3 * torch.randn(w.shape, generator=generator).to(w) for name, w in weights.items()}
    return {name: w.abs() if name.endswith("variance") else w for name, w in moved.items()}


def logits(net, weights, targets=None):
    with torch.no_grad(), net.backend.ops() as ops:
        view = net.view(np.arange(net.features.shape[0]) if targets is None else targets)
        return net.forward(ops, weights, view).cpu().numpy().copy()


def normalized(a):
    degrees = a.sum(axis=1)
    scale = np.divide(1, np.sqrt(degrees), out=np.zeros(len(a)), where=degrees > 0)
    return scale[:, None] * a * scale


def chebyshev(x, order):
    terms = [np.eye(len(x)), x]
    while len(terms) <= order:
        terms.append(2 * x @ terms[-1] - terms[-2])
    return terms[: order + 1]


def dense_terms(name, a, order, theta=None):
    """The matrices that multiply X W_0, X W_1, ..., straight from the papers."""
    eye = np.eye(len(a))
    s, a_hat = normalized(a), normalized(a + eye)
    lap = eye - s
    if name == "cheb":
        return chebyshev(2 * lap / np.linalg.eigvalsh(lap)[-1] - eye, order)
    if name == "sgc":
        return [matrix_power(a_hat, order)]
    if name == "appnp":
        z = eye
        for _ in range(order):
            z = 0.9 * a_hat @ z + 0.1 * eye
        return [z]
    if name == "grand":
        return [0.5 * sum(matrix_power(a_hat, k) for k in range(order + 1)) / (order + 1)]
    if name == "gpr":
        return [sum(gamma * matrix_power(a_hat, k) for k, gamma in enumerate(theta))]
    if name == "bernnet":
        powers = [matrix_power(2 * eye - lap, order - k) @ matrix_power(lap, k) for k in range(order + 1)]
        return [sum(max(theta[k], 0) * comb(order, k) / 2**order * powers[k] for k in range(order + 1))]
    if name == "chebnet2":
        angles = (order - np.arange(order + 1) + 0.5) * np.pi / (order + 1)
        w = [2 / (order + 1) * theta.clip(0) @ np.cos(k * angles) for k in range(order + 1)]
        return [sum(w[k] / (1 if k else 2) * t for k, t in enumerate(chebyshev(lap - eye, order)))]
    simple = {"gcn": [a_hat], "first_order": [eye, s], "single_param": [eye + s], "neighbors_only": [s], "mlp": [eye]}
    return simple[name]


def jacobi_terms(s, order, a, b):
    """J_0(S) to J_order(S), by the recurrence of JacobiConv's code."""
    eye = np.eye(len(s))
    terms = [eye, (a - b) / 2 * eye + (a + b + 2) / 2 * s]
    for k in range(2, order + 1):
        t = 2 * k + a + b
        right = (t - 1) * (t * (t - 2) * s - (a**2 - b**2) * eye) @ terms[-1]
        terms.append((right - 2 * (k + a - 1) * (k + b - 1) * t * terms[-2]) / (2 * k * (k + a + b) * (t - 2)))
    return terms


def data(nodes=90, edges=True):
    from torch_geometric.data import Data

    y, generator = torch.arange(nodes) % 3, torch.Generator().manual_seed(0)
    ends = torch.stack([torch.arange(nodes - 6), torch.arange(3, nodes - 3)])
    return Data(torch.randn(nodes, 4, generator=generator) + 2 * torch.eye(4)[y], ends if edges else ends[:, :0], y=y)


def masked_data():
    """With its edges both ways, and a third of its nodes each, in order, for training, validation and test."""
    from torch_geometric.utils import to_undirected

    graph = data()
    graph.edge_index = to_undirected(graph.edge_index)
    part = torch.arange(graph.num_nodes) // 30
    graph.train_mask = part == 0
    graph.val_mask = part == 1
    graph.test_mask = part == 2
    return graph
