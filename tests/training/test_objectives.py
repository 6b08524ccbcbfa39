"""Each objective's value and gradient, against plain torch."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from graphs import DOUBLE, classification, settings
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import StandardScaler
from torch.testing import assert_close

from gcn_runner.data.graph import Graph, Split
from gcn_runner.ops.dropout import Draw
from gcn_runner.settings.problem import Problem
from gcn_runner.targets.catalog import target_of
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


@given(st.integers(0, 99), st.integers(1, 3), st.booleans())
def test_squared_error_is_on_the_training_nodes_own_scale_and_skips_blanks(kernels, seed, columns, consistent):
    rng = np.random.default_rng(seed)
    numbers = rng.exponential(50, (30, columns))
    numbers[0, 1:] = np.nan
    train = np.arange(12)
    target = target_of(Problem(name="regression", scale="log"), edgeless(numbers, tuple("abc"[:columns])))
    rules = settings(f"train.consistency={0.7 if consistent else 0}").train

    outputs = torch.tensor(rng.standard_normal((2 if consistent else 1, 30, columns)), requires_grad=True)
    standardized = torch.tensor(StandardScaler().fit_transform(np.log1p(numbers[train])))
    known = ~standardized.isnan()
    expected = sum(F.mse_loss(one_pass[train][known], standardized[known]) for one_pass in outputs) / len(outputs)
    if consistent:
        expected = expected + 0.7 * outputs.var(0, correction=0).mean()

    for backend in (DOUBLE, kernels):
        assert_equals_torch(backend, target, train, rules, outputs, expected)


@given(st.integers(0, 99), st.booleans(), st.booleans())
def test_binary_cross_entropy(kernels, seed, balanced, consistent):
    rng = np.random.default_rng(seed)
    labels = np.vstack([np.eye(4), rng.random((26, 4)) < 0.3]).astype(np.int8)
    train = np.arange(12)
    target = target_of(Problem(name="multilabel"), edgeless(labels, tuple("abcd")))
    rules = settings(
        f"train.class_weight={'balanced' if balanced else 'none'}",
        f"train.consistency={0.7 if consistent else 0}",
        "train.temperature=0.4",
    ).train

    logits = torch.tensor(2 * rng.standard_normal((2 if consistent else 1, 30, 4)), requires_grad=True)
    y = torch.tensor(labels[train]).double()
    weight = 0.5 / torch.where(y == 1, y.mean(0), 1 - y.mean(0)) if balanced else None
    losses = [F.binary_cross_entropy_with_logits(one[train], y, weight, reduction="sum") for one in logits]
    expected = sum(losses) / len(logits) / len(train)
    if consistent:
        p = logits.sigmoid()
        mean = p.mean(0).detach()
        q = mean**2.5 / (mean**2.5 + (1 - mean) ** 2.5)
        expected = expected + 0.7 * (p - q).square().sum(2).mean()

    for backend in (DOUBLE, kernels):
        assert_equals_torch(backend, target, train, rules, logits, expected)
