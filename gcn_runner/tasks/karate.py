"""`task=karate`: the paper's Figures 3 and 4, in which a small graph is embedded in the plane."""

from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

from gcn_runner.assembly import inputs
from gcn_runner.data.graph import Graph, Split
from gcn_runner.data.splits import draw_splits
from gcn_runner.errors import UserError
from gcn_runner.files import write_json
from gcn_runner.results.formats import FORMAT
from gcn_runner.results.statistics import spread_text, summarise
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.laplacian import normalized_adjacency
from gcn_runner.tasks import Job

HIDDEN, LAYERS = 4, 3  # the paper's, which stand unless others are typed. The last layer has two channels
DRAWN_AT = (0, 25, 50, 75, 100, 200, 300)
MOST_NODES = 1000


def prepare(settings: Settings) -> Job:
    graph = inputs.graph_of(settings)
    is_gcn = settings.model.filter == "gcn" and (settings.model.model_extra or {}).get("network", "stack") == "stack"
    if not is_gcn or graph.nodes > MOST_NODES:
        raise UserError(f"These figures are of model=gcn on a graph of at most {MOST_NODES:,} nodes.")
    split = draw_splits(settings.split, graph)[0]
    identity = [
        graph.hash,
        split.hash,
        settings.train.epochs,
        settings.train.lr,
        settings.seed,
        settings.runs,
    ]
    identity += [_widths(settings)] * (_widths(settings) != [HIDDEN] * (LAYERS - 1))
    return Job(f"{graph.name} embedding", identity, partial(_run, settings, graph, split))


def _widths(settings: Settings) -> list[int]:
    def chosen(key: str, default: int) -> int:
        return getattr(settings.model, key) if settings.experiment or f"model.{key}" in settings.given else default

    return [chosen("hidden", HIDDEN)] * (chosen("layers", LAYERS) - 1)


def _run(settings: Settings, graph: Graph, split: Split, folder: Path) -> str:
    seeds, epochs = range(settings.seed, settings.seed + settings.runs), settings.train.epochs
    a_hat = torch.tensor(normalized_adjacency(graph.adjacency, 1.0).toarray())
    *layers, classifier = weights = [
        torch.tensor(np.stack([_glorot(seed, layer, *shape) for seed in seeds]), requires_grad=True)
        for layer, shape in enumerate(pairwise([graph.nodes, *_widths(settings), 2, len(graph.classes)]))
    ]
    adam, snapshots = torch.optim.Adam(weights, settings.train.lr), {}
    for step in range(epochs + 1):
        h = torch.eye(graph.nodes, dtype=a_hat.dtype)
        for w in layers:
            h = torch.tanh(a_hat @ h @ w)
        log_p = (h @ classifier).log_softmax(2)
        if step in DRAWN_AT or step == epochs:
            snapshots[str(step)] = h[0].tolist()
        adam.zero_grad()
        (-log_p[:, split.train, graph.labels[split.train]].mean(1).sum()).backward()
        adam.step()

    others = np.concatenate([split.val, split.test])
    right = log_p.argmax(2).numpy()[:, others] == graph.labels[others]
    runs = [{"seed": seed, "split": 0, "acc": float(acc)} for seed, acc in zip(seeds, right.mean(1), strict=True)]
    accuracy = summarise(runs, "acc")
    result = {"format": FORMAT, "dataset": graph.name, "epochs": epochs, "acc": accuracy, "runs": runs}
    result |= {
        "labels": graph.labels.tolist(),
        "train": split.train.tolist(),
        "embeddings": snapshots,
        "overrides": settings.given,
    }
    write_json(folder / "karate.json", result | {"edges": np.transpose(graph.adjacency.nonzero()).tolist()})
    return f"Accuracy on the {len(others)} nodes that were not trained on: {spread_text(accuracy)}"


def _glorot(seed: int, layer: int, rows: int, columns: int) -> np.ndarray:
    return np.random.default_rng([seed, layer]).uniform(-1, 1, (rows, columns)) * np.sqrt(6 / (rows + columns))
