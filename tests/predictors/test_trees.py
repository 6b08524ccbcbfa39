"""The trees against LightGBM's own training, their columns against dense formulas, and their stored text."""

import lightgbm
import numpy as np
import pytest
import scipy.sparse as sp
from graphs import GRAPHS
from numpy.testing import assert_allclose, assert_array_equal
from villages import village

from gcn_runner import UserError, train
from gcn_runner.data.graph import Graph
from gcn_runner.predictors.trees.columns import projection_of, table_of
from gcn_runner.predictors.trees.forest import parameters_of, sums_of
from gcn_runner.predictors.trees.text import Tree, text_of
from gcn_runner.settings.predictors import TreeSettings

# x₀ ≤ 0.5 gives 1. Otherwise x₁ ≤ 0 gives 2, and the rest 3.
TREE = Tree([0, 1], [0.5, 0.0], [-1, -2], [1, -3], [1.0, 2.0, 3.0])
ROWS = np.array([[0.5, 9], [1, 0], [1, 9]], np.float32)


def graph_of(adjacency, features):
    return Graph("test", sp.csr_array(adjacency, dtype=np.float32), features, np.zeros(len(adjacency)), ())


@pytest.mark.parametrize("name", GRAPHS)
def test_the_columns_are_those_of_the_formula(name):
    adjacency = GRAPHS[name]
    features = np.random.default_rng(0).standard_normal((14, 3)).astype(np.float32)
    degrees = adjacency.sum(axis=1, keepdims=True)
    values = np.hstack([features, degrees])
    averaging = adjacency / np.where(degrees > 0, degrees, 1)
    of_neighbours = [values[row > 0] if row.any() else np.zeros((1, 4)) for row in adjacency]
    least = [rows.min(axis=0) for rows in of_neighbours]
    greatest = [rows.max(axis=0) for rows in of_neighbours]
    expected = np.hstack([values, averaging @ values, least, greatest, averaging @ averaging @ values])
    assert_allclose(table_of(graph_of(adjacency, features), None, hops=2), expected, atol=1e-5)
    assert_array_equal(table_of(graph_of(adjacency, features), None, hops=0), features)


def test_the_projection_finds_the_leading_singular_vectors():
    features = (np.random.default_rng(0).standard_normal((14, 30)) * 0.6 ** np.arange(30)).astype(np.float32)
    projection = projection_of(graph_of(GRAPHS["weighted"], sp.csr_array(features)), components=3, hops=2)
    assert_allclose(abs(np.linalg.svd(features)[2][:3] @ projection), np.eye(3), atol=1e-3)


@pytest.mark.parametrize(("problem", "objective"), [("regression", "l2"), ("multilabel", "binary")])
def test_they_are_the_trees_that_lightgbm_grows_by_itself(problem, objective):
    graph = village(problem)
    rules = ("train.epochs=10", "train.stop=none", "train.keep=last", "model.column_share=1", "model.row_share=1")
    ours = train(graph, *rules, model="flat_trees", problem=problem, scaling="none").predictions[:, 0]

    parameters = parameters_of(TreeSettings(column_share=1, row_share=1), rate=0.05, seed=0, threads=1)
    labels = graph.y.reshape(graph.num_nodes, -1)[graph.train_mask, 0]
    rows = lightgbm.Dataset(graph.x[graph.train_mask].numpy(), labels.numpy())
    theirs = lightgbm.train(parameters | {"objective": objective}, rows, num_boost_round=10).predict(graph.x.numpy())
    if problem == "regression":
        # Two columns may cut the training rows alike, and rounding then decides where other rows go.
        assert_allclose(ours[graph.train_mask], theirs[graph.train_mask], rtol=1e-5)
    else:  # our probabilities may be calibrated, which keeps their order
        assert np.corrcoef(ours.argsort().argsort(), theirs.argsort().argsort())[0, 1] > 0.999


def test_with_identity_features_they_read_the_edges():
    graph = village()
    graph.x = None
    graph.num_nodes = len(graph.y)
    assert train(graph, "train.epochs=30", "model.components=4", model="trees").metrics["test_acc"]["mean"] > 0.8


def test_a_text_means_its_trees():
    lone_leaf = Tree([], [], [], [], [0.25])
    text = text_of([TREE, lone_leaf, TREE, TREE], columns=2, outputs=2).encode()
    assert_array_equal(sums_of(text, ROWS, outputs=2, threads=1), [[2, 1.25], [4, 2.25], [6, 3.25]])


@pytest.mark.parametrize(
    "text",
    [
        text_of([TREE._replace(split_feature=[0, 2])], 2, 1),
        text_of([TREE._replace(split_feature=[-1, 0])], 2, 1),
        text_of([TREE._replace(right_child=[1, 0])], 2, 1),
        text_of([TREE._replace(left_child=[-1, -4])], 2, 1),
        text_of([TREE._replace(threshold=[0.5])], 2, 1),
        text_of([Tree([], [], [], [], [])], 2, 1),
        text_of([TREE], 2, 1).replace("0.5", "half"),
        text_of([TREE], 2, 1)[:-20],
        text_of([], 2, 1),
    ],
    ids=["far column", "negative column", "cycle", "far leaf", "short", "no leaf", "word", "cut off", "no tree"],
)
def test_a_damaged_text_is_refused(text):
    with pytest.raises(UserError, match="trees are damaged"):
        sums_of(text.encode(), ROWS, outputs=1, threads=1)
