"""A repeated step gives what running it gives. It is replayed where that is safe, and only there."""

import logging

import networkx as nx
import numpy as np
import pytest
import torch
import torch.nn.functional as F

import gcn_runner
from gcn_runner.ops.autograd import Product
from gcn_runner.ops.dropout import Draw
from gcn_runner.ops.primitives import Rates

EPOCHS = 4
SEEDS = 2
NODES = 300  # enough for a signal to count as large, and take the workspace's buffers
FEATURES = 5
OUTPUTS = 8


def random(*shape, seed=0):
    return torch.from_numpy(np.random.default_rng(seed).standard_normal(shape, np.float32))


X = random(1, NODES, FEATURES)
NUMBERS = random(NODES, OUTPUTS, seed=1)
ANSWERS = (NUMBERS > 0).float()
SOURCES = torch.arange(2 * NODES) * 7 % NODES  # each node twice, so that gradients have to add up
TARGETS = torch.arange(2 * NODES) * 11 % NODES
PAIR_POSITIONS = np.arange(2 * NODES)
NOISE_POSITIONS = np.arange(NODES * OUTPUTS)


def squared_error(ops, z, draw):
    return (z - NUMBERS).square().mean((1, 2))


def torchs_mse(ops, z, draw):
    return F.mse_loss(z, NUMBERS.expand_as(z), reduction="none").mean((1, 2))


def binary_cross_entropy(ops, z, draw):
    return F.binary_cross_entropy_with_logits(z, ANSWERS.expand_as(z), reduction="none").mean((1, 2))


def pairs_by_index_select(ops, z, draw):
    scores = (z.index_select(1, SOURCES) * z.index_select(1, TARGETS)).sum(2)
    return F.softplus(-scores).mean(1)


def pairs_by_indexing(ops, z, draw):
    scores = (z[:, SOURCES] * z[:, TARGETS]).sum(2)
    return -F.logsigmoid(scores).mean(1)


def random_pairs(ops, z, draw):
    others = ops.random_integers(draw, site=0, positions=PAIR_POSITIONS, stop=NODES)
    other_states = z.gather(1, others[:, :, None].expand(-1, -1, OUTPUTS))
    return F.softplus((z[:, SOURCES] * other_states).sum(2)).mean(1)


def noisy_states(ops, z, draw):
    noise = ops.random_normals(draw, site=0, positions=NOISE_POSITIONS, dtype=z.dtype)
    return (z + noise.view_as(z) * z.sigmoid()).square().mean((1, 2))


def written_constant(ops, z, draw):
    return (z * torch.ones_like(z).mul_(z.detach())).mean((1, 2))


def written_number(ops, z, draw):
    total = torch.tensor(1.0)
    total += z.detach().mean()
    scaled = z * total
    scaled[:, 0] = 2.0
    return scaled.square().mean((1, 2))


def operation_of_two_results(ops, z, draw):
    return z.sort(2).values.cumprod(2).square().mean((1, 2))


def item(ops, z, draw):
    return z.mean((1, 2)) * z.sum().item()


def branch(ops, z, draw):
    if z.mean() > 0:
        return z.mean((1, 2))
    return -z.mean((1, 2))


def tolist(ops, z, draw):
    return z.mean((1, 2)) * z.sum().tolist()


def number_from_numpy(ops, z, draw):
    return z.mean((1, 2)) * float(z.detach().numpy().max())


def asarray(ops, z, draw):
    return z.mean((1, 2)) * float(np.asarray(z.detach()).max())


def mask(ops, z, draw):
    return z[:, z[0, :, 0] > 0].mean((1, 2))


def epoch(ops, z, draw):
    return z.mean((1, 2)) * draw.epoch


def noise_from_numpy(ops, z, draw):
    noise = random(*z.shape, seed=draw.clock[0])
    return (z * noise).mean((1, 2))


