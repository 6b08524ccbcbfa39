"""The trainer, against a naive one and against its own promises."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from graphs import DOUBLE, classification, network, normalized, settings
from numpy.testing import assert_allclose, assert_array_equal

from gcn_runner.data.readers.synthetic import sbm
from gcn_runner.errors import UserError
from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Draw, mix
from gcn_runner.ops.layout import lay_out
from gcn_runner.settings.datasets import Sbm
from gcn_runner.training.stopping import Stopping
from gcn_runner.training.trainer import train_all

GRAPH = sbm(Sbm(name="sbm", nodes=150, classes=3, degree=3, homophily=0.5, features=90, words=6, seed=0))
(SPLIT,) = classification(GRAPH).draw_splits(settings("split=fraction", "split.train=0.15").split)


def outcomes_of(backend, *words, seeds=(0,), graph=GRAPH):
    target = classification(graph)
    net = network(graph.adjacency, graph.features, *words, backend=backend, classes=target.outputs)
    chunks = train_all(lambda split: net, settings(*words).train, target, [SPLIT], np.array(seeds))
    return [outcome for chunk in chunks for outcome in chunk.outcomes]


def summary(outcome):
    run = {"epochs": outcome.epochs, "kept_epoch": outcome.kept_epoch, "diverged": outcome.diverged}
    for part, scores in outcome.scores.items():
        run |= {f"{part}_{field}": score for field, score in scores.items()}
    return run


def train(backend, *words, seeds=(0,), **changes_to_graph):
    """Each seed's summary, and each one's history."""
    outcomes = outcomes_of(backend, *words, seeds=seeds, graph=replace(GRAPH, **changes_to_graph))
    return [summary(outcome) for outcome in outcomes], [outcome.history for outcome in outcomes]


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
        key = int(Draw.of(np.array([seed]), epoch).keys_at(layer)[0])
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
def test_a_seed_alone_matches_that_seed_in_a_batch_to_the_bit(kernels, words):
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
@pytest.mark.parametrize("model", ["gcn", "cheb", "gpr", "spectral", "gcn2", "dagnn", "jacobi", "grand"])
def test_the_twins_train_like_the_kernels(kernels, model, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    words = f"model={model}", "train.epochs=10"
    ours, theirs = (train(own, *words, seeds=range(3))[1] for own in (kernels, Backend(torch.device(device))))
    assert_allclose(np.array(ours)[..., ::2], np.array(theirs)[..., ::2], atol=1e-3)


@pytest.mark.parametrize("protocol", ["paper", "best_val", "consistency train.epochs=9"])
def test_test_labels_touch_only_the_test_score(kernels, protocol):
    wrong = GRAPH.labels.copy()
    wrong[SPLIT.test] = (wrong[SPLIT.test] + 1) % 3
    ((a,), first), ((b,), second) = (
        train(kernels, *f"train={protocol}".split(), labels=own) for own in (GRAPH.labels, wrong)
    )
    assert_array_equal(first, second)
    assert {"test_acc"} <= {key for key in a if a[key] != b[key]} <= {"test_acc", "test_f1"}


def test_best_val_keeps_the_best_epoch_and_waits_out_its_patience(kernels):
    for run, history in zip(*train(kernels, "train=best_val", "train.patience=9", seeds=range(4)), strict=True):
        assert run["val_acc"] == pytest.approx(history[:, 3].max()) == history[run["kept_epoch"] - 1, 3]
        assert run["epochs"] == run["kept_epoch"] + 9


def stopped(words, losses, scores=None):
    """The epoch that a rule stops at, and the best one."""
    rule = Stopping(settings(*words.split()).train)
    for loss, own in zip(losses, scores or [0] * len(losses), strict=True):
        rule.observe(loss, own)
        if rule.stops:
            return rule.epoch, rule.best_epoch


def test_the_window_rule_starts_at_epoch_12_or_after_the_least_epochs():
    assert [stopped(words, range(50))[0] for words in ("", "train.min_epochs=30")] == [12, 31]


def test_either_record_renews_patience_and_a_tie_counts():
    losses, scores = [5, 4, 6, 3, 7, 7, 7, 7], [1, 2, 3, 1, 3, 2, 2, 2]
    rules = "train.stop=either train.patience=2 train.monitor="
    assert [stopped(rules + own, losses, scores) for own in ("loss", "acc", "both")] == [(7, 4), (7, 3), (7, 2)]
    assert stopped("train.stop=patience train.patience=2", losses, scores) == (5, 3)


def test_a_diverged_seed_leaves_the_others_as_they_were(kernels, monkeypatch):
    from gcn_runner.nn.network import Network

    healthy, initial = train(kernels, seeds=range(4))[0], Network.initial

    def poisoned(self, seeds):
        weights = initial(self, seeds)
        weights["0.weight"][torch.tensor(seeds == 1)] = torch.nan
        return weights

    monkeypatch.setattr(Network, "initial", poisoned)
    runs = train(kernels, seeds=range(4))[0]
    assert runs[1]["diverged"] and "test_acc" not in runs[1]
    assert [runs[i] for i in (0, 2, 3)] == [healthy[i] for i in (0, 2, 3)]


def test_chunks_stop_growing_with_the_seeds_and_share_the_cores(kernels):
    footprint = network(GRAPH.adjacency, GRAPH.features, backend=kernels).footprint
    few, many = (lay_out(kernels, footprint, np.arange(count), 1) for count in (100_000, 1_000_000))
    assert len(many.chunks[0]) < 1.1 * len(few.chunks[0]) < 100_000 / 4
    layouts = [lay_out(kernels, footprint, np.arange(seeds), splits) for seeds, splits in [(1, 1), (2, 1), (1, 10)]]
    assert [(own.workers, own.threads) for own in layouts] == [(1, 2), (2, 1), (2, 1)]


def test_a_chunk_that_runs_out_of_memory_is_halved(kernels, monkeypatch):
    from gcn_runner.nn.network import Network

    expected, initial, most = train(kernels, "train.epochs=5", seeds=range(8))[0], Network.initial, 1

    def cramped(self, seeds):
        return initial(self, seeds) if len(seeds) <= most else torch.empty(2**50)

    monkeypatch.setattr(Network, "initial", cramped)
    assert train(kernels, "train.epochs=5", seeds=range(8))[0] == expected
    most = 0
    with pytest.raises(UserError, match="ran out of memory"):
        train(kernels, "train.epochs=5")


@pytest.mark.parametrize(("monitor", "key"), [("auc", "val_roc_auc"), ("f1", "val_f1")])
def test_the_monitored_score_picks_the_epoch_and_ends_training(kernels, monitor, key):
    two_classes = replace(GRAPH, labels=(GRAPH.labels == 0).astype(int), label_names=("no", "yes"))
    words = ("train=best_val", "train.patience=7", f"train.monitor={monitor}")
    for outcome in outcomes_of(kernels, *words, seeds=range(3), graph=two_classes):
        scores = outcome.history[:, -1]
        assert summary(outcome)[key] == scores.max() == scores[outcome.kept_epoch - 1]
        assert outcome.epochs == outcome.kept_epoch + 7


@pytest.mark.parametrize(
    "words",
    [
        "model=tuned_gcn model.hidden=40",
        "model=gcn2 model.layers=3 model.norm=layer",
        "model=dagnn K=3 train=consistency",
        "model=jacobi K=4 train.class_weight=balanced",
        "model=grand model.network=grand model.norm=batch",
        "model=spectral model.skip=linear",
    ],
)
def test_a_replay_on_threads_equals_running_every_epoch_and_a_seed_equals_itself_in_a_batch(
    kernels, words, monkeypatch
):
    words = (*words.split(), "train.epochs=6")
    monkeypatch.setattr("gcn_runner.ops.kernels.workspace.WORTH_A_PART", 1)
    monkeypatch.setattr("gcn_runner.ops.replay.tape.WORTH_WAKING", 1)
    (replayed,) = train(kernels, *words, seeds=[2])[1]
    assert_allclose(train(replace(kernels, threads=1), *words, seeds=range(3))[1][2], replayed, rtol=1e-4)
    assert_allclose(train(DOUBLE, *words, seeds=[2])[1][0][:, ::2], replayed[:, ::2], rtol=5e-3)
    monkeypatch.setattr("gcn_runner.ops.kernels.host.Kernels.repeated", lambda self, step: step)
    assert_array_equal(train(kernels, *words, seeds=[2])[1][0], replayed)
