"""A network is one function, and its traits are true of its layers."""

import subprocess
import sys

import numpy as np
import pytest
from graphs import GRAPHS, data, network, settings

from gcn_runner import train
from gcn_runner.errors import UserError
from gcn_runner.nn import architectures
from gcn_runner.nn.architectures import NETWORKS, Parts

X = np.random.default_rng(1).standard_normal((14, 5)).astype(np.float32)
OTHER_VALUES = {
    "skip": "initial",
    "residual": "true",
    "propagate": "last",
    "filter_dropout": 0.3,
    "filter_bias": "after",
    "identity_lambda": 1.5,
}


def described(*words):
    """A network's layers as text, in which two equal ones look the same."""
    layers = network(GRAPHS["weighted"], X, "model.layers=4", "model.bias=true", *words).layers
    return [(type(layer), [value for value in vars(layer).values() if np.isscalar(value)]) for layer in layers]


def test_a_new_network_is_one_function(monkeypatch, caplog):
    monkeypatch.setattr(architectures, "NETWORKS", dict(NETWORKS))

    @architectures.network(unused=("residual",))
    def linear_map(blocks):
        return Parts([], blocks.linear(0, blocks.features, blocks.outputs))

    graph = data()
    result = train(graph, "train.epochs=3", "model.network=linear_map", "model.layers=3", "model.residual=true")
    assert result.metrics["parameters"] == graph.num_features * len(result.classes)
    assert "model.residual=true has no effect: model.network is linear_map" in caplog.text


def test_an_unknown_network_is_refused_with_the_nearest_name():
    with pytest.raises(UserError, match=r"one of stack, .* Did you mean dagnn\?"):
        network(GRAPHS["weighted"], X, "model.network=dagn")


@pytest.mark.parametrize("name", [name for name in NETWORKS if not NETWORKS[name].traits.reads_signals])
def test_a_setting_that_is_declared_unused_changes_no_layer(name):
    chosen = f"model.network={name}"
    design = network(GRAPHS["weighted"], X, chosen).design
    for key in set(NETWORKS[name].traits.unused_settings(design)) & set(OTHER_VALUES):
        assert described(chosen, f"model.{key}={OTHER_VALUES[key]}") == described(chosen), key


def test_a_learning_rate_of_zero_is_not_taken_for_unset():
    jacobi = network(GRAPHS["weighted"], X, "model=jacobi", "K=2")
    frozen = jacobi.design.model_copy(update={"response_lr": 0.0, "eta_lr": 0.0})
    rates = jacobi.of(frozen, jacobi.propagator, X, 3, jacobi.backend).rates(settings().train)
    assert (rates["0.theta"].lr, rates["0.eta"].lr, rates["0.weight"].lr) == (0, 0, 0.01)


def test_networks_are_known_without_torch():
    script = "import sys, gcn_runner.jobs.idle, gcn_runner.nn.architectures; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
