"""Batches, momentum SGD and the decaying rate, against torch's own optimizers."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from graphs import DOUBLE, classification, network, normalized, settings
from numpy.testing import assert_allclose, assert_array_equal

from gcn_runner.data.readers.synthetic import sbm
from gcn_runner.settings.datasets import Sbm
from gcn_runner.training.lesson import Lesson
from gcn_runner.training.trainer import train_all

GRAPH = sbm(Sbm(name="sbm", nodes=80, classes=3, degree=3, homophily=0.7, features=20, words=6, seed=0))
TARGET = classification(GRAPH)
(SPLIT,) = TARGET.draw_splits(settings("split=fraction").split)
EPOCHS = 6
PLAIN = [f"train.epochs={EPOCHS}", "train.stop=none", "train.weight_decay=0.01", "train.lr=0.05"]


def lesson(words, backend=DOUBLE):
    model = network(GRAPH.adjacency, GRAPH.features, *words, backend=backend)
    return Lesson.of(model, TARGET, SPLIT, settings(*PLAIN, *words).train)


def histories(lesson, seeds, advance=lambda epochs: None):
    chunks = train_all(lambda split: lesson.model, lesson.settings, TARGET, [SPLIT], np.array(seeds), advance)
    return [outcome.history for chunk in chunks for outcome in chunk.outcomes]


def losses_in_torch(lesson, seed):
    """The training and validation loss of each epoch, for a dense GCN that is given the same batches."""
    rules = lesson.settings
    a_hat = torch.tensor(normalized(GRAPH.adjacency.toarray().astype(float) + np.eye(GRAPH.nodes)))
    features = torch.tensor(GRAPH.features.toarray()).double()
    first, second = (values[0].double().requires_grad_() for values in lesson.model.initial(np.array([seed])).values())
    if rules.optimizer == "sgd":
        optimizer = torch.optim.SGD([first, second], rules.lr, rules.momentum)
    else:
        optimizer = torch.optim.Adam([first, second], rules.lr)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, rules.lr_decay)

    def loss_on(nodes):
        logits = a_hat @ (a_hat @ features @ first).relu() @ second
        penalty = rules.weight_decay * first.square().sum() / 2
        return F.cross_entropy(logits[nodes], torch.tensor(GRAPH.labels[nodes])) + penalty

    rows = []
    for epoch in range(1, EPOCHS + 1):
        losses = []
        for batch in lesson.batches(seed, epoch):
            loss = loss_on(batch.objective.items)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        schedule.step()
        rows.append([np.mean(losses), loss_on(SPLIT.val).item()])
    return rows


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
@pytest.mark.parametrize("batch_size", ["null", 10])
@pytest.mark.parametrize("lr_decay", [1, 0.7])
def test_the_losses_are_those_of_torch(kernels, optimizer, batch_size, lr_decay):
    words = [f"train.optimizer={optimizer}", f"train.batch_size={batch_size}", f"train.lr_decay={lr_decay}"]
    in_kernels = lesson([*words, "model.dropout=0"], kernels)
    for seed, history in enumerate(histories(in_kernels, [0, 1])):
        assert_allclose(history[:, ::2], losses_in_torch(in_kernels, seed), atol=2e-5)


def test_an_epoch_has_each_item_once_in_an_order_that_the_seed_and_the_epoch_decide():
    batched = lesson(["train.batch_size=10"])

    def order(seed, epoch):
        return [batch.objective.items.tolist() for batch in batched.batches(seed, epoch)]

    assert sorted(np.concatenate(order(0, 1))) == SPLIT.train.tolist()
    assert {len(items) for items in order(0, 1)} <= {9, 10}
    assert order(0, 1) == order(0, 1)
    assert order(0, 1) != order(0, 2) != order(1, 2)


def test_a_batch_of_stretches_is_made_of_so_many_runs_of_adjacent_items():
    batched = lesson(["train.batch_size=12", "train.stretches=3"])
    places = [np.searchsorted(SPLIT.train, batch.objective.items) for batch in batched.batches(seed=0, epoch=1)]

    assert sorted(np.concatenate(places)) == list(range(48))
    assert [len(set(batch // 4)) for batch in places] == [3, 3, 3, 3]
    assert any(np.ptp(batch) >= 12 for batch in places)


def test_a_seed_trains_alike_beside_others_and_progress_counts_each_step(kernels):
    batched = lesson(["train.batch_size=10"], kernels)
    ticks = []
    assert_array_equal(histories(batched, [0, 1, 2], ticks.append)[2], histories(batched, [2])[0])
    assert sum(ticks) == pytest.approx(3 * EPOCHS)
    assert max(ticks) == pytest.approx(1 / batched.steps_per_epoch)
