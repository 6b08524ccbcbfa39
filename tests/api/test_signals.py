"""`laplacian`, `fourier_basis` and `apply_filter`, against closed forms and dense matrices."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import torch
from graphs import GRAPHS, normalized, path, random_graph
from numpy.testing import assert_allclose

import gcn_runner
from gcn_runner import UserError, apply_filter, fourier_basis, laplacian
from gcn_runner.spectral.decompose import eigenbasis

INDEX = np.arange(9)
CYCLE = path(9) + np.eye(9, k=8) + np.eye(9, k=-8)
COMPLETE = 1 - np.eye(9)


@pytest.mark.parametrize(
    ("graph", "combinatorial_values", "normalized_values"),
    [
        (path(9), 2 - 2 * np.cos(np.pi * INDEX / 9), 1 - np.cos(np.pi * INDEX / 8)),
        (CYCLE, 2 - 2 * np.cos(2 * np.pi * INDEX / 9), 1 - np.cos(2 * np.pi * INDEX / 9)),
        (COMPLETE, np.where(INDEX > 0, 9, 0), np.where(INDEX > 0, 9 / 8, 0)),
    ],
)
def test_closed_form_spectra(graph, combinatorial_values, normalized_values):
    assert_allclose(fourier_basis(graph, normalized=False).eigenvalues, np.sort(combinatorial_values), atol=1e-12)
    assert_allclose(fourier_basis(graph).eigenvalues, np.sort(normalized_values), atol=1e-12)
    assert_allclose(eigenbasis(sp.csr_array(graph)).spectrum, np.sort(normalized_values), atol=1e-12)


@pytest.mark.parametrize("name", GRAPHS)
def test_round_trip_parseval_and_the_convolution_theorem(name):
    basis = fourier_basis(sp.coo_matrix(GRAPHS[name]))
    rng = np.random.default_rng(0)
    signal = rng.standard_normal((14, 3))
    kernel = rng.standard_normal(14)
    amplitudes = basis.transform(signal)

    assert_allclose(basis.inverse(amplitudes), signal, atol=1e-12)
    assert_allclose((amplitudes**2).sum(0), (signal**2).sum(0))
    product = basis.transform(kernel)[:, None] * amplitudes
    assert_allclose(basis.transform(basis.convolve(kernel, signal)), product, atol=1e-12)
    rebuilt = basis.eigenvectors @ np.diag(basis.eigenvalues) @ basis.eigenvectors.T
    assert_allclose(rebuilt, np.eye(14) - normalized(GRAPHS[name]), atol=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_filters_match_the_matrix_exponential(seed):
    """Sparse random graphs have many components, and many leaves that share a neighbour."""
    adjacency = random_graph(400, 1 + seed / 2, seed, weighted=seed % 2)
    signal = np.random.default_rng(seed).standard_normal(400)
    expected = scipy.linalg.expm(-3 * (np.eye(400) - normalized(adjacency))) @ signal

    def error(order):
        filtered = apply_filter(adjacency, lambda lam: np.exp(-3 * lam), signal, K=order)
        return np.abs(filtered - expected).max()

    assert error(None) < 1e-11
    assert error(20) < 1e-11 < error(6) < error(2)


@pytest.mark.parametrize("order", [None, 2])
@pytest.mark.parametrize("shape", [(14,), (14, 3)])
def test_each_term_has_its_result(order, shape):
    s = normalized(GRAPHS["weighted"])
    signal = np.random.default_rng(0).standard_normal(shape)
    results = apply_filter(GRAPHS["weighted"], lambda lam: [3, 1 - lam, (1 - lam) ** 2], signal, K=order)
    assert_allclose(results, np.stack([3 * signal, s @ signal, s @ s @ signal]), atol=1e-12, strict=True)


def test_pyg_data_and_tensors_are_taken():
    from torch_geometric.data import Data

    data = Data(edge_index=torch.tensor([[0, 1], [1, 2]]), num_nodes=3)
    assert laplacian(data, normalized=False).toarray().tolist() == [[1, -1, 0], [-1, 2, -1], [0, -1, 1]]
    assert_allclose(apply_filter(data, lambda lam: 2, torch.ones(3, requires_grad=True)), [2, 2, 2])
    with pytest.raises(UserError, match="each of the 3 nodes"):
        apply_filter(data, np.exp, [1, 2])


def test_a_networkx_graph_is_taken_with_its_weights():
    import networkx as nx

    graph = nx.relabel_nodes(nx.karate_club_graph(), "member {}".format)
    expected = nx.normalized_laplacian_matrix(graph).toarray()
    assert_allclose(laplacian(graph).toarray(), expected, atol=1e-12)
    assert_allclose(fourier_basis(graph).eigenvalues, np.linalg.eigvalsh(expected), atol=1e-12)
    assert_allclose(apply_filter(graph, lambda lam: lam, np.eye(34)), expected, atol=1e-12)


def test_the_public_names():
    names = ["FourierBasis", "Result", "UserError", "apply_filter", "fourier_basis", "laplacian", "load", "train"]
    assert sorted(gcn_runner.__all__) == names
    assert all(callable(getattr(gcn_runner, name)) for name in names)
