"""The trainer, against a naive one and against its own promises."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from graphs import DOUBLE, network, normalized, settings
from numpy.testing import assert_allclose, assert_array_equal

from gcn_runner.data.readers.synthetic import sbm
from gcn_runner.data.splits import draw_splits
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Dropout, mix, seed_keys
from gcn_runner.settings.datasets import Sbm
from gcn_runner.training.chunks import lay_out
from gcn_runner.training.scores import score
from gcn_runner.training.stopping import Stopping
from gcn_runner.training.trainer import train_all

GRAPH = sbm(Sbm(name="sbm", nodes=150, classes=3, degree=3, homophily=0.5, features=90, words=6, seed=0))
(SPLIT,) = draw_splits(settings("split=fraction", "split.train=0.15").split, GRAPH)


def train(backend, *words, seeds=(0,), labels=GRAPH.labels, features=GRAPH.features):
    net, own = network(GRAPH.adjacency, features, *words, backend=backend), settings(*words)
    chunks = list(train_all(net, own.effective_model, own.train, labels, [SPLIT], np.array(seeds)))
    return [run for chunk in chunks for run in chunk.runs], [h for chunk in chunks for h in chunk.histories]


def naive(seed):
    """The paper's protocol with dense matrices, torch's own Adam and autograd, and our random draws."""
    a_hat = torch.tensor(normalized(GRAPH.adjacency.toarray().astype(float) + np.eye(150)))
    x, y = torch.tensor(GRAPH.features.toarray()).double(), torch.tensor(GRAPH.labels)
    w0, w1 = (
        w[0].requires_grad_() for w in network(GRAPH.adjacency, GRAPH.features).initial(np.array([seed])).values()
    )
    adam, history = torch.optim.Adam([w0, w1], lr=0.01), []

    def drop(h, epoch, layer):
        if epoch is None:
            return h
        key = int(Dropout.at(0.5, seed_keys(np.array([seed])), epoch, layer).keys[0])
        return h * 2 * (mix(mix(torch.arange(h.numel()).view(h.shape)) ^ key) >= 2**31)

    def scores(nodes, epoch=None):
        out = (a_hat @ drop((a_hat @ drop(x, epoch, 0) @ w0).relu(), epoch, 1) @ w1)[nodes]
        return F.cross_entropy(out, y[nodes]) + 5e-4 * w0.square().sum() / 2, (
            out.argmax(1) == y[nodes]
        ).double().mean()

    for epoch in range(1, 201):
        loss, accuracy = scores(SPLIT.train, epoch)
        adam.zero_grad()
        loss.backward()
        adam.step()
        history.append([value.item() for value in (loss, accuracy, *scores(SPLIT.val))])
        if epoch >= 12 and history[-1][2] > np.mean([row[2] for row in history[-11:-1]]):
            break
    return np.array(history), scores(SPLIT.test)[1].item()


def test_a_naive_dense_gcn_tracks_the_trainer_step_by_step(kernels):
    expected = [naive(seed) for seed in range(3)]
    assert any(len(history) < 200 for history, _ in expected)
    for run, ours, (history, accuracy) in zip(*train(DOUBLE, seeds=range(3)), expected, strict=True):
        assert_allclose(ours, history, atol=1e-9)
        assert run["test_acc"] == pytest.approx(accuracy)
    for ours, (history, _) in zip(train(kernels, seeds=range(3))[1], expected, strict=True):
        assert_allclose(ours[:40, ::2], history[:40, ::2], atol=1e-4)


@pytest.mark.parametrize("words", ["model=gcn", "model=cheb K=3", "model=gpr K=3 train.patience=5 train.epochs=60"])
def test_a_seed_alone_matches_that_seed_in_a_batch_to_the_bit(kernels, words, monkeypatch):
    monkeypatch.setattr("gcn_runner.training.chunks.WORKER_BYTES", 1)
    runs, histories = train(replace(kernels, threads=2), *words.split(), seeds=range(7))
    (alone,), (history,) = train(replace(kernels, threads=1), *words.split(), seeds=[5])
    assert alone == runs[5] and not np.array_equal(histories[4][:5], histories[5][:5])
    assert_array_equal(history, histories[5])


def test_dense_features_take_the_same_course_as_sparse_ones(kernels):
    histories = [
        train(kernels, "train.epochs=15", features=x)[1][0] for x in (GRAPH.features, GRAPH.features.toarray())
    ]
    assert_allclose(*histories, atol=1e-5)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("model", ["gcn", "cheb", "gpr", "spectral"])
def test_the_twins_train_like_the_kernels(kernels, model, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    words = f"model={model}", "train.epochs=10"
    ours, theirs = (train(own, *words, seeds=range(3))[1] for own in (kernels, Backend(torch.device(device))))
    assert_allclose(np.array(ours)[..., ::2], np.array(theirs)[..., ::2], atol=1e-3)


@pytest.mark.parametrize("protocol", ["paper", "best_val"])
def test_test_labels_touch_only_the_test_score(kernels, protocol):
    wrong = GRAPH.labels.copy()
    wrong[SPLIT.test] = (wrong[SPLIT.test] + 1) % 3
    ((a,), first), ((b,), second) = (train(kernels, f"train={protocol}", labels=own) for own in (GRAPH.labels, wrong))
    assert_array_equal(first, second)
    assert {key for key in a if a[key] != b[key]} == {"test_acc", "test_f1"}


def test_best_val_keeps_the_best_epoch_and_waits_out_its_patience(kernels):
    for run, history in zip(*train(kernels, "train=best_val", "train.patience=9", seeds=range(4)), strict=True):
        assert run["val_acc"] == pytest.approx(history[:, 3].max()) == history[run["kept_epoch"] - 1, 3]
        assert run["epochs"] == run["kept_epoch"] + 9


def test_the_window_rule_starts_at_epoch_12():
    rule = Stopping(settings().train, 1)
    assert [bool(rule.stops(epoch, np.array([0]), np.array([epoch]))[0]) for epoch in range(1, 13)] == [False] * 11 + [
        True
    ]


def test_a_diverged_seed_leaves_the_others_as_they_were(kernels, monkeypatch):
    from gcn_runner.nn.network import Network

    healthy, initial = train(kernels, seeds=range(4))[0], Network.initial

    def poisoned(self, seeds):
        weights = initial(self, seeds)
        weights["0.weight"][torch.tensor(seeds == 1)] = torch.nan
        return weights

    monkeypatch.setattr(Network, "initial", poisoned)
    runs = train(kernels, seeds=range(4))[0]
    assert runs[1]["diverged"] and runs[1]["test_acc"] is None
    assert [runs[i] for i in (0, 2, 3)] == [healthy[i] for i in (0, 2, 3)]


def test_chunks_stop_growing_with_the_seeds(kernels):
    net = network(GRAPH.adjacency, GRAPH.features, backend=kernels)
    few, many = (lay_out(net, np.arange(count), 1) for count in (100_000, 1_000_000))
    assert len(many.chunks[0]) < 1.1 * len(few.chunks[0]) < 100_000 / 4
    assert many.workers * many.threads <= kernels.threads


def test_a_second_worker_starts_only_for_enough_work(kernels):
    net = network(GRAPH.adjacency, GRAPH.features, backend=replace(kernels, threads=2))
    assert [lay_out(net, np.arange(seeds), splits).workers for seeds, splits in [(2, 1), (1, 10), (1000, 1)]] == [
        1,
        1,
        2,
    ]


def test_scores_on_an_80_20_imbalance():
    labels, margins = np.array([0] * 8 + [1] * 2), np.array([-5, -4, -3, -2, -1, -1, -1, 2, -1, 3.0])
    scores = score(np.stack([np.zeros(10), margins], 1), labels)
    assert scores["acc"] == 0.8 and scores["precision"] == scores["recall"] == [7 / 8, 1 / 2]
    assert scores["f1"] == (7 / 8 + 1 / 2) / 2 and scores["roc_auc"] == (5.5 + 8) / 16
