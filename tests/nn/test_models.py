"""Every model against dense formulas, PyG's layers and itself."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from graphs import (
    DOUBLE,
    GRAPHS,
    POLYNOMIALS,
    dense_terms,
    jacobi_terms,
    logits,
    network,
    normalized,
    path,
    random_graph,
    shaken,
)
from numpy.testing import assert_allclose

from gcn_runner.ops.dropout import Draw

X = np.random.default_rng(1).standard_normal((14, 5)).astype(np.float32)


def dense_jacobi(a, h, w, order):
    """Σ_k γ_k P_k(S) H diag(θ_k), where γ_k is the product of tanh(η_1) to tanh(η_k)."""
    gains = np.cumprod([1, *np.tanh(w["0.eta"][1:])])
    terms = jacobi_terms(normalized(a), order, 1.0, 0.25)
    return sum(gain * term @ h * theta for gain, term, theta in zip(gains, terms, w["0.theta"], strict=True))


def dense_layer(name, a, design, w, layer, h):
    matrix = w[f"{layer}.weight"]
    bias = w.get(f"{layer}.bias", 0)
    if name == "jacobi":
        return dense_jacobi(a, h @ matrix + bias, w, design.K)
    if layer not in design.filtering_layers:
        return h @ matrix + bias
    terms = dense_terms(name, a, design.K, w.get(f"{layer}.theta"))
    if design.propagate == "last" and name != "sgc":  # the bias is filtered too
        return terms[0] @ (h @ matrix + bias)
    matrices = np.hsplit(matrix, len(terms))
    return sum(term @ h @ part for term, part in zip(terms, matrices, strict=True)) + bias


def dense_network(name, a, design, weights):
    w = {key: values[0].double().numpy() for key, values in weights.items()}
    h = X.astype(float)
    for layer in range(design.layers - 1):
        z = dense_layer(name, a, design, w, layer, h).clip(0)
        h = z + h if design.residual and layer > 0 else z
    return dense_layer(name, a, design, w, design.layers - 1, h)


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("name", POLYNOMIALS)
def test_both_methods_equal_the_dense_formula(name, graph, kernels):
    for method in ("auto", "exact"):
        for backend, tolerance in ((DOUBLE, 1e-9), (kernels, 2e-5)):
            net = network(GRAPHS[graph], X, f"model={name}", f"model.method={method}", backend=backend)
            weights = shaken(net)
            expected = dense_network(name, GRAPHS[graph], net.design, weights)
            assert_allclose(logits(net, weights)[0], expected, atol=tolerance * max(1, abs(expected).max()))


@pytest.mark.parametrize("order", [0, 1, 3, 20])
def test_deep_residual_chebyshev_of_any_order(order):
    words = "model=cheb", f"K={order}", "model.layers=4", "model.residual=true", "model.bias=true"
    net = network(GRAPHS["weighted"], sp.csr_array(X), *words)
    weights = shaken(net)
    assert_allclose(logits(net, weights)[0], dense_network("cheb", GRAPHS["weighted"], net.design, weights), 1e-6)


def test_the_self_loop_weight_adds_to_existing_loops():
    a = GRAPHS["weighted"]
    net = network(a, X, "model.layers=1", "model.self_loops=2.5")
    weights = shaken(net)
    assert_allclose(logits(net, weights)[0], normalized(a + 2.5 * np.eye(14)) @ X @ weights["0.weight"][0].numpy())


@pytest.mark.parametrize("name", ["gcn", "cheb", "sgc", "appnp"])
def test_equals_pyg_with_copied_weights(name):
    from torch_geometric import nn
    from torch_geometric.utils import dense_to_sparse

    a = random_graph(14, 6, weighted=True)
    x = torch.tensor(X).double()
    edges = dense_to_sparse(torch.tensor(a))
    net = network(a, X, f"model={name}", "K=3", "model.layers=1", "model.bias=true")
    weights = shaken(net)
    w = weights["0.weight"][0]
    bias = weights["0.bias"][0]
    if name == "appnp":
        expected = nn.APPNP(3, 0.1)(x @ w + bias, *edges)
    elif name == "cheb":
        conv = nn.ChebConv(5, 3, K=4).double()
        conv.bias.data = bias
        for linear, matrix in zip(conv.lins, w.chunk(4, 1), strict=True):
            linear.weight.data = matrix.T
        expected = conv(x, *edges, lambda_max=float(np.linalg.eigvalsh(np.eye(14) - normalized(a))[-1]))
    elif name == "gcn":
        conv = nn.GCNConv(5, 3)
        conv.lin.weight.data = w.T
        conv.bias.data = bias
        expected = conv(x, *edges)
    else:
        conv = nn.SGConv(5, 3, K=3)
        conv.lin.weight.data = w.T
        conv.lin.bias.data = bias
        expected = conv(x, *edges)
    assert_allclose(logits(net, weights)[0], expected.detach(), atol=1e-9)


@pytest.mark.parametrize("order", [0, 1, 2, 5])
def test_order_k_reaches_exactly_k_hops(order):
    impulse = np.eye(12, 1, dtype=np.float32)
    net = network(path(12), impulse, "model=cheb", f"K={order}", "model.layers=1")
    assert np.flatnonzero(np.abs(logits(net, shaken(net))[0]).sum(1)).max() == order


@pytest.mark.parametrize("sparse", [True, False])
@pytest.mark.parametrize(
    "words",
    ["model=gcn", "model=cheb K=3", "model=gcn model.layers=4 model.residual=true", "model=gpr K=3", "model=spectral"],
)
def test_pruning_changes_no_output_or_gradient_under_dropout(words, sparse, kernels):
    features = np.random.default_rng(0).standard_normal((200, 9)).clip(0).astype(np.float32)
    features = sp.csr_array(features) if sparse else features
    targets = np.array([3, 50, 51, 199])
    draw = Draw.of(np.array([4, 5]), 7)
    for backend, tolerance in ((DOUBLE, 1e-11), (kernels, 1e-4)):
        net = network(random_graph(200, 2), features, *words.split(), backend=backend)
        weights = {name: w.requires_grad_() for name, w in shaken(net, (4, 5)).items()}
        results = []
        assert "spectral" in words or len(net.view(targets).cascade.nodes) < 190
        with backend.ops() as ops:
            for nodes, rows in ((targets, np.arange(4)), (np.arange(200), targets)):
                out = net.forward(ops, weights, net.view(nodes), draw)[:, rows]
                gradients = torch.autograd.grad(out.sin().sum(), [*weights.values()])
                results.append([tensor.clone() for tensor in (out, *gradients)])
        assert not np.allclose(results[0][0].detach(), logits(net, weights, targets))
        torch.testing.assert_close(*results, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize(
    "words", ["model=cheb", "model=bernnet K=3", "model=spectral", "model=gcn model.bias=true", "model=jacobi K=3"]
)
def test_gradients_match_finite_differences(words):
    net = network(GRAPHS["weighted"], sp.csr_array(X), "model.hidden=3", *words.split())
    weights = shaken(net, (0, 1))
    view = net.view(np.arange(5))
    draw = Draw.of(np.arange(2), 1)
    with DOUBLE.ops() as ops:

        def loss(*values):
            out = net.forward(ops, dict(zip(weights, values, strict=True)), view, draw)
            return ops.cross_entropy(out, torch.arange(5) % 3, torch.arange(1.0, 6).double())[0]

        assert torch.autograd.gradcheck(loss, [w.requires_grad_() for w in weights.values()], fast_mode=True)


@pytest.mark.parametrize("graph", GRAPHS)
def test_the_free_response_is_one_gain_for_each_eigenspace(graph):
    """So the output is the same in any basis of an eigenspace, and for any numbering of the nodes."""
    rng = np.random.default_rng(0)
    a = GRAPHS[graph]
    net = network(a, X, "model=spectral", "model.layers=1")
    weights = shaken(net)
    values, u = np.linalg.eigh(np.eye(14) - normalized(a))
    distinct, space = np.unique(values.round(8) + 0.0, return_inverse=True)
    for i in range(len(distinct)):
        members = np.flatnonzero(space == i)
        rotation, _ = np.linalg.qr(rng.standard_normal((len(members), len(members))))
        u[:, members] = u[:, members] @ rotation
    expected = u * weights["0.theta"][0].numpy()[space] @ u.T @ X @ weights["0.weight"][0].numpy()
    assert weights["0.theta"].shape == (1, len(distinct))
    assert_allclose(logits(net, weights)[0], expected, atol=1e-9)

    order = rng.permutation(14)
    renumbered = network(a[order][:, order], X[order], "model=spectral", "model.layers=1")
    assert_allclose(logits(renumbered, weights)[0], expected[order], atol=1e-9)


def test_the_spline_is_linear_between_its_knots():
    a = GRAPHS["weighted"]
    net = network(a, X, "model=spectral", "model.layers=1", "model.response=spline")
    weights = shaken(net)
    values, u = np.linalg.eigh(np.eye(14) - normalized(a))
    gains = np.interp(values, np.linspace(0, 2, 8), weights["0.theta"][0])
    assert_allclose(logits(net, weights)[0], u * gains @ u.T @ X @ weights["0.weight"][0].numpy(), atol=1e-9)


def test_tuned_gcn_starts_as_the_layers_of_its_authors_do():
    from torch_geometric.nn import GCNConv

    net = network(GRAPHS["weighted"], X, "model=tuned_gcn", "model.layers=2", "model.hidden=512")
    torch.manual_seed(0)
    conv = GCNConv(512, 512)
    skip = torch.nn.Linear(512, 512)
    head = torch.nn.Linear(512, 3)
    ours = net.initial(np.array([0]))
    theirs = {"1.weight": conv.lin.weight, "1.bias": conv.bias, "1.skip": skip.weight, "2.weight": head.weight}
    for name, weight in theirs.items():
        assert ours[name].abs().max().item() == pytest.approx(weight.abs().max().item(), rel=0.02), name
    assert 0 < ours["2.bias"].abs().max() <= 512**-0.5
