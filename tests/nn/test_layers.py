"""Each layer and objective against plain torch, in outputs and gradients, on random graphs and shapes."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from graphs import DOUBLE, network, normalized, random_graph, settings, shaken
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from gcn_runner.ops.dropout import Draw

CASES = st.tuples(st.integers(6, 40), st.integers(1, 20), st.integers(1, 35), st.booleans(), st.integers(0, 99))
NO_DROPOUT = ("model.dropout=0", "model.input_dropout=0", "model.bias=true")


def norm(h, w, name, kind, training):
    scale, shift = w.get(f"{name}.scale"), w.get(f"{name}.shift")
    if kind == "batch":
        return F.batch_norm(h, w[f"{name}.mean"], w[f"{name}.variance"], scale, shift, training)
    return F.layer_norm(h, h.shape[1:], scale, shift) if kind == "layer" else h


def linear(h, w, i):
    return h @ w[f"{i}.weight"] + w[f"{i}.bias"]


def stack(p, h, w, d, training):
    for i in range(d.layers):
        z = p @ h @ w[f"{i}.weight"] + w[f"{i}.bias"] + (h @ w[f"{i}.skip"] if d.skip == "linear" else 0)
        if i == d.layers - 1 and d.network == "stack":
            return z
        z = norm(0.9 * z + 0.1 * w["first"] if d.skip == "initial" and i else z, w, i, d.norm, training).relu()
        h = z + h if d.residual and i else z
        w = {"first": h} | w
    return linear(h, w, d.layers)


def gcn2(p, x, w, d, training):
    from torch_geometric.nn import GCN2Conv
    from torch_geometric.utils import dense_to_sparse

    h = first = linear(x, w, 0).relu()
    for i in range(1, d.layers + 1):
        conv, matrix = GCN2Conv(d.hidden, 0.1, 0.5, i, normalize=False), {"weight1": w[f"{i}.weight"]}
        h = torch.func.functional_call(conv, matrix, (h, first, *dense_to_sparse(p))).relu()
    return linear(h, w, d.layers + 1)


def dagnn(p, x, w, d, training):
    hops = [torch.linalg.matrix_power(p, k) @ linear(linear(x, w, 0).relu(), w, 1) for k in range(d.K + 1)]
    return sum(linear(z, w, "gate").sigmoid() * z for z in hops)


def grand(p, x, w, d, training):
    mean = sum(torch.linalg.matrix_power(p, k) @ (0.5 * x) for k in range(d.K + 1)) / (d.K + 1)
    return linear(norm(linear(norm(mean, w, "input", d.norm, training), w, 0).relu(), w, 0, d.norm, training), w, 1)


MODELS = {
    "model.layers=3 model.norm=batch model.skip=linear": stack,
    "model.layers=4 model.norm=layer model.skip=initial model.residual=true": stack,
    "model=tuned_gcn model.layers=2": stack,
    "model=gcn2 model.layers=3": gcn2,
    "model=dagnn K=3": dagnn,
    "model=grand model.network=grand model.norm=batch K=2": grand,
}


def built(words, case, backend, *more):
    nodes, features, hidden, sparse, seed = case
    a, x = random_graph(nodes, 2.5, seed, weighted=True), np.random.default_rng(seed).standard_normal((nodes, features))
    x = x.clip(-0.5).astype(np.float32) + np.float32(0.5)
    net = network(
        a, sp.csr_array(x) if sparse else x, *words.split(), f"model.hidden={hidden + 1}", *more, backend=backend
    )
    return net, torch.tensor(normalized(a + np.eye(nodes))), torch.tensor(x).double()


def outcome(out, weights, learned):
    """The output, its gradients, and the running statistics after the pass."""
    gradients = torch.autograd.grad(out.sin().sum(), [weights[name] for name in learned])
    statistics = [w for name, w in weights.items() if name not in learned]
    return [own.detach().double().flatten().clone() for own in (out, *gradients, *statistics)]


def fresh(net, seeds):
    learned = net.rates(settings().train)
    return {name: w.requires_grad_(name in learned) for name, w in shaken(net, seeds).items()}, learned


@pytest.mark.parametrize("words", MODELS)
@given(case=CASES, training=st.booleans())
def test_a_pruned_pass_equals_plain_torch(words, case, training, kernels):
    targets = np.arange(1, case[0], 5)
    for backend, tolerance in ((DOUBLE, 1e-8), (kernels, 5e-3)):
        net, p, x = built(words, case, backend, *NO_DROPOUT)
        weights, learned = fresh(net, [0])
        plain = {name: w[0].detach().double().clone().requires_grad_(name in learned) for name, w in weights.items()}
        expected = outcome(MODELS[words](p, x, plain, net.design, training)[targets], plain, learned)
        with backend.ops() as ops:
            draw, view = Draw.of(np.arange(1), 1) if training else None, net.view(targets, training)
            with torch.no_grad():
                quick = net.forward(ops, {name: w.clone() for name, w in weights.items()}, view, draw).flatten()
            ours = outcome(net.forward(ops, weights, view, draw), weights, learned)
            scale = max(1, *(own.abs().max() for own in expected))
            assert_close([quick.double(), *ours], [expected[0], *expected], rtol=0, atol=tolerance * scale)


@pytest.mark.parametrize("words", MODELS)
@given(case=CASES)
def test_under_dropout_pruned_equals_unpruned_and_a_seed_equals_itself_in_a_batch(words, case):
    net, targets = built(words, case, DOUBLE)[0], np.arange(1, case[0], 5)
    batch, learned = fresh(net, [3, 4])
    alone = {name: w[1:].detach().clone().requires_grad_(name in learned) for name, w in batch.items()}
    draws = [Draw.of(np.array(seeds), 5).variant(1, 0.3) for seeds in ([3, 4], [4])]
    with DOUBLE.ops() as ops:
        whole = outcome(
            net.forward(ops, batch, net.view(np.arange(case[0]), True), draws[0])[:, targets], batch, learned
        )
        pruned = outcome(net.forward(ops, alone, net.view(targets, True), draws[1]), alone, learned)
    assert_close([own.view(2, -1)[1] for own in whole], pruned, rtol=1e-7, atol=1e-7)
