"""Label propagation, ICA and Correct and Smooth, against PyG, scikit-learn and Table 2."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression, Ridge
from torch_geometric.nn import CorrectAndSmooth, LabelPropagation
from torch_geometric.utils import add_self_loops
from villages import dense_adjacency, village

from gcn_runner import train
from gcn_runner.predictors.ica import fitted_weights
from gcn_runner.predictors.labels import Labels
from gcn_runner.predictors.likelihood import Likelihood
from gcn_runner.predictors.smoothing import STEPS, Strengths, averaging, smoothed
from gcn_runner.targets.families import Categorical, Gaussian


def test_label_propagation_gives_the_classes_that_pygs_does():
    graph = village()
    theirs = LabelPropagation(num_layers=3, alpha=0.7)(
        graph.y, graph.edge_index, graph.train_mask, post_step=lambda x: x
    )
    ours = train(graph, "model.alpha=0.3", model="lp", K=3).probabilities
    is_reached = theirs.sum(dim=1).numpy() > 0
    assert_array_equal(ours.argmax(axis=1)[is_reached], theirs.argmax(dim=1)[is_reached])


def test_propagated_numbers_are_weighted_means_of_the_known_ones():
    graph = village("regression")
    graph.y = torch.column_stack([graph.y, -graph.y])
    graph.y[::8, 1] = torch.nan
    adjacency = dense_adjacency(graph)
    scale = np.maximum(adjacency.sum(axis=1), 1) ** -0.5
    filter = np.linalg.inv(np.eye(graph.num_nodes) - 0.5 * scale[:, None] * adjacency * scale)
    ours = train(graph, "model.alpha=0.5", model="lp", problem="regression").predictions
    for column, numbers in enumerate(graph.y.numpy().T):
        known = graph.train_mask.numpy() & ~np.isnan(numbers)
        weights = filter[:-1, known]
        mean = numbers[known].mean()
        assert_allclose(ours[:-1, column], 0.99 * weights @ numbers[known] / weights.sum(axis=1) + 0.01 * mean)
        assert ours[-1, column] == pytest.approx(mean)  # it has no edges


def test_the_linear_models_are_scikit_learns():
    graph = village()
    features = graph.x.numpy().astype(np.float64)
    classes = graph.y.numpy()
    penalties = np.full(features.shape[1], 4.0)

    logistic = LogisticRegression(C=1 / 4, tol=1e-8).fit(features, classes)
    ours = fitted_weights(sp.csr_array(features), Likelihood.of(Categorical(), np.eye(3)[classes]), penalties)
    assert_allclose(ours[:-1], logistic.coef_.T, atol=1e-3)

    ridge = Ridge(alpha=4).fit(features, classes)
    ours = fitted_weights(features, Likelihood.of(Gaussian(), classes[:, None] * 1.0), penalties)
    assert_allclose(ours[:, 0], [*ridge.coef_, ridge.intercept_], atol=1e-3)


def test_ica_minds_neither_the_features_units_nor_self_loops():
    changed = village()
    changed.x = changed.x * 1024
    changed.edge_index, _ = add_self_loops(changed.edge_index)
    plain = train(village(), model="ica", scaling="none").probabilities
    assert_allclose(train(changed, model="ica", scaling="none").probabilities, plain, atol=1e-3)


def test_correct_and_smooth_is_pygs_with_a_fixed_scale():
    graph = village()
    logits = torch.randn(graph.num_nodes, 3, generator=torch.Generator().manual_seed(0))
    operator = averaging(sp.csr_array(dense_adjacency(graph), dtype=np.float32))
    entries = operator.tocoo()
    edges = (torch.tensor(np.array([entries.col, entries.row])).long(), torch.tensor(entries.data))
    nodes = graph.train_mask.nonzero()[:, 0]

    step = CorrectAndSmooth(STEPS, 1.0, STEPS, 0.8, autoscale=False, scale=0.1)
    corrected = step.correct(logits.softmax(dim=1), graph.y[nodes], nodes, *edges)
    theirs = step.smooth(corrected, graph.y[nodes], nodes, *edges)
    labels = Labels(nodes.numpy(), np.eye(3)[graph.y[nodes]])
    (ours,) = smoothed(operator, Categorical(), logits.numpy(), labels, [Strengths(0.1, 0.8)])
    assert_allclose(np.exp(ours), theirs, atol=1e-3)


def test_correct_and_smooth_is_skipped_where_validation_gains_nothing():
    graph = village()
    graph.x = torch.eye(3)[graph.y]
    plain = train(graph, "train.epochs=60", model="mlp")
    tried = train(graph, "train.epochs=60", "model.smooth=true", model="mlp")
    assert tried.metrics["runs"][0]["smoothing"] == {"correction": 0, "smoothing": 0}
    assert_array_equal(tried.probabilities, plain.probabilities)


def test_a_torch_module_trains_as_it_does_without_the_step(tmp_path):
    train(village(), "train.epochs=10", model="sage", runs=3, output=tmp_path / "plain")
    train(village(), "train.epochs=10", "model.smooth=true", model="sage", runs=3, output=tmp_path / "smooth")
    assert (tmp_path / "smooth/history.csv").read_text() == (tmp_path / "plain/history.csv").read_text()


def test_table2_reruns_two_baselines_to_within_two_points(gcn, planetoid_dir):
    rows = gcn("experiment=table2", "model=lp,ica", "dataset=cora", "split=public", "runs=1").rows("table2.csv")
    rerun = [row for row in rows if row["ours"]]
    assert [float(row["published"]) for row in rerun] == [0.751, 0.68]
    assert all(float(row["ours"]) > float(row["published"]) - 0.02 for row in rerun)
    assert not {"ICA", "Label propagation"} & {row["method"] for row in rows}
