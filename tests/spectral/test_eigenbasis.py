"""Eigenbases, λmax, and the estimates that stand in for them on large graphs."""

import numpy as np
import pytest
import scipy.sparse as sp
from graphs import normalized, random_graph
from numpy.testing import assert_allclose

from gcn_runner import UserError
from gcn_runner.spectral import decompose, survey
from gcn_runner.spectral.decompose import eigenbasis
from gcn_runner.spectral.laplacian import largest_eigenvalue


def ring(nodes):
    return sp.diags_array([1.0] * 4, offsets=[1 - nodes, -1, 1, nodes - 1], shape=(nodes, nodes), format="csr")


def test_a_rank_never_cuts_an_eigenspace():
    basis = eigenbasis(ring(600), rank=4)  # every eigenvalue but 0 comes twice
    assert not basis.exact
    assert_allclose(basis.spectrum, 1 - np.cos(2 * np.pi * np.array([0, 1, 1, 2, 2]) / 600), atol=1e-10)


def test_the_cache_goes_by_content_and_mends_itself(tmp_path, monkeypatch):
    solved = []
    solve = decompose._dense

    def counted_solve(matrix):
        solved.append(matrix)
        return solve(matrix)

    monkeypatch.setattr(decompose, "_dense", counted_solve)
    first = eigenbasis(ring(9), cache_dir=tmp_path)
    eigenbasis(ring(9), cache_dir=tmp_path)
    assert len(solved) == 1

    (file,) = tmp_path.rglob("*.safetensors")
    file.write_bytes(file.read_bytes()[:-9] + b"corrupted")
    assert_allclose(eigenbasis(ring(9), cache_dir=tmp_path).values, first.values)
    eigenbasis(ring(9), self_loops=1.0, cache_dir=tmp_path)
    assert len(solved) == 3


def test_too_large_a_graph_is_refused_with_the_estimate():
    long_path = sp.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(300_000, 300_000), format="csr")
    with pytest.raises(UserError, match=r"(?s)GB.*model\.rank"):
        eigenbasis(long_path)


def test_estimates_for_large_graphs_follow_the_exact_shares():
    adjacency = sp.csr_array(random_graph(600, 8))
    basis = eigenbasis(adjacency)
    labels = np.tile([[np.nan, np.nan], [1, 0], [0, 1]], (200, 1))
    pairs = [
        (survey.eigenvalues(adjacency, 0, basis), survey.eigenvalues(adjacency, 0, None)),
        (survey.label_energy(adjacency, labels, basis), survey.label_energy(adjacency, labels, None)),
    ]
    for exact, estimate in pairs:
        assert sum(exact["shares"]) == pytest.approx(1)
        assert np.abs(np.cumsum(exact["shares"]) - np.cumsum(estimate["shares"])).max() < 0.015


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("loops", [0, 1])
def test_lambda_max_of_a_random_graph(seed, loops):
    adjacency = random_graph(400, 1 + seed / 2, seed, weighted=seed % 2)
    laplacian = np.eye(400) - normalized(adjacency + loops * np.eye(400))
    expected = np.linalg.eigvalsh(laplacian)[-1]
    assert largest_eigenvalue(sp.csr_array(adjacency), loops) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(("nodes", "error"), [(2001, 1e-12), (20_001, 2e-7)])
@pytest.mark.parametrize("loops", [0, 1])
def test_lambda_max_of_a_long_odd_cycle(nodes, error, loops):
    expected = (2 + 2 * np.cos(np.pi / nodes)) / (2 + loops)
    assert largest_eigenvalue(ring(nodes), loops) == pytest.approx(expected, abs=error)
