"""Laplacians, eigenbases and the signal API."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import torch
from graphs import GRAPHS, normalized, path, random_graph
from numpy.testing import assert_allclose

import gcn_runner
from gcn_runner import UserError, apply_filter, fourier_basis, laplacian
from gcn_runner.spectral import decompose, survey
from gcn_runner.spectral.decompose import eigenbasis
from gcn_runner.spectral.laplacian import largest_eigenvalue

K = np.arange(9)
CYCLE = path(9) + np.eye(9, k=8) + np.eye(9, k=-8)


@pytest.mark.parametrize(
    ("graph", "combinatorial", "normalized_values"),
    [
        (path(9), 2 - 2 * np.cos(np.pi * K / 9), 1 - np.cos(np.pi * K / 8)),
        (CYCLE, 2 - 2 * np.cos(2 * np.pi * K / 9), 1 - np.cos(2 * np.pi * K / 9)),
        (1 - np.eye(9), 9.0 * (K > 0), 9 / 8 * (K > 0)),
    ],
)
def test_closed_form_spectra(graph, combinatorial, normalized_values):
    assert_allclose(fourier_basis(graph, normalized=False).eigenvalues, np.sort(combinatorial), atol=1e-12)
    assert_allclose(fourier_basis(graph).eigenvalues, np.sort(normalized_values), atol=1e-12)
    assert_allclose(eigenbasis(sp.csr_array(graph)).spectrum, np.sort(normalized_values), atol=1e-12)


@pytest.mark.parametrize("graph", GRAPHS)
def test_round_trip_parseval_and_the_convolution_theorem(graph):
    basis, rng = fourier_basis(sp.coo_matrix(GRAPHS[graph])), np.random.default_rng(0)
    f, g = rng.standard_normal((14, 3)), rng.standard_normal(14)
    assert_allclose(basis.inverse(basis.transform(f)), f, atol=1e-12)
    assert_allclose((basis.transform(f) ** 2).sum(0), (f**2).sum(0))
    assert_allclose(basis.transform(basis.convolve(g, f)), basis.transform(g)[:, None] * basis.transform(f), atol=1e-12)
    assert_allclose(
        basis.eigenvectors * basis.eigenvalues @ basis.eigenvectors.T,
        np.eye(14) - normalized(GRAPHS[graph]),
        atol=1e-12,
    )


@pytest.mark.parametrize("seed", range(6))
def test_filters_match_the_matrix_exponential(seed):
    """Sparse random graphs have many components, and many leaves that share a neighbour."""
    a, f = random_graph(400, 1 + seed / 2, seed, weighted=seed % 2), np.random.default_rng(seed).standard_normal(400)
    expected = scipy.linalg.expm(-3 * (np.eye(400) - normalized(a))) @ f
    results = [apply_filter(a, lambda lam: np.exp(-3 * lam), f, K=order) for order in (None, 20, 6, 2)]
    exact, *errors = [np.abs(result - expected).max() for result in results]
    assert exact < 1e-11 and errors[0] < 1e-11 < errors[1] < errors[2]
    for loops in (0, 1):
        top = np.linalg.eigvalsh(np.eye(400) - normalized(a + loops * np.eye(400)))[-1]
        assert largest_eigenvalue(sp.csr_array(a), loops) == pytest.approx(top, abs=1e-7)


def test_pyg_data_and_tensors_are_taken():
    from torch_geometric.data import Data

    data = Data(edge_index=torch.tensor([[0, 1], [1, 2]]), num_nodes=3)
    assert laplacian(data, normalized=False).toarray().tolist() == [[1, -1, 0], [-1, 2, -1], [0, -1, 1]]
    assert_allclose(apply_filter(data, lambda lam: 2, torch.ones(3, requires_grad=True)), [2, 2, 2])
    with pytest.raises(UserError, match="each of the 3 nodes"):
        apply_filter(data, np.exp, [1, 2])


def test_a_rank_never_cuts_an_eigenspace():
    ring = sp.csr_array(np.roll(np.eye(600), 1, 0) + np.roll(np.eye(600), -1, 0))
    basis = eigenbasis(ring, rank=4)  # every eigenvalue but 0 comes twice
    assert not basis.exact
    assert_allclose(basis.spectrum, 1 - np.cos(2 * np.pi * np.array([0, 1, 1, 2, 2]) / 600), atol=1e-10)


def test_the_cache_goes_by_content_and_mends_itself(tmp_path, monkeypatch):
    solves, dense = [], decompose._dense
    monkeypatch.setattr(decompose, "_dense", lambda matrix: solves.append(1) or dense(matrix))
    first = eigenbasis(sp.csr_array(CYCLE), cache_dir=tmp_path)
    eigenbasis(sp.csr_array(CYCLE.copy()), cache_dir=tmp_path)
    assert len(solves) == 1
    (file,) = tmp_path.rglob("*.safetensors")
    file.write_bytes(file.read_bytes()[:-9] + b"corrupted")
    assert_allclose(eigenbasis(sp.csr_array(CYCLE), cache_dir=tmp_path).values, first.values)
    eigenbasis(sp.csr_array(CYCLE), 1.0, cache_dir=tmp_path)
    assert len(solves) == 3


def test_too_large_a_graph_is_refused_with_the_estimate():
    with pytest.raises(UserError, match=r"(?s)GB.*model\.rank"):
        eigenbasis(sp.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(300_000, 300_000), format="csr"))


def test_estimates_for_large_graphs_follow_the_exact_shares():
    a, labels = sp.csr_array(random_graph(600, 8)), np.arange(600) % 4 - 1
    for shares in (lambda basis: survey.eigenvalues(a, 0, basis), lambda basis: survey.label_energy(a, labels, basis)):
        exact, estimate = (np.cumsum(shares(basis)["shares"]) for basis in (eigenbasis(a), None))
        assert exact[-1] == pytest.approx(1) and np.abs(exact - estimate).max() < 0.015


def test_the_public_names():
    names = ["FourierBasis", "Result", "UserError", "apply_filter", "fourier_basis", "laplacian", "load", "train"]
    assert sorted(gcn_runner.__all__) == names and all(callable(getattr(gcn_runner, name)) for name in names)


@pytest.mark.parametrize(("nodes", "error"), [(2001, 1e-12), (20_001, 2e-7)])
@pytest.mark.parametrize("loops", [0, 1])
def test_lambda_max_of_a_long_odd_cycle(nodes, error, loops):
    ring = sp.diags_array([1.0] * 4, offsets=[1 - nodes, -1, 1, nodes - 1], shape=(nodes, nodes), format="csr")
    assert largest_eigenvalue(ring, loops) == pytest.approx((2 + 2 * np.cos(np.pi / nodes)) / (2 + loops), abs=error)
