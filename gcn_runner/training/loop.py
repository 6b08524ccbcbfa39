"""Trains one chunk of seeds on one split."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gcn_runner.nn.network import Draw, Network, View, Weights
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.dropout import seed_keys
from gcn_runner.settings.model import Model
from gcn_runner.settings.train import Train
from gcn_runner.training.optimizer import Adam
from gcn_runner.training.stopping import Stopping

HISTORY = ("train_loss", "train_acc", "val_loss", "val_acc")  # both losses include the L2 term


@dataclass(frozen=True, eq=False)
class Labelled:
    """Some target nodes and their labels."""

    view: View
    labels: Tensor

    @classmethod
    def of(cls, network: Network, labels: np.ndarray, nodes: np.ndarray) -> "Labelled":
        return cls(network.view(nodes), network.backend.tensor(labels[nodes]))


@dataclass(frozen=True, eq=False)
class Trained:
    """For each seed: the weights to test, the epoch they are from, and `history[epochs, HISTORY]`."""

    weights: Weights
    kept_epoch: np.ndarray
    diverged: np.ndarray
    histories: list[np.ndarray]


def step(ops: Ops, network: Network, adam: Adam, train: Labelled, draw: Draw) -> tuple[Tensor, Tensor]:
    """One Adam step. Returns each seed's loss and right answers before it. Seeds share nothing, so their
    losses can be summed."""
    with torch.enable_grad():
        loss, correct = ops.cross_entropy(network.forward(ops, adam.weights, train.view, draw), train.labels)
        gradients = torch.autograd.grad(loss.sum(), list(adam.weights.values()))
    loss = loss + adam.penalty
    adam.step(gradients)
    return loss, correct


@torch.no_grad()
def fit(
    ops: Ops,
    network: Network,
    model: Model,
    settings: Train,
    train: Labelled,
    val: Labelled | None,
    seeds: np.ndarray,
    tick: Callable[[int], None],
) -> Trained:
    """`tick` hears of each epoch how many seed-epochs it settled, and may raise to end the loop."""
    adam = Adam(ops, network.initial(seeds), model, settings)
    stopping = Stopping(settings, len(seeds))
    kept = {name: torch.zeros_like(w) for name, w in adam.weights.items()}
    histories: list[list[np.ndarray]] = [[] for _ in seeds]
    diverged = np.zeros(len(seeds), bool)
    live, keys = np.arange(len(seeds)), seed_keys(seeds)
    sizes = np.array([1, len(train.labels), 1, len(val.labels) if val else 1])

    def snapshot(chosen: np.ndarray) -> None:
        source, target = (network.backend.tensor(rows) for rows in (np.flatnonzero(chosen), live[chosen]))
        for name, w in adam.weights.items():
            kept[name].index_copy_(0, target, w.index_select(0, source))

    for epoch in range(1, settings.epochs + 1):
        loss, correct = step(ops, network, adam, train, (keys, epoch))
        if val:
            val_loss, val_correct = ops.cross_entropy(network.forward(ops, adam.weights, val.view), val.labels)
            val_loss = val_loss + adam.penalty
        else:
            val_loss = val_correct = torch.full_like(loss, torch.nan)
        scores = torch.stack([loss, correct, val_loss, val_correct], 1).cpu().numpy() / sizes  # the one sync
        for seed, row in zip(live.tolist(), scores, strict=True):
            histories[seed].append(row)

        broken = ~np.isfinite(scores[:, : 4 if val else 2]).all(axis=1)
        if settings.keeps_best or settings.stop == "patience":
            better = stopping.improved(epoch, live, scores[:, 2], scores[:, 3])
            if settings.keeps_best and better.any():
                snapshot(better)
        done = broken | stopping.stops(epoch, live, scores[:, 2]) | (epoch == settings.epochs)
        tick(len(live) + int(done.sum()) * (settings.epochs - epoch))
        if done.any():
            if not settings.keeps_best:
                snapshot(done)
            diverged[live[broken]] = True
            live, keys = live[~done], keys[~done]
            if not len(live):
                break
            adam.keep(network.backend.tensor(np.flatnonzero(~done)))

    kept_epoch = stopping.best_epoch if settings.keeps_best else np.array([len(rows) for rows in histories])
    return Trained(kept, kept_epoch, diverged, [np.array(rows) for rows in histories])
