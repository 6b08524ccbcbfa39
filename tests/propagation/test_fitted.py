"""Fitted filters against dense formulas and the eigenbasis, and learned arguments against finite differences."""

import logging

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import torch
from graphs import DOUBLE, GRAPHS, network, normalized, random_graph, settings, shaken
from numpy.testing import assert_allclose

from gcn_runner import UserError
from gcn_runner.assembly.models import blueprint_of
from gcn_runner.propagation.bind import bind
from gcn_runner.spectral import decompose

ADJACENCY = random_graph(40, 3, weighted=True)
FEATURES = np.random.default_rng(0).standard_normal((40, 5))
TARGETS = np.array([7, 3, 21, 30])
LEARNED = {"heat": "[t]", "ppr": "[alpha]", "bandpass": "[centre,width]", "wavelets": "[scales]"}


def dense_terms(name, adjacency):
    """The library's filters at their default settings, by SciPy's matrix functions."""
    eye = np.eye(len(adjacency))
    laplacian = eye - normalized(adjacency)
    if name == "heat":
        return [scipy.linalg.expm(-2 * laplacian)]
    if name == "ppr":
        return [0.1 * np.linalg.inv(eye - 0.9 * normalized(adjacency + eye))]
    if name == "bandpass":
        distance = (laplacian - 0.5 * eye) / 0.25
        return [scipy.linalg.expm(-distance @ distance / 2)]
    hats = [s * laplacian @ scipy.linalg.expm(eye - s * laplacian) for s in (1, 2, 4)]
    return [scipy.linalg.expm(-4 * laplacian), *hats]


def bound(adjacency, *words):
    blueprint = blueprint_of(settings(*words).effective_model, [])
    return bind(blueprint.filter, sp.csr_array(adjacency), DOUBLE, blueprint.design)


def matrix_of(propagator, term, nodes):
    z = torch.zeros(1, nodes, propagator.filter.terms, nodes, dtype=torch.float64)
    z[0, :, term] = torch.eye(nodes)
    (filter_once,) = propagator.cascade(np.arange(nodes), 1).passes
    with DOUBLE.ops() as ops:
        return filter_once(ops, z, None)[0].numpy()


def outputs_and_gradients(net, weights):
    """The gradients are of Σ sin(outputs), for each seed."""
    weights = {name: w.detach().clone().requires_grad_() for name, w in weights.items()}
    with net.backend.ops() as ops:
        outputs = net.forward(ops, weights, net.view(TARGETS))
        gradients = torch.autograd.grad(outputs.sin().sum(), list(weights.values()))
        copies = {name: gradient.numpy().copy() for name, gradient in zip(weights, gradients, strict=True)}
        return outputs.detach().numpy().copy(), copies


def different_for_each_seed(net):
    weights = shaken(net, seeds=(0, 1))
    for name, start in net.initial(np.array([0, 1])).items():
        if name.startswith("learned."):
            weights[name] = start * start.new_tensor([[1.0], [1.2]])
    return weights


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("name", LEARNED)
@pytest.mark.parametrize(("method", "tolerance"), [("auto", 1e-4), ("exact", 1e-11)])
def test_the_library_is_within_the_tolerance_of_its_formulas(graph, name, method, tolerance):
    propagator = bound(GRAPHS[graph], f"model={name}", f"model.method={method}")
    assert (propagator.filter.fit is None) == (method == "exact")
    for term, expected in enumerate(dense_terms(name, GRAPHS[graph])):
        assert np.linalg.norm(matrix_of(propagator, term, 14) - expected, 2) <= tolerance


@pytest.mark.parametrize("name", LEARNED)
@pytest.mark.parametrize("learns", [False, True])
def test_outputs_and_gradients_equal_those_of_the_eigenbasis(name, learns):
    words = [f"model={name}", "model.tolerance=1e-9"]
    if learns:
        words.append(f"model.learn={LEARNED[name]}")
    fitted = network(ADJACENCY, FEATURES, *words)
    weights = different_for_each_seed(fitted)
    outputs, gradients = outputs_and_gradients(fitted, weights)
    exact_outputs, exact_gradients = outputs_and_gradients(
        network(ADJACENCY, FEATURES, *words, "model.method=exact"), weights
    )
    assert_allclose(outputs, exact_outputs, atol=1e-6)
    for key, expected in exact_gradients.items():
        assert_allclose(gradients[key], expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("name", LEARNED)
@pytest.mark.parametrize("method", ["chebyshev", "exact"])
def test_the_gradients_of_learned_arguments_equal_finite_differences(name, method):
    net = network(ADJACENCY, FEATURES, f"model={name}", f"model.learn={LEARNED[name]}", f"model.method={method}")
    weights = different_for_each_seed(net)
    _, gradients = outputs_and_gradients(net, weights)

    def loss(key, index, step):
        moved = weights[key].clone()
        moved[index] += step
        outputs, _ = outputs_and_gradients(net, weights | {key: moved})
        return np.sin(outputs).sum()

    for argument in LEARNED[name].strip("[]").split(","):
        key = f"learned.{argument}"
        for index in np.ndindex(gradients[key].shape):
            slope = (loss(key, index, 1e-6) - loss(key, index, -1e-6)) / 2e-6
            assert abs(slope) > 1e-4
            assert gradients[key][index] == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize("name", ["heat", "wavelets"])
def test_the_kernels_give_the_same_gradients(name, kernels):
    words = f"model={name}", f"model.learn={LEARNED[name]}"
    plain = network(ADJACENCY, FEATURES, *words)
    weights = different_for_each_seed(plain)
    _, expected = outputs_and_gradients(plain, weights)
    compiled = network(ADJACENCY, FEATURES.astype(np.float32), *words, backend=kernels)
    _, gradients = outputs_and_gradients(compiled, {key: w.float() for key, w in weights.items()})
    for key, gradient in gradients.items():
        assert_allclose(gradient, expected[key], atol=1e-4 * np.abs(expected[key]).max())


def test_a_fit_of_order_k_reads_k_hops():
    path = np.eye(30, k=1) + np.eye(30, k=-1)
    propagator = bound(path, "model=heat", "model.K=3")
    assert propagator.cascade(np.array([0]), 2).nodes.tolist() == [0, 1, 2, 3, 4, 5, 6]


def test_a_fitted_spline_nears_the_exact_one_as_k_grows():
    spline = "model=spectral", "model.response=spline"
    exact = network(ADJACENCY, FEATURES, *spline)
    weights = shaken(exact)
    expected, _ = outputs_and_gradients(exact, weights)
    errors = []
    for order in (10, 100):
        fitted = network(ADJACENCY, FEATURES, *spline, "model.method=chebyshev", f"model.K={order}")
        errors.append(np.abs(outputs_and_gradients(fitted, weights)[0] - expected).max())
    assert errors[1] < errors[0] / 5
    assert errors[1] < 0.02 * np.abs(expected).max()


def test_a_graph_that_is_too_large_for_the_eigenbasis_is_fitted(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "gcn_runner")
    words = "model=heat", "model.degree=null"
    assert bound(ADJACENCY, *words).filter.fit is None

    monkeypatch.setattr(decompose, "LARGEST_BLOCK", 10)
    assert bound(ADJACENCY, *words).filter.fit.order == 6
    assert "too large for its eigenbasis" in caplog.text
    for unfitted in (["model=heat", "model.method=exact"], ["model=spectral"]):
        with pytest.raises(UserError, match="past the limit"):
            bound(ADJACENCY, *unfitted)
