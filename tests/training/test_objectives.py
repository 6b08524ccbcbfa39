"""Each objective's value and gradient, against plain torch."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from graphs import DOUBLE, classification, settings
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from gcn_runner.data.graph import Graph, Split
from gcn_runner.ops.dropout import Draw
from gcn_runner.training.objectives.catalog import objectives_of


def edgeless(labels, names):
    nodes = len(labels)
    return Graph("test", sp.csr_array((nodes, nodes)), np.ones((nodes, 1)), labels, names)


def assert_equals_torch(backend, target, train, rules, outputs, expected):
    """`outputs` is `[passes, nodes, outputs]`, and `expected` is its loss."""
    (gradient,) = torch.autograd.grad(expected, outputs, retain_graph=True)
    objective = objectives_of(target, Split(train, train[:0], train[:0]), rules, backend).train_on(train)
    passes = iter(outputs.to(backend.dtype)[:, None, objective.items])
    with backend.ops() as ops:
        loss = objective.loss(ops, lambda draw: next(passes), Draw.of(np.arange(1), 1)).value
        assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
        assert_close(ops.gradients(loss, [outputs])[0], gradient, rtol=1e-4, atol=1e-6)


@given(st.integers(0, 99), st.integers(2, 6), st.integers(1, 4), st.booleans(), st.booleans())
def test_cross_entropy_and_consistency(kernels, seed, classes, views, balanced, consistent):
    rng = np.random.default_rng(seed)
    train_labels = np.append(np.arange(classes), rng.integers(classes, size=12) // 2)
    train = np.arange(len(train_labels))
    labels = np.append(train_labels, np.full(18, -1))  # no other label is needed
    target = classification(edgeless(labels, tuple("abcdef"[:classes])))
    rules = settings(
        f"train.class_weight={'balanced' if balanced else 'none'}",
        f"train.consistency={0.7 if consistent else 0}",
        f"train.views={views}",
        "train.temperature=0.4",
    ).train

    passes = views if consistent else 1
    logits = torch.tensor(2 * rng.standard_normal((passes, len(labels), classes)), requires_grad=True)
    y = torch.tensor(train_labels)
    weight = len(y) / (classes * y.bincount().double()) if balanced else None
    expected = sum(F.cross_entropy(one_pass[train], y, weight) for one_pass in logits) / passes
    if consistent:
        p = logits.softmax(2)
        sharpened = p.mean(0).detach() ** (1 / 0.4)
        q = sharpened / sharpened.sum(1, keepdim=True)
        expected = expected + 0.7 * (p - q).square().sum(2).mean()

    for backend in (DOUBLE, kernels):
        assert_equals_torch(backend, target, train, rules, logits, expected)