def noise_from_torch(ops, z, draw):
    return (z * torch.randn_like(z)).mean((1, 2))


def written_list(ops, z, draw):
    total = torch.tensor([0.0] * SEEDS)
    total += z.mean((1, 2))
    return total


REPLAYABLE = [
    squared_error,
    torchs_mse,
    binary_cross_entropy,
    pairs_by_index_select,
    pairs_by_indexing,
    random_pairs,
    noisy_states,
    written_constant,
    written_number,
    operation_of_two_results,
]
NOT_REPLAYABLE = [
    item,
    branch,
    tolist,
    number_from_numpy,
    asarray,
    mask,
    epoch,
    noise_from_numpy,
    noise_from_torch,
    written_list,
]


class Training:
    """A linear model that Adam trains on `loss_of(ops, outputs, draw)`. It counts how often its step really runs."""

    def __init__(self, ops, loss_of):
        self.ops = ops
        self.loss_of = loss_of
        self.draw = Draw.of(np.arange(SEEDS))
        self.weights = random(SEEDS, FEATURES, OUTPUTS, seed=2).requires_grad_()
        self.mean = torch.zeros_like(self.weights)
        self.square = torch.zeros_like(self.weights)
        self.penalty = torch.zeros(SEEDS)
        self.steps_run = 0

    def step(self):
        self.steps_run += 1
        with torch.enable_grad():
            loss = self.loss_of(self.ops, self.ops.multiply(Product(X, self.weights)), self.draw)
            (gradient,) = self.ops.gradients(loss, [self.weights])
        rates = Rates(lr=0.3, decay=0.0)
        self.ops.primitives.adam(self.weights, gradient, self.mean, self.square, self.draw.clock, rates, self.penalty)
        return loss

    def losses(self, step):
        history = []
        with torch.no_grad(), torch.random.fork_rng([]):
            torch.manual_seed(0)
            for _ in range(EPOCHS):
                self.draw.clock[0] += 1
                history.append(step().clone())
        return torch.stack(history)


def steps_run_for(loss_of, backend):
    """How often a repeated step really ran. It has to train exactly as running it each time does."""
    with backend.ops() as ops:
        plain = Training(ops, loss_of)
        expected = plain.losses(plain.step)
        repeated = Training(ops, loss_of)
        actual = repeated.losses(ops.primitives.repeated(repeated.step))
    assert len(expected[:, 0].unique()) > 1
    assert torch.equal(actual, expected)
    assert torch.equal(repeated.weights, plain.weights)
    return repeated.steps_run


@pytest.mark.parametrize("loss_of", REPLAYABLE)
def test_plain_torch_operations_and_keyed_randomness_are_replayed(kernels, loss_of):
    assert steps_run_for(loss_of, kernels) == 1


@pytest.mark.parametrize("loss_of", NOT_REPLAYABLE)
def test_a_step_that_a_replay_would_freeze_runs_each_time(kernels, loss_of):
    assert steps_run_for(loss_of, kernels) == EPOCHS


@pytest.mark.parametrize(
    "words",
    [
        "model=gcn",
        "model=cheb K=2",
        "model=gcn2 model.layers=3",
        "model=tuned_gcn model.hidden=8 model.layers=2",
        "model=jacobi K=3",
        "model=bernnet K=3",
        "model=dagnn K=3",
        "model=grand K=3",
        "model=spectral",
    ],
)
def test_the_built_in_models_are_replayed(kernels, words, caplog):
    """One that is not would give the same numbers, only several times slower."""
    graph = nx.karate_club_graph()
    settings = [*words.split(), "device=cpu", "split=fraction", "split.train=0.4", "split.val=0.3", "train.epochs=2"]
    with caplog.at_level(logging.DEBUG, "gcn_runner.ops.replay.tape"):
        gcn_runner.train(graph, *settings, label="club")
    assert "The step is replayed" in caplog.text
    assert "not replayed" not in caplog.text
