import numpy as np
import pytest
from scipy.spatial import KDTree

from gcn_runner.data import neighbours
from gcn_runner.data.neighbours import nearest_neighbours, random_like

PIXELS = np.indices((28, 28)).reshape(2, -1).T


@pytest.mark.parametrize("block", [50, 10**6])
def test_the_graph_is_that_of_a_k_d_tree(block, monkeypatch):
    monkeypatch.setattr(neighbours, "BLOCK", block)
    points = np.random.default_rng(0).normal(size=(40, 5))
    distances, nearest = KDTree(points).query(points, range(2, 6))  # the first is the point itself
    weights = np.zeros((40, 40))
    np.put_along_axis(weights, nearest, np.exp(-((distances / distances[:, -1].mean()) ** 2)), axis=1)
    np.testing.assert_allclose(nearest_neighbours(points, 4).toarray(), np.maximum(weights, weights.T), rtol=1e-5)


def test_the_grid_of_pixels_has_the_published_number_of_edges():
    assert nearest_neighbours(PIXELS, 8).nnz == 2 * 3198


def test_equal_points_and_few_points_give_a_graph():
    assert np.array_equal(nearest_neighbours(np.ones((3, 2)), 8).toarray(), 1 - np.eye(3))
    assert nearest_neighbours(np.ones((1, 2)), 8).nnz == 0


def test_a_random_graph_has_as_many_edges_and_hardly_any_of_the_true_ones():
    grid = nearest_neighbours(PIXELS, 8)
    random = random_like(grid)
    assert random.nnz == grid.nnz
    assert not random.diagonal().any()
    assert (random != random.T).nnz == 0
    assert random.multiply(grid).nnz < 0.03 * grid.nnz
