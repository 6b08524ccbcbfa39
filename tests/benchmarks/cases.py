"""The rows of the speed benchmark, and their graphs. It uses only the public API, so that any release can run it."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch_geometric.utils import remove_self_loops, to_undirected

import gcn_runner

EPOCHS = 200
CITATIONS = ("cora", "citeseer", "pubmed")
DENSE_FEATURES = 128
FEW_WORDS = ("dataset.features=128", "dataset.words=1")  # quick to draw, for a graph whose features are replaced


@dataclass(frozen=True)
class Case:
    """One row.

    Attributes:
        words: Its settings, as on the command line. They spell out the sizes that a model would take from the data
            set's name, which a graph in memory lacks.
        graph: A data set's name, or a key of `SYNTHETIC`.
        shorter: Settings that cut it to a second or so where they can, so that `compare.py` can repeat it.
        peer: The name of its network in `peers.py`, which takes `peer_options`.
        has_floor: Whether `floors.py` can count all of its work.
    """

    name: str
    words: str = ""
    graph: str = "cora"
    shorter: str = ""
    peer: str = "gcn"
    peer_options: dict[str, int] = field(default_factory=dict)
    has_floor: bool = False

    def settings(self, device):
        return ["train.stop=none", f"train.epochs={EPOCHS}", f"device={device}", *self.words.split()]

    @property
    def epochs(self):
        return int(values_of(self.settings("cpu"))["train.epochs"])


def values_of(settings):
    """The text that each key is last set to."""
    return dict(setting.split("=") for setting in settings)


def _cases():
    for graph in CITATIONS:
        yield Case(f"GCN, 100 seeds, {graph}", "runs=100", graph, shorter="runs=16", has_floor=True)
    for graph in CITATIONS:
        yield Case(
            f"cheb K=3, 20 seeds, 40 epochs, {graph}",
            "model=cheb K=3 runs=20 train.epochs=40",
            graph,
            shorter="runs=4" if graph == "pubmed" else "",
            peer="cheb",
            peer_options={"order": 3},
        )
    for graph in CITATIONS:
        yield Case(f"GCN, 1 seed, {graph}", graph=graph)
    yield Case("10 random splits, 1 seed each, cora", "split=random split.count=10")
    yield Case("hidden 256, 1 seed, cora", "model.hidden=256", peer_options={"hidden": 256}, has_floor=True)
    yield Case("8 layers, 1 seed, cora", "model.layers=8", peer_options={"layers": 8})
    yield Case("cheb K=10, 1 seed, cora", "model=cheb K=10", peer="cheb", peer_options={"order": 10})
    yield Case(
        "gcn2, 64 layers, 60 epochs, cora",
        "model=gcn2 model.layers=64 model.hidden=64 model.dropout=0.6 train.epochs=60",
        shorter="train.epochs=15",
        peer="Gcn2",
        peer_options={"hidden": 64, "layers": 64},
        has_floor=True,
    )
    yield Case(
        "tuned_gcn, 50 epochs, minesweeper",
        "model=tuned_gcn model.layers=12 model.hidden=64 model.dropout=0.2 split.count=1 train.epochs=50",
        graph="minesweeper",
        shorter="train.epochs=12",
        peer="TunedGcn",
        peer_options={"hidden": 64, "layers": 12},
        has_floor=True,
    )
    yield Case("grand, cora", "model=grand K=8 train.views=4", shorter="train.epochs=100", peer="Grand")
    yield Case(
        "search of 64 trials of GCN, cora", "tune=quick tune.trials=64 model.hidden=16", shorter="tune.trials=24"
    )
    yield Case("spectral, 1 seed, cora", "model=spectral", shorter="train.epochs=25", peer="spectral")
    yield Case(
        "spectral, 10 seeds, 50 epochs, cora",
        "model=spectral runs=10 train.epochs=50",
        shorter="train.epochs=10",
        peer="spectral",
    )
    yield Case(
        "twins, 100 seeds, 20 epochs, cora", "runs=100 device.kernels=false train.epochs=20", shorter="train.epochs=5"
    )
    yield Case(
        "arxiv's size, 20 epochs",
        "model.hidden=256 model.layers=3 train.epochs=20",
        graph="arxiv's size",
        shorter="train.epochs=2",
        peer_options={"hidden": 256, "layers": 3},
        has_floor=True,
    )
    yield Case(
        "1M nodes, 3 epochs",
        "model.hidden=64 train.epochs=3",
        graph="1M nodes",
        shorter="train.epochs=2",
        peer_options={"hidden": 64},
    )


CASES = list(_cases())


def is_chosen(name, parts_of_names):
    """With no parts of names to go by, everything is."""
    return not parts_of_names or any(part in name for part in parts_of_names)


def graph_of(name):
    """A PyG `Data`, with scaled features and a split."""
    if name in SYNTHETIC:
        return SYNTHETIC[name]()
    return gcn_runner.load(f"dataset={name}")


def _block_model(nodes, *words, train_share, val_share):
    """A stochastic block model with dense random features, split at random."""
    data = gcn_runner.load("dataset=sbm", f"dataset.nodes={nodes}", *words)
    rng = np.random.default_rng(0)
    data.x = torch.from_numpy(rng.standard_normal((nodes, DENSE_FEATURES), np.float32))
    lot = torch.from_numpy(rng.random(nodes))
    data.train_mask = lot < train_share
    data.test_mask = lot >= train_share + val_share
    data.val_mask = ~(data.train_mask | data.test_mask)
    return data


def _like_arxiv():
    """The sizes of ogbn-arxiv, and like it, hubs of over 10,000 edges."""
    nodes = 169_343
    edges = 1_170_000
    data = _block_model(nodes, "dataset.classes=40", *FEW_WORDS, train_share=0.54, val_share=0.18)
    rng = np.random.default_rng(1)
    sources = rng.integers(nodes, size=edges)
    popularity_ranks = (nodes * rng.random(edges) ** 2.6).astype(int)
    targets = rng.permutation(nodes)[popularity_ranks]
    edge_index, _ = remove_self_loops(torch.from_numpy(np.stack([sources, targets])))
    data.edge_index = to_undirected(edge_index, num_nodes=nodes)
    data.edge_weight = None
    return data


def _million_nodes():
    return _block_model(1_000_000, "dataset.degree=20", *FEW_WORDS, train_share=0.5, val_share=0.1)


SYNTHETIC = {
    "arxiv's size": _like_arxiv,
    "1M nodes": _million_nodes,
    "3,000 nodes": lambda: gcn_runner.load("dataset=sbm", "dataset.nodes=3000"),
    "30,000 nodes": lambda: gcn_runner.load("dataset=sbm", "dataset.nodes=30000"),
}
