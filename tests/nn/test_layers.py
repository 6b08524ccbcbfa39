"""Each network against plain torch, in outputs and gradients, on random graphs and shapes."""

from typing import NamedTuple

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


class Case(NamedTuple):
    nodes: int
    features: int
    hidden: int
    sparse: bool
    seed: int

    @property
    def targets(self):
        return np.arange(1, self.nodes, 5)


CASES = st.builds(Case, st.integers(6, 40), st.integers(1, 20), st.integers(2, 36), st.booleans(), st.integers(0, 99))
NO_DROPOUT = ("model.dropout=0", "model.input_dropout=0", "model.bias=true")


def norm(h, w, name, kind, training):
    if kind == "none":
        return h
    scale = w[f"{name}.scale"]
    shift = w[f"{name}.shift"]
    if kind == "batch":
        return F.batch_norm(h, w[f"{name}.mean"], w[f"{name}.variance"], scale, shift, training)
    return F.layer_norm(h, h.shape[1:], scale, shift)


def linear(h, w, name):
    return h @ w[f"{name}.weight"] + w[f"{name}.bias"]


def convolution(a_hat, h, w, layer, design):
    z = linear(a_hat @ h, w, layer)
    if design.skip == "linear":
        z = z + h @ w[f"{layer}.skip"]
    return z


def hidden_layers(a_hat, h, w, design, training, count):
    first = None
    for layer in range(count):
        z = convolution(a_hat, h, w, layer, design)
        if design.skip == "initial" and layer > 0:
            z = 0.9 * z + 0.1 * first
        z = norm(z, w, layer, design.norm, training).relu()
        h = z + h if design.residual and layer > 0 else z
        if layer == 0:
            first = h
    return h


def stack(a_hat, x, w, design, training):
    last = design.layers - 1
    return convolution(a_hat, hidden_layers(a_hat, x, w, design, training, last), w, last, design)


def tuned_gcn(a_hat, x, w, design, training):
    return linear(hidden_layers(a_hat, x, w, design, training, design.layers), w, design.layers)


def gcn2(a_hat, x, w, design, training):
    from torch_geometric.nn import GCN2Conv
    from torch_geometric.utils import dense_to_sparse

    first = linear(x, w, 0).relu()
    h = first
    for layer in range(1, design.layers + 1):
        conv = GCN2Conv(design.hidden, alpha=0.1, theta=0.5, layer=layer, normalize=False)
        h = torch.func.functional_call(conv, {"weight1": w[f"{layer}.weight"]}, (h, first, *dense_to_sparse(a_hat)))
        h = h.relu()
    return linear(h, w, design.layers + 1)


def dagnn(a_hat, x, w, design, training):
    h = linear(linear(x, w, 0).relu(), w, 1)
    hops = [torch.linalg.matrix_power(a_hat, k) @ h for k in range(design.K + 1)]
    return sum(linear(z, w, "gate").sigmoid() * z for z in hops)


def grand(a_hat, x, w, design, training):
    hops = [torch.linalg.matrix_power(a_hat, k) @ (0.5 * x) for k in range(design.K + 1)]
    h = norm(sum(hops) / len(hops), w, "input", design.norm, training)
    h = norm(linear(h, w, 0).relu(), w, 0, design.norm, training)
    return linear(h, w, 1)


MODELS = {
    "model.layers=3 model.norm=batch model.skip=linear": stack,
    "model.layers=4 model.norm=layer model.skip=initial model.residual=true": stack,
    "model=tuned_gcn model.layers=2": tuned_gcn,
    "model=gcn2 model.layers=3": gcn2,
    "model=dagnn K=3": dagnn,
    "model=grand model.network=grand model.norm=batch K=2": grand,
}


def built(words, case, backend, *more):
    """The network, with Â and X as dense tensors. About a third of X is zero."""
    adjacency = random_graph(case.nodes, 2.5, case.seed, weighted=True)
    normal = np.random.default_rng(case.seed).standard_normal((case.nodes, case.features))
    x = normal.clip(-0.5).astype(np.float32) + np.float32(0.5)
    features = sp.csr_array(x) if case.sparse else x
    net = network(adjacency, features, *words.split(), *more, backend=backend, hidden=case.hidden)
    return net, torch.tensor(normalized(adjacency + np.eye(case.nodes))), torch.tensor(x).double()


def trainable(weights, net):
    """Copies, of which those that the optimizer moves take a gradient."""
    learned = net.rates(settings().train)
    return {name: values.detach().clone().requires_grad_(name in learned) for name, values in weights.items()}


def outcome(outputs, weights):
    """The outputs, their gradients, and the running statistics after the pass."""
    learned = [values for values in weights.values() if values.requires_grad]
    statistics = [values for values in weights.values() if not values.requires_grad]
    gradients = torch.autograd.grad(outputs.sin().sum(), learned)
    return [tensor.detach().double().flatten().clone() for tensor in (outputs, *gradients, *statistics)]


@pytest.mark.parametrize("words", MODELS)
@given(case=CASES, training=st.booleans())
def test_a_pruned_pass_equals_plain_torch(words, case, training, kernels):
    for backend, tolerance in ((DOUBLE, 1e-8), (kernels, 5e-3)):
        net, a_hat, x = built(words, case, backend, *NO_DROPOUT)
        weights = trainable(shaken(net, [0]), net)
        plain = trainable({name: values[0].double() for name, values in weights.items()}, net)
        expected = outcome(MODELS[words](a_hat, x, plain, net.design, training)[case.targets], plain)
        scale = max(1, *(tensor.abs().max() for tensor in expected))

        draw = Draw.of(np.arange(1), 1) if training else None
        view = net.view(case.targets, training)
        with backend.ops() as ops:
            with torch.no_grad():  # in which more steps are fused
                fused = net.forward(ops, trainable(weights, net), view, draw).flatten().double()
            ours = outcome(net.forward(ops, weights, view, draw), weights)
            assert_close([fused, *ours], [expected[0], *expected], rtol=0, atol=tolerance * scale)


@pytest.mark.parametrize("words", MODELS)
@given(case=CASES)
def test_under_dropout_pruned_equals_unpruned_and_a_seed_equals_itself_in_a_batch(words, case):
    def draw(*seeds):
        return Draw.of(np.array(seeds), 5).variant(1, node_rate=0.3)

    net, _, _ = built(words, case, DOUBLE)
    both = trainable(shaken(net, [3, 4]), net)
    second = trainable({name: values[1:] for name, values in both.items()}, net)
    with DOUBLE.ops() as ops:
        of_all_nodes = net.forward(ops, both, net.view(np.arange(case.nodes), training=True), draw(3, 4))
        whole = outcome(of_all_nodes[:, case.targets], both)
        pruned = outcome(net.forward(ops, second, net.view(case.targets, training=True), draw(4)), second)
    assert_close([tensor.view(2, -1)[1] for tensor in whole], pruned, rtol=1e-7, atol=1e-7)
