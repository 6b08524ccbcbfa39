"""Each term of a first layer is computed only on the nodes that its degree reaches. No result may show it."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from graphs import DOUBLE, network, shaken

from gcn_runner.ops.dropout import Draw

NODES = 1500
TARGETS = np.arange(0, NODES, 15)
RING = sp.diags_array([1.0, 1.0], offsets=[1, -1], shape=(NODES, NODES))
FEATURES = sp.csr_array(np.random.default_rng(0).poisson(0.3, (NODES, 20)), dtype=np.float32)


def outputs_and_gradients(net):
    weights = {name: values.requires_grad_() for name, values in shaken(net).items()}
    with net.backend.ops() as ops:
        outputs = net.forward(ops, weights, net.view(TARGETS, training=True), Draw.of(np.arange(1)))
        gradients = torch.autograd.grad(outputs.square().sum(), list(weights.values()))
        return [tensor.detach().double() for tensor in (outputs, *gradients)]


@pytest.mark.parametrize(
    ("words", "term_rows"),
    [
        (("model=cheb", "K=3"), (700, 900, 1100, 1300)),
        (("model=cheb", "K=2", "model.hidden=40", "model.bias=true", "model.filter_dropout=0.3"), (500, 700, 900)),
        (("model=first_order",), (300, 500)),
        (("model=cheb", "K=2", "model.skip=linear"), ()),
        (("model=cheb", "K=2", "model.propagate=last"), ()),
    ],
    ids=["cheb", "wide, with more steps", "first order", "a skip reads the features too", "a later layer filters"],
)
def test_what_is_left_out_is_never_read(kernels, monkeypatch, words, term_rows):
    monkeypatch.setattr("gcn_runner.ops.kernels.workspace._aligned", lambda size: np.full(size, 255, np.uint8))  # NaNs
    pruned = network(RING, FEATURES, *words, backend=kernels)
    whole = network(RING, FEATURES, *words, backend=DOUBLE)

    assert pruned.view(TARGETS).features.term_rows == pytest.approx(term_rows, rel=0.02)
    for actual, expected in zip(outputs_and_gradients(pruned), outputs_and_gradients(whole), strict=True):
        torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-4 * expected.abs().max().item())
