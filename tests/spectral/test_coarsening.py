import numpy as np
import pytest
import scipy.sparse as sp

from gcn_runner.spectral.coarsening import MISSING, Coarsening, graclus


def awkward_graph(seed):
    """Weighted, with several components, a star, isolated nodes and a self-loop."""
    rng = np.random.default_rng(seed)
    parts = [np.triu(rng.random((size, size)) * (rng.random((size, size)) < 0.3), 1) for size in (17, 9)]
    star = np.zeros((6, 6))
    star[0, 1:] = 2
    upper = sp.block_diag([*parts, star, np.diag([1.0, 0, 0])]).toarray()
    return sp.csr_array(upper + upper.T)


@pytest.mark.parametrize("seed", range(5))
def test_each_level_is_a_maximal_matching_whose_weights_are_sums(seed):
    coarsening = graclus(awkward_graph(seed), 4, seed)
    for level, parents in enumerate(coarsening.parents):
        fine = coarsening.graph(level).toarray()
        np.fill_diagonal(fine, 0)
        members = [np.flatnonzero(parents == parent) for parent in range(parents.max() + 1)]
        alone = [group[0] for group in members if len(group) == 1]
        assert {len(group) for group in members} <= {1, 2}
        assert all(fine[tuple(group)] > 0 for group in members if len(group) == 2)
        assert not fine[np.ix_(alone, alone)].any()

        sums = np.array([[fine[np.ix_(rows, columns)].sum() for columns in members] for rows in members])
        np.fill_diagonal(sums, 0)
        np.testing.assert_allclose(coarsening.graph(level + 1).toarray(), sums)


def test_a_node_joins_the_neighbour_with_the_largest_normalized_cut():
    """Node 0 has its heavier edge to the hub 1, but 3 · (1/5 + 1/103) is less than 2 · (1/5 + 1/2)."""
    upper = np.zeros((4, 4))
    upper[0, 1] = 3
    upper[0, 2] = 2
    upper[1, 3] = 100
    for seed in range(10):
        (parents,) = graclus(sp.csr_array(upper + upper.T), 1, seed).parents
        assert parents[0] == parents[2] != parents[1] == parents[3]


@pytest.mark.parametrize(("fine", "coarse"), [(0, 1), (0, 3), (2, 4)])
def test_the_tree_order_lists_each_node_once_under_its_ancestor(fine, coarse):
    coarsening = graclus(awkward_graph(0), 4, 0)
    table = coarsening.descendants(fine, coarse)
    ancestors = np.arange(len(coarsening.parents[fine]))
    for parents in coarsening.parents[fine:coarse]:
        ancestors = parents[ancestors]
    assert table.shape == (ancestors.max() + 1, 2 ** (coarse - fine))
    assert (table[:, 0] != MISSING).all()
    for ancestor, row in enumerate(table):
        assert sorted(row[row != MISSING]) == np.flatnonzero(ancestors == ancestor).tolist()


def test_the_seed_decides_the_coarsening_and_arrays_keep_it():
    graph = awkward_graph(0)
    order = graclus(graph, 3, 1).descendants(0, 3)
    restored = Coarsening.from_arrays(graph, graclus(graph, 3, 1).to_arrays())
    assert np.array_equal(restored.descendants(0, 3), order)
    assert not np.array_equal(graclus(graph, 3, 2).descendants(0, 3), order)


def test_a_graph_without_edges_does_not_shrink():
    assert graclus(sp.csr_array((5, 5)), 2, 0).graph(2).shape == (5, 5)
