"""Networks for signals against the dense formulas, in outputs and gradients."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from scipy.interpolate import BSpline
from scipy.stats import kstest, truncnorm

from gcn_runner.assembly.models import blueprint_of
from gcn_runner.errors import UserError
from gcn_runner.nn.architectures import pooling_levels
from gcn_runner.nn.row_network import SIGNALS_IN_PIECE, RowNetwork
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Draw
from gcn_runner.propagation import convolution
from gcn_runner.propagation.pyramid import Pyramid
from gcn_runner.spectral.coarsening import graclus
from gcn_runner.words import compose_settings

NODES = 30
CHANNELS = 2
OUTPUTS = 3
SEEDS = np.array([3, 4])
SMALL = ["model.network=chebnet", "model.widths=[3,4]", "model.pooling=[4,2]", "model.hidden=5", "model.bias=true"]
FLOAT64 = Backend(torch.device("cpu"), dtype=torch.float64)


def adjacency():
    """Weighted, with two components and two isolated nodes."""
    rng = np.random.default_rng(0)
    parts = [np.triu(rng.random((size, size)) * (rng.random((size, size)) < 0.4), 1) for size in (18, 10)]
    upper = sp.block_diag([*parts, np.zeros((2, 2))]).toarray()
    return sp.csr_array(upper + upper.T)


def network(words, backend=FLOAT64, examples=7):
    settings = compose_settings([*words, *SMALL, "model.dropout=0", "model.init=defferrard"])
    blueprint = blueprint_of(settings.effective_model, ())
    design = blueprint.design
    coarsening = graclus(adjacency(), pooling_levels(design)[-1], 0)
    signals = np.random.default_rng(1).normal(size=(examples, NODES * CHANNELS))
    pyramid = Pyramid(blueprint.filter, coarsening, design, backend)
    return RowNetwork.on_signals(design, pyramid, signals, OUTPUTS, backend)


def laplacian(graph):
    weights = graph.toarray()
    degrees = weights.sum(axis=1)
    scale = 1 / np.sqrt(np.where(degrees > 0, degrees, 1))
    return torch.tensor(np.eye(len(weights)) - scale[:, None] * weights * scale)


def chebyshev(lap, weights, layer):
    terms = [torch.eye(len(lap)).double(), lap - torch.eye(len(lap))]
    while len(terms) <= 4:
        terms.append(2 * terms[1] @ terms[-1] - terms[-2])
    return terms


def spline(lap, weights, layer):
    values, vectors = np.linalg.eigh(lap.numpy())
    knots = [0, 0, 0, 0, 0.5, 1, 1, 1, 1]
    table = BSpline.design_matrix((values / values.max()).clip(0, 1), knots, 3).toarray()
    return [torch.tensor(vectors * term @ vectors.T) for term in table.T]


def nonparam(lap, weights, layer):
    values, vectors = np.linalg.eigh(lap.numpy())
    values = values.round(8)
    return [torch.tensor(vectors * (values == value) @ vectors.T) for value in np.unique(values)]


def gpr(lap, weights, layer):
    step = torch.eye(len(lap)) - lap
    return [sum(theta * step.matrix_power(k) for k, theta in enumerate(weights[f"{layer}.theta"]))]


def heat(lap, weights, layer):
    (t,) = (values for name, values in weights.items() if name.endswith(".t"))
    return [torch.matrix_exp(-t * lap)]


def dense_chebnet(model, weights, terms_of):
    """For one seed. It pools by the parents, a level at a time, after the bias and ReLU."""
    coarsening = model.propagator.coarsening
    x = torch.tensor(model.features).view(-1, NODES, CHANNELS)
    for layer, levels in enumerate([(0, 1), (2,)]):
        terms = terms_of(laplacian(coarsening.graph(levels[0])), weights, layer)
        x = sum(term @ x @ matrix for term, matrix in zip(terms, weights[f"{layer}.weight"], strict=True))
        x = (x + weights[f"{layer}.bias"]).relu()
        for level in levels:
            parents = coarsening.parents[level]
            x = torch.stack([x[:, parents == parent].amax(1) for parent in np.unique(parents)], dim=1)
    hidden = (x.flatten(1) @ weights["2.weight"] + weights["2.bias"]).relu()
    return hidden @ weights["3.weight"] + weights["3.bias"]


def assert_matches_dense(model, terms_of, tolerance):
    weights = {name: values.requires_grad_() for name, values in model.initial(SEEDS).items()}
    view = model.view(np.arange(len(model.features)), training=True)
    with model.backend.ops() as ops:
        outputs = model.forward(ops, weights, view, Draw.of(SEEDS))
        gradients = ops.gradients(outputs.square().sum((1, 2)), list(weights.values()))
        for seed in range(len(SEEDS)):
            of_seed = {name: values[seed].detach().double().requires_grad_() for name, values in weights.items()}
            expected = dense_chebnet(model, of_seed, terms_of)
            torch.testing.assert_close(outputs[seed].double(), expected, atol=tolerance, rtol=tolerance)
            dense_gradients = torch.autograd.grad(expected.square().sum(), list(of_seed.values()))
            for gradient, dense_gradient in zip(gradients, dense_gradients, strict=True):
                assert dense_gradient.abs().max() > 10 * tolerance
                torch.testing.assert_close(gradient[seed].double(), dense_gradient, atol=tolerance, rtol=tolerance)


CHEBYSHEV = ["model=mlp", "model.filter=chebyshev", "model.K=4"]


@pytest.mark.parametrize("way", ["recurrence", "eigenbasis"])
@pytest.mark.parametrize(
    ("words", "terms_of"),
    [
        (CHEBYSHEV, chebyshev),
        (["model=mlp", "model.filter=gpr", "model.K=3", "+model.self_loops=0"], gpr),
        (["model=heat", "model.learn=[t]", "model.tolerance=1e-10"], heat),
    ],
)
def test_a_polynomial_gives_the_dense_formula_either_way(words, terms_of, way, monkeypatch):
    monkeypatch.setattr(convolution, "SPARSE_COST", {"recurrence": -1e9, "eigenbasis": 1e9}[way])
    assert_matches_dense(network(words), terms_of, 1e-8)


def test_the_kernels_give_the_dense_formula(kernels, monkeypatch):
    monkeypatch.setattr(convolution, "SPARSE_COST", -1e9)
    assert_matches_dense(network(CHEBYSHEV, kernels), chebyshev, 1e-5)


@pytest.mark.parametrize(
    ("words", "terms_of"), [(["model.filter=spline", "model.K=4"], spline), (["model.filter=nonparam"], nonparam)]
)
def test_a_filter_with_no_degree_gives_the_dense_formula(words, terms_of):
    assert_matches_dense(network(["model=mlp", *words]), terms_of, 1e-8)


def test_evaluating_in_pieces_changes_nothing():
    model = network(CHEBYSHEV, examples=2 * SIGNALS_IN_PIECE + 5)
    weights = model.initial(SEEDS[:1])
    examples = np.random.default_rng(0).permutation(len(model.features))
    with model.backend.ops() as ops:
        outputs = model.forward(ops, weights, model.view(examples))
    expected = dense_chebnet(model, {name: values[0] for name, values in weights.items()}, chebyshev)
    torch.testing.assert_close(outputs[0], expected[examples])


def test_weights_start_as_the_authors_do():
    weights = network(CHEBYSHEV).initial(np.arange(20))
    assert kstest(weights["2.weight"].flatten(), truncnorm(-2, 2, scale=0.1).cdf).pvalue > 0.01
    torch.testing.assert_close(weights["0.bias"], torch.full_like(weights["0.bias"], 0.1))


@pytest.mark.parametrize(("pooling", "message"), [("[4,3]", "powers of 2"), ("[4]", "as long as each other")])
def test_pooling_sizes_that_make_no_tree_are_refused(pooling, message):
    settings = compose_settings(["model.network=chebnet", f"model.pooling={pooling}"])
    with pytest.raises(UserError, match=message):
        pooling_levels(blueprint_of(settings.model, ()).design)
