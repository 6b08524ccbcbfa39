"""A run checks that its checkpoint gives back its outputs."""

import pytest
from graphs import data

from gcn_runner import train
from gcn_runner.nn.network import Network

WORDS = ("train.epochs=5", "split=kfold", "runs=2")


@pytest.mark.parametrize("model", ["cheb", "jacobi", "spectral", "heat", "tuned_gcn", "gat"])
def test_a_built_in_model_passes(model, caplog):
    train(data(), *WORDS, model=model)
    assert "checkpoint" not in caplog.text


def test_a_fault_in_storing_a_built_in_model_is_noticed(monkeypatch, caplog):
    monkeypatch.setattr(Network, "stored", lambda self, weights: weights | {"1.weight": 1.01 * weights["1.weight"]})
    train(data(), *WORDS)
    assert "The checkpoint of gcn does not give back its outputs" in caplog.text
