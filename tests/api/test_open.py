"""`gcn_runner.open`: a stored run from Python."""

import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from command import ROOT
from graphs import data
from numpy.testing import assert_allclose, assert_array_equal

import gcn_runner
from gcn_runner import UserError

TABLES = ("dataset=csv", "dataset.nodes=nodes.csv", "dataset.edges=edges.csv")


@pytest.fixture
def towns(gcn, monkeypatch):
    """The example's tables, with the nodes in reverse order, and in the current folder."""
    monkeypatch.chdir(gcn.folder)
    nodes = pd.read_csv(ROOT / "docs/example/nodes.csv")[::-1]
    edges = pd.read_csv(ROOT / "docs/example/edges.csv")
    nodes.to_csv("nodes.csv", index=False)
    edges.to_csv("edges.csv", index=False)
    return nodes, edges


def test_it_gives_what_the_command_predicts_with_or_without_the_runs_data(gcn, towns, caplog):
    run = gcn(*TABLES, "train.epochs=10", "runs=2")
    table = pd.read_csv(gcn("task=predict", f"source={run.folder}").folder / "predictions.csv", index_col="id")
    result = gcn_runner.open(run.folder)
    expected = table[[f"p_{name}" for name in result.classes]]
    assert result.metrics == run.json()
    assert list(result.ids) == list(table.index)
    assert_allclose(result.predictions, expected, atol=1e-6)

    (gcn.folder / "nodes.csv").unlink()
    without_data = gcn_runner.open(shutil.move(run.folder, gcn.folder / "received"))
    assert without_data.predictions.shape == (0, 3) and "not at hand" in caplog.text
    nodes, edges = towns
    assert_allclose(without_data.predict((nodes.drop(columns="label"), edges)), expected.loc[nodes["id"]], atol=1e-6)


def test_features_from_load_are_not_scaled_a_second_time(gcn, towns):
    result = gcn_runner.open(gcn(*TABLES, "train.epochs=10").folder)
    assert_allclose(result.predict(gcn_runner.load(*TABLES).clone()), result.predictions, atol=1e-6)
    with pytest.raises(UserError, match="scaled these features otherwise"):
        result.predict(gcn_runner.load(*TABLES, "dataset.scaling=none"))


def test_numbers_come_in_the_users_units(tmp_path):
    graph = data()
    graph.y = 1000 + 10 * graph.x[:, 0]
    trained = gcn_runner.train(graph, "problem=regression", "train.epochs=5", output=tmp_path)
    assert np.abs(trained.predictions - 1000).max() < 100
    assert_array_equal(gcn_runner.open(tmp_path).predict(graph), trained.predictions)


class Net(torch.nn.Linear):
    def __init__(self, in_channels, out_channels, gain=1):
        super().__init__(in_channels, out_channels)
        self.gain = gain

    def forward(self, x, edge_index):
        return self.gain * super().forward(x)


def test_a_module_has_to_be_named_again_and_gets_its_saved_arguments(tmp_path):
    trained = gcn_runner.train(data(), "train.epochs=3", model=Net, args={"gain": 3}, output=tmp_path)
    with pytest.raises(UserError, match="never chooses what code runs"):
        gcn_runner.open(tmp_path)
    assert_array_equal(gcn_runner.open(tmp_path, model=Net).predict(data()), trained.predictions)
