"""A user's own term of the loss: from `train.loss`, or from a module that returns `(outputs, penalty)`."""

import shutil

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from command import ROOT, SMALL
from graphs import masked_data
from numpy.testing import assert_allclose, assert_array_equal
from torch_geometric.nn import GCNConv

from gcn_runner import UserError, train

STEPS = 8
BRIEF = (f"train.epochs={STEPS}", "train.stop=none", "train.weight_decay=0")
LOSSES = """
import torch

def smooth(outputs, edge_index, edge_weight, power=2):
    return (edge_weight * (outputs[edge_index[0]] - outputs[edge_index[1]]).pow(power).sum(1)).mean()

def everything(outputs, weights, x, edge_index, edge_weight, train_nodes, train_labels, step):
    right = outputs[train_nodes, train_labels].mean() * x[train_nodes].abs().mean()
    sizes = sum(weight.abs().sum() for weight in weights.values())
    return smooth(outputs, edge_index, edge_weight) - right / step + sizes / 50

def unruly(outputs, weights, x):
    x *= torch.rand(x.shape)
    outputs *= float(x.numpy().mean())
    for weight in weights.values():
        weight.data.zero_()
    return outputs.square().mean()

calls = 0
def counting(outputs):
    global calls
    calls += 1
    return 1000.0 * calls

def zero(outputs):
    return 0 * outputs.sum()

def greedy(**given):
    given["outputs"].data += 1
    return sum(value.sum() for value in given.values() if torch.is_tensor(value)) ** 2 / 1e6

def vector(outputs):
    return outputs.sum(1)

def peeking(outputs, labels):
    pass

def idle(x):
    pass
"""


@pytest.fixture
def trained(tmp_path):
    (tmp_path / "losses.py").write_text(LOSSES)

    def trained(function, *words, graph=None, **settings):
        loss = [f"train.loss=losses.py:{function}"] if function else []
        return train(graph or masked_data(), *BRIEF, *loss, *words, config_dir=tmp_path, scaling="none", **settings)

    return trained


class Convolution(torch.nn.Module):
    """One layer of a GCN, which starts as the built-in one does with seed 0."""

    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.conv = GCNConv(in_channels, out_channels, bias=False)
        uniform = np.random.default_rng([0, 0]).random((in_channels, out_channels), np.float32)
        self.conv.lin.weight.data = torch.tensor((2 * uniform.T - 1) * (6 / (in_channels + out_channels)) ** 0.5)

    def forward(self, x, edge_index):
        return self.conv(x, edge_index)


class Penalized(Convolution):
    def forward(self, x, edge_index):
        outputs = self.conv(x, edge_index)
        return outputs, outputs.square().mean()


def by_plain_torch(term):
    """The probabilities after the same steps in an ordinary loop, where `term` takes the outputs, module and step."""
    graph = masked_data()
    module = Convolution(graph.num_features, 3)
    adam = torch.optim.Adam(module.parameters(), lr=0.01)
    for step in range(1, STEPS + 1):
        adam.zero_grad()
        outputs = module(graph.x, graph.edge_index)
        (F.cross_entropy(outputs[:30], graph.y[:30]) + term(outputs, module, step)).backward()
        adam.step()
    return module(graph.x, graph.edge_index).softmax(1).detach()


@pytest.mark.parametrize("model", ["gcn", Convolution])
def test_the_term_trains_a_model_as_it_does_in_plain_torch(trained, model):
    graph = masked_data()
    functions = {}
    exec(LOSSES, functions)

    def term(outputs, module, step):
        constants = graph.x, graph.edge_index, 1, torch.arange(30), graph.y[:30]
        return 3 * functions["everything"](outputs, dict(module.named_parameters()), *constants, step)

    result = trained("everything", "train.loss_weight=3", "model.layers=1", "model.dropout=0", model=model)
    assert_allclose(result.probabilities, by_plain_torch(term), atol=1e-5)
    assert not np.allclose(result.probabilities, by_plain_torch(lambda *_: 0), atol=1e-3)


def test_a_modules_penalty_trains_it_as_it_does_in_plain_torch(trained):
    expected = by_plain_torch(lambda outputs, *_: outputs.square().mean())
    assert_allclose(trained(None, model=Penalized).probabilities, expected, atol=1e-5)


def test_a_term_of_zero_changes_nothing(trained):
    assert_allclose(trained("zero", runs=3).probabilities, trained(None, runs=3).probabilities, atol=1e-6)


def test_a_seed_gives_the_same_alone_or_among_others_whatever_the_function_does(trained):
    together = trained("unruly", "device.threads=1", runs=3).probabilities
    alone = [trained("unruly", seed=seed).probabilities for seed in range(3)]
    assert_allclose(together, np.mean(alone, axis=0), atol=1e-6)


def test_every_pass_calls_it_and_counts_it_in_the_training_loss_alone(trained, tmp_path, caplog):
    trained("counting", "train.consistency=1", "train.views=2", output=tmp_path / "run")
    history = np.genfromtxt(tmp_path / "run/history.csv", delimiter=",", names=True)
    mean_count = 2 * np.arange(STEPS) + 1.5
    assert_allclose(history["train_loss"], 1000 * mean_count, atol=10)
    assert history["val_loss"].max() < 10
    assert "has no gradient" in caplog.text


def test_no_label_but_those_of_training_reaches_it(trained):
    relabelled = masked_data()
    relabelled.y[30:] = relabelled.y[30:].roll(1)
    assert_array_equal(trained("greedy", graph=relabelled).probabilities, trained("greedy").probabilities)


@pytest.mark.parametrize(
    ("function", "message"),
    [("vector", "should be one number"), ("peeking", "Did you mean train_labels"), ("idle", "neither outputs nor")],
)
def test_a_mistake_is_named(trained, function, message):
    with pytest.raises(UserError, match=message):
        trained(function)


def test_on_signals_it_reads_the_batch_and_no_nodes(gcn):
    (gcn.folder / "f.py").write_text(
        "def rows(outputs):\n    return 1000 * len(outputs)\ndef edges(outputs, edge_index): 0"
    )
    values = np.random.default_rng(0).random((50, 12))
    table = np.column_stack([np.arange(50) % 2, values])
    np.savetxt(gcn.folder / "x.csv", table, "%g", ",", header="label," + ",".join("abcdefghijkl"), comments="")
    words = "dataset=signals", "dataset.signals=x.csv", "model=mlp", "train.epochs=1", "train.batch_size=10"
    (epoch,) = gcn(*words, "train.loss=f.py:rows").rows("history.csv")
    assert float(epoch["train_loss"]) == pytest.approx(10_000, abs=10)
    gcn.refuses(*words, "train.loss=f.py:edges", saying="only outputs, weights, step")


def test_an_edit_runs_it_again_and_no_folder_chooses_it(gcn):
    mine = shutil.copytree(ROOT / "docs/example", gcn.folder / "mine")
    loss = "train.loss=losses.py:smoothness"
    words = "-m", *SMALL, "train.epochs=3", "--config-dir", "mine", loss
    sweep = gcn(*words, "hydra.sweep.dir=sweep")
    assert "already done" in gcn(*words, "resume=sweep").err

    run = f"sweep/{sweep.rows()[0]['folder']}"
    gcn.refuses("--config-dir", "mine", f"rerun={run}", saying=loss)
    assert "the same data, versions and scores" in gcn("--config-dir", "mine", f"rerun={run}", loss).out
    gcn("task=predict", f"source={run}")

    (mine / "losses.py").write_text((mine / "losses.py").read_text().replace(".mean()", ".sum()"))
    assert "already done" not in gcn(*words, "resume=sweep").err
