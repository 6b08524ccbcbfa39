"""Loading, training and predicting from Python, which is also the quickest way to try a whole job."""

import json
import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from command import ROOT
from graphs import POLYNOMIALS, data
from numpy.testing import assert_allclose, assert_array_equal

from gcn_runner import UserError, load, train


class Net(torch.nn.Module):
    def __init__(self, in_channels, out_channels, extra=0):
        super().__init__()
        self.unused = torch.nn.Parameter(torch.ones(()))
        self.layers = torch.nn.Sequential(
            torch.nn.LazyLinear(8),
            torch.nn.BatchNorm1d(8),
            torch.nn.Dropout(),
            torch.nn.Linear(8, out_channels + extra),
        )

    def forward(self, x, edge_index, edge_weight=None):
        return self.layers(x) * (1 if edge_weight is None else edge_weight.mean())


def test_load_gives_what_the_command_trains_on(gcn):
    words = "dataset=sbm", "dataset.nodes=200", "dataset.features=40"
    ours = train(load(*words), "train.epochs=10", scaling="none").metrics
    assert ours["runs"] == gcn(*words, "train.epochs=10").json()["runs"]


def test_a_module_gives_a_seed_the_same_result_alone_and_leaves_the_generator_alone():
    state = torch.get_rng_state()
    many, one = (train(data(), "train.epochs=30", model=Net, **own) for own in ({"runs": 3}, {"seed": 2}))
    assert many.metrics["runs"][2] == one.metrics["runs"][0] and one.metrics["model"] == "Net"
    assert torch.equal(state, torch.get_rng_state()) and many.metrics["test_acc"]["mean"] > 0.7
    assert_array_equal(one.predict(data()), one.probabilities)
    weighted = data()
    weighted.edge_weight = torch.full((84,), 3.0)
    assert (one.predict(weighted).max(1) > one.probabilities.max(1)).all()


def test_pygs_own_models_work_as_they_are_under_any_objective(tmp_path):
    words = (
        "model.module=torch_geometric.nn.models:GraphSAGE",
        "model.filter=null",
        "train=consistency",
        "train.epochs=25",
    )
    result = train(data(), *words, model="mlp", args={"hidden_channels": 8, "num_layers": 2}, output=tmp_path)
    assert result.metrics["test_acc"]["mean"] > 0.7 and result.metrics == json.loads(
        (tmp_path / "metrics.json").read_text()
    )


@pytest.mark.parametrize(
    ("settings", "saying"),
    [
        ({"model": Net, "args": {"extra": 1}}, r"shape \[90, 4\].\nIt should return outputs of shape \[90, 3\]"),
        ({"model": Net, "args": {"extr": 1}}, "does not fit model.args.*extr"),
        ({"model": Net, "args": {"extra": len}}, "functools.partial"),
        ({"model": torch.nn.Identity()}, "pass the class"),
        ({"train.monitor": "auc"}, "needs two classes, and there are 3"),
        ({"model.norm": "group"}, "model.norm=group should be"),
    ],
)
def test_mistakes(settings, saying):
    with pytest.raises(UserError, match=saying):
        train(data(), **settings)


@pytest.mark.parametrize("model", [*POLYNOMIALS, "spectral", "gcn2", "dagnn", "tuned_gcn"])
def test_every_model_predicts_its_own_test_score_and_is_finite_with_no_edges(model):
    graph = data()
    graph.train_mask, graph.val_mask, graph.test_mask = (torch.arange(90) // 30 == part for part in range(3))
    result = train(graph, "train.epochs=4", model=model)
    assert (result.probabilities.argmax(1) == graph.y.numpy())[60:].mean() == result.metrics["test_acc"]["mean"]
    assert np.isfinite(train(data(edges=False), "train.epochs=2", model=model).probabilities).all()


def test_cheb_keeps_its_lambda_max_on_its_own_graph_and_says_so_on_another(monkeypatch, caplog):
    result = train(data(), "train.epochs=3", "model.self_loops=1", model="cheb")
    with caplog.at_level(logging.INFO, "gcn_runner"):
        result.predict(data(120))
    assert "this graph's own λmax" in caplog.text
    monkeypatch.setattr("gcn_runner.spectral.laplacian.largest_eigenvalue", None)
    assert_allclose(result.predict(data()), result.probabilities)


def test_threads_and_inference_mode_change_nothing_and_logs_do_not_mix(tmp_path):
    def call(nodes):
        with torch.inference_mode():
            model = Net if nodes % 2 else "cheb"
            return train(data(nodes), "train.epochs=8", model=model, output=tmp_path / str(nodes)).probabilities

    sizes = range(60, 68)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(call, sizes))
    for nodes, probabilities in zip(sizes, together, strict=True):
        assert (tmp_path / f"{nodes}/run.log").read_text("utf-8").count(" nodes, ") == 1
        assert_array_equal(probabilities, call(nodes))


def test_a_poor_run_is_warned_of_and_the_cure_works(caplog):
    graph = data()
    graph.y = (torch.arange(90) % 9 == 0).long()
    graph.x = torch.ones(90, 1) + 0.1 * graph.y[:, None]
    words = "model=mlp", "model.bias=true", "train.epochs=60", "train.stop=none", "model.dropout=0"
    train(graph, *words, scaling="none")
    assert "no better than the majority class" in caplog.text and "'1' is never predicted" in caplog.text
    caplog.clear()
    assert train(graph, *words, "train.class_weight=balanced", scaling="none").metrics["per_class"]["1"]["recall"] == 1
    assert not caplog.text.count("never predicted")
    train(data(), "train.lr=1e9")
    assert "blown up" in caplog.text


def test_a_model_says_when_it_has_no_settings_for_the_graph(tmp_path):
    for model, said in (("dagnn", True), ("gcn", False)):
        train(data(), "train.epochs=1", model=model, output=tmp_path)
        assert ("no settings of its own" in (tmp_path / "run.log").read_text("utf-8")) == said


def test_a_module_predicts_with_what_it_drew_from_its_own_seed_and_is_tuned_by_what_reaches_it(caplog):
    class Projected(torch.nn.Linear):
        def __init__(self, in_channels, out_channels):
            super().__init__(16, out_channels)
            self.fixed = torch.randn(in_channels, 16)

        def forward(self, x, edge_index):
            return super().forward(x @ self.fixed)

    result = train(data(), "train.epochs=40", "tune.trials=2", model=Projected, seed=1, tune="quick")
    assert (result.probabilities.argmax(1) == data().y.numpy()).mean() > 0.75 and "no effect" not in caplog.text
    assert set(result.metrics["tuning"]["chosen"]) == {"train.lr", "train.weight_decay"}


def test_a_networkx_graph_and_data_frames_train_and_predict():
    import networkx as nx
    import pandas as pd

    club = nx.karate_club_graph()
    result = train(club, "train.epochs=3", label="club")
    assert (result.classes, result.metrics["data"]["edges"]) == (("Mr. Hi", "Officer"), 78)
    assert_array_equal(result.predict(club), result.probabilities)
    frames = [pd.read_csv(ROOT / f"docs/example/{name}.csv") for name in ("nodes", "edges")]
    result = train(*frames, "train.epochs=3")
    assert result.probabilities.shape == (150, 3) and result.metrics["data"]["edges"] == 289
    assert_array_equal(result.predict(frames), result.probabilities)
