"""Signals from end to end: training, predicting, sweeps and Python."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gcn_runner
from gcn_runner.errors import UserError

NODES = 48
EXAMPLES = 240
GRAPH = nx.random_regular_graph(4, NODES, seed=0)
SMALL = ("model=chebnet", "model.widths=[8,8]", "model.hidden=16", "K=3", "train.lr=0.01", "device.threads=1")
BRIEF = (*SMALL, "train.epochs=2")
FILES = ("dataset=signals", "dataset.signals=x.csv")


def spectral_signals(peaks):
    """Gaussian signals with their energy near a frequency. All have the same energy, and their mean is zero."""
    frequencies, modes = np.linalg.eigh(nx.normalized_laplacian_matrix(GRAPH, range(NODES)).toarray())
    envelopes = np.exp(-((frequencies - peaks[:, None]) ** 2))
    signals = (np.random.default_rng(0).normal(size=envelopes.shape) * envelopes) @ modes.T
    return signals / signals.std(axis=1, keepdims=True)


LABELS = np.arange(EXAMPLES) % 2
SIGNALS = spectral_signals(np.where(LABELS, 0.7, 1.3))
ARRAYS = {"signals": SIGNALS, "labels": LABELS}
TABLE = pd.DataFrame(SIGNALS.round(4), columns=[str(node) for node in range(NODES)]).assign(label=LABELS)


def test_the_true_graph_beats_a_shuffled_one_where_the_class_lies_in_the_spectrum(kernels):
    order = np.random.default_rng(0).permutation(NODES)
    shuffled = nx.relabel_nodes(GRAPH, dict(enumerate(order.tolist())))

    def accuracy(graph):
        return gcn_runner.train(ARRAYS, graph, *SMALL, "train.epochs=12", runs=2).metrics["test_acc"]["mean"]

    true_accuracy = accuracy(GRAPH)
    assert true_accuracy > 0.9
    assert true_accuracy > accuracy(shuffled) + 0.2


def test_numbers_and_several_labels_are_learned_from_signals(kernels):
    peaks = np.random.default_rng(1).uniform(0.2, 1.8, EXAMPLES)
    signals = spectral_signals(peaks)

    def metrics(problem, labels):
        arrays = {"signals": signals, "labels": labels}
        return gcn_runner.train(arrays, GRAPH, *SMALL, "train.epochs=12", problem=problem).metrics

    assert metrics("regression", peaks)["test_r2"]["mean"] > 0.5
    assert metrics("multilabel", np.stack([peaks < 0.8, peaks > 1.3], axis=1))["test_roc_auc"]["mean"] > 0.8


@pytest.mark.parametrize("words", ["model.filter=nonparam", "model.filter=spline", "train.batch_size=null"])
def test_python_predicts_new_examples_in_any_form(kernels, words, caplog):
    edges = nx.to_pandas_edgelist(GRAPH)
    without_order = [word for word in BRIEF if not word.startswith("K=")]
    result = gcn_runner.train(TABLE, edges, *without_order, *words.split(), runs=2)
    new_rows = TABLE[:5].drop(columns="label")
    assert_allclose(result.predict(new_rows[new_rows.columns[::-1]]), result.probabilities[:5], atol=1e-5)
    assert_allclose(result.predict(new_rows.to_numpy()), result.probabilities[:5], atol=1e-5)
    assert not [record.message for record in caplog.records if record.levelname == "WARNING"]
    with pytest.raises(UserError, match="lacks 1 node that the model reads: '7'"):
        result.predict(new_rows.drop(columns="7"))


def test_mlp_ignores_the_graph(kernels):
    words = ("model=mlp", "model.hidden=8", "train.epochs=2")
    on_true_graph = gcn_runner.train(ARRAYS, GRAPH, *words).probabilities
    assert_allclose(gcn_runner.train(ARRAYS, nx.path_graph(NODES), *words).probabilities, on_true_graph)


def test_each_fold_keeps_its_own_graph_scaling_and_coarsening(gcn, monkeypatch):
    TABLE.to_csv(gcn.folder / "x.csv", index=False)
    run = gcn(*FILES, *BRIEF, "split=kfold", "split.count=3")
    assert "warning: The checkpoint" not in run.err
    again = gcn("task=predict", f"source={run.folder}", "embeddings=true")
    assert again.json("prediction.json")["test_acc"]["mean"] == pytest.approx(run.json()["test_acc"]["mean"])

    monkeypatch.setattr("gcn_runner.assembly.signals.graclus", None)  # the stored coarsening has to serve
    expected = [[float(row["p_0"]), float(row["p_1"])] for row in again.rows("predictions.csv")[-3:]]
    assert_allclose(gcn_runner.open(run.folder).predict(TABLE[-3:]), expected, atol=1e-5)


def test_a_sweep_tunes_each_model_and_describe_counts_the_examples(gcn):
    TABLE.to_csv(gcn.folder / "x.csv", index=False)
    sweep = gcn("-m", *FILES, "model=gc10,mlp", "train.epochs=1", "tune=quick", "tune.trials=2", "device.threads=1")
    assert {row["model"]: row["status"] for row in sweep.rows()} == {"gc10": "ok", "mlp": "ok"}
    description = gcn(*FILES, "task=describe").json("description.json")
    assert [description[count] for count in ("examples", "nodes", "edges")] == [EXAMPLES, NODES, None]


def test_models_and_data_of_different_kinds_are_refused(gcn):
    TABLE.to_csv(gcn.folder / "x.csv", index=False)
    gcn.refuses(*FILES, saying="Use model=chebnet")
    gcn.refuses("dataset=karate", "model=gc10", saying="dataset=signals")
    gcn.refuses(*FILES, "task=spectrum", saying="many signals")


def test_the_experiment_says_how_long_it_takes_and_sets_ours_beside_the_published(gcn, mnist_dir):
    few = ("split=random", "split.per_class=3", "split.val=10", "split.test=10", "train.epochs=1")
    done = gcn("experiment=defferrard", f"data_dir={mnist_dir}", "model=gc10", "model.filter=chebyshev", *few)
    assert done.err.startswith("This will take about")
    lines = done.rows("defferrard.csv")
    assert [line["published"] for line in lines][2::2] == ["0.9748", "0.9715", "0.9539"]
    assert [bool(line["ours"]) for line in lines] == [False, False, True, False, False, False, False]
