"""`task=karate`: the paper's Figures 3 and 4, in which a small graph is embedded in the plane."""

from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gcn_runner.assembly import inputs
from gcn_runner.data.graph import Split
from gcn_runner.errors import UserError
from gcn_runner.nn.blocks import Blocks
from gcn_runner.nn.layers import Layers, Tanh
from gcn_runner.nn.network import Network
from gcn_runner.ops.backend import Backend
from gcn_runner.propagation.bind import bind
from gcn_runner.reports.scores import spread_text
from gcn_runner.results.record import ScoredRun, observations, spreads
from gcn_runner.results.statistics import summarise
from gcn_runner.results.tasks import Karate
from gcn_runner.settings.model import Design, Options
from gcn_runner.settings.problem import Problem
from gcn_runner.settings.run import Settings
from gcn_runner.settings.train import Train
from gcn_runner.spectral import catalog
from gcn_runner.targets.catalog import target_of
from gcn_runner.targets.target import Target
from gcn_runner.tasks import Job
from gcn_runner.training.lesson import Lesson
from gcn_runner.training.loop import fit
from gcn_runner.training.trainer import train_all

# The paper's, which stand unless others are typed.
HIDDEN = 4
LAYERS = 3
PLANE = 2  # the channels of the last layer
DRAWN_AT = (0, 25, 50, 75, 100, 200, 300)
MOST_NODES = 1000


def prepare(settings: Settings) -> Job:
    graph = inputs.graph_of(settings)
    plain_network = Options().network
    network = (settings.model.model_extra or {}).get("network", plain_network)
    if settings.model.filter != "gcn" or network != plain_network or graph.nodes > MOST_NODES:
        raise UserError(f"These figures are of model=gcn on a graph of at most {MOST_NODES:,} nodes.")
    target = target_of(Problem(), graph)
    split = target.draw_splits(settings.split)[0]
    identity: list[Any] = [
        graph.hash,
        split.hash,
        settings.train.epochs,
        settings.train.lr,
        settings.seed,
        settings.runs,
    ]
    widths = _hidden_widths(settings)
    if widths != [HIDDEN] * (LAYERS - 1):
        identity.append(widths)
    return Job(f"{graph.name} embedding", identity, partial(_run, settings, target, split))


def _hidden_widths(settings: Settings) -> list[int]:
    hidden = HIDDEN
    layers = LAYERS
    if settings.experiment or "model.hidden" in settings.given:
        hidden = settings.model.hidden
    if settings.experiment or "model.layers" in settings.given:
        layers = settings.model.layers
    return [hidden] * (layers - 1)


def _network(settings: Settings, target: Target) -> Network:
    """H ← tanh(Â H W) from H = I down to the plane, and then a linear map to the outputs (appendix A.1)."""
    graph = target.graph
    backend = Backend(torch.device("cpu"))  # so small a graph is done before the kernels would have loaded
    shared = settings.model.model_dump(exclude=set(settings.model.model_extra or ()))
    design = Design.model_validate(shared | {"bias": False, "method": "auto", "rank": None})
    propagator = bind(catalog.gcn(), graph.adjacency, backend, design)
    blocks = Blocks(design, propagator.filter, None, graph.nodes, target.outputs, sparse=False)

    widths = [graph.nodes, *_hidden_widths(settings), PLANE]
    body: Layers = []
    for number, (width_before, width) in enumerate(pairwise(widths)):
        body += [blocks.project(number, width_before, width), blocks.propagate(number, width), Tanh()]
    head = blocks.linear(len(widths) - 1, PLANE, target.outputs)
    return Network(design, body, head, propagator, np.eye(graph.nodes, dtype=np.float32), backend)


def _rules(settings: Settings, epochs: int) -> Train:
    """Plain Adam, for a fixed number of epochs."""
    plain = {"weight_decay": 0.0, "stop": "none", "keep": "last", "monitor": "loss"}
    required = {key: value for key, value in settings.train if Train.model_fields[key].is_required()}
    return Train.model_validate(required | plain | {"epochs": epochs})


@torch.no_grad()
def _embedding(network: Network, target: Target, split: Split, settings: Settings, epochs: int) -> list[list[float]]:
    """`[nodes, 2]`: where the first seed has put each node after so many epochs."""
    seeds = np.array([settings.seed])
    with network.backend.ops() as ops:
        weights = network.initial(seeds)
        if epochs:
            lesson = Lesson.of(network, target, split, _rules(settings, epochs))
            weights, _ = fit(ops, lesson, seeds, tick=lambda amount: None)
        return network.embed(ops, weights, network.view(np.arange(target.graph.nodes)))[0].tolist()


def _run(settings: Settings, target: Target, split: Split, folder: Path) -> str:
    graph = target.graph
    network = _network(settings, target)
    epochs = settings.train.epochs
    others = np.concatenate([split.val, split.test])
    split = Split(split.train, others[:0], others)

    measure = target.measures[0]
    seeds = settings.seed + np.arange(settings.runs)
    runs = []
    for chunk in train_all(lambda split: network, _rules(settings, epochs), target, [split], seeds):
        for outcome in chunk.outcomes:
            score = {measure.field: outcome.score("test", measure.field)}
            runs.append(ScoredRun(seed=outcome.seed, split=0, **score))
    spread = summarise(observations(runs, measure.field))
    if spread.mean is None:
        raise UserError("Training diverged. Lower train.lr.")

    steps = [step for step in DRAWN_AT if step < epochs] + [epochs]
    karate = Karate(
        dataset=graph.name,
        epochs=epochs,
        **spreads(runs),
        runs=runs,
        labels=graph.labels.tolist(),
        train=split.train.tolist(),
        embeddings={str(step): _embedding(network, target, split, settings, step) for step in steps},
        overrides=settings.given,
        edges=np.transpose(graph.adjacency.nonzero()).tolist(),
    )
    karate.write(folder)
    title = measure.title.capitalize()
    return f"{title} on the {len(others)} nodes that were not trained on: {spread_text(measure, spread)}"
