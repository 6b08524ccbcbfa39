"""Graphs that need no download."""

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.features import Treatment, of_word_counts
from gcn_runner.data.graph import Graph, Split, identity_features, undirected
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory
from gcn_runner.settings.datasets import Sbm, Uniform

ON_TOPIC = 0.25  # the share of a node's words that come from its own class's vocabulary


def karate() -> Graph:
    """Zachary's karate club as PyG ships it: four communities, with one labelled member each.

    The other 30 members alternate between validation and test.
    """
    from torch_geometric.datasets import KarateClub

    club = KarateClub()[0]
    sources, targets = club.edge_index.numpy()
    others = np.flatnonzero(~club.train_mask.numpy())
    return Graph(
        name="karate",
        adjacency=undirected(sources, targets, club.num_nodes),
        features=identity_features(club.num_nodes),
        labels=club.y.numpy(),
        classes=("0", "1", "2", "3"),
        splits=(Split(np.flatnonzero(club.train_mask.numpy()), others[::2], others[1::2]),),
        treatment={"kind": "identity"},
    )


def sbm(dataset: Sbm, treatment: Treatment | None = None) -> Graph:
    """A stochastic block model that resembles a citation graph: uneven degrees and bags of words."""
    nodes, classes = dataset.nodes, dataset.classes
    if min(nodes, dataset.features) < classes:
        raise UserError(f"dataset.nodes and dataset.features must be at least dataset.classes={classes}.")
    edges = round(nodes * dataset.degree / 2)
    require_memory(80 * edges + 60 * nodes * dataset.words, "This graph", "Lower dataset.nodes.")
    rng = np.random.default_rng(dataset.seed)
    labels = np.arange(nodes) % classes

    def draw(count: int, wanted: np.ndarray, chance: float) -> np.ndarray:
        """Items below `count`, the early ones more often; with `chance`, one of the wanted class."""
        items = (count * rng.random(len(wanted)) ** 1.5).astype(np.int64)
        matching = items // classes % (count // classes) * classes + wanted
        return np.where(rng.random(len(wanted)) < chance, matching, items)

    sources = rng.integers(nodes, size=edges)
    targets = draw(nodes, labels[sources], dataset.homophily)
    distinct = sources != targets
    authors = np.repeat(np.arange(nodes), dataset.words)
    words = draw(dataset.features, labels[authors], ON_TOPIC)
    bags = sp.csr_array((np.ones(len(words), np.float32), (authors, words)), (nodes, dataset.features))
    matrix, treatment = of_word_counts(bags, "sbm", dataset.scaling, treatment)
    return Graph(
        name="sbm",
        adjacency=undirected(sources[distinct], targets[distinct], nodes),
        features=matrix,
        labels=labels,
        classes=tuple(map(str, range(classes))),
        treatment=treatment,
    )


def uniform(dataset: Uniform) -> Graph:
    """The paper's timing graph: N nodes, 2N edges drawn uniformly, identity features, one dummy label."""
    require_memory(100 * dataset.edges, "This graph", "Lower dataset.edges.")
    nodes = dataset.edges // 2
    sources, targets = np.random.default_rng(dataset.seed).integers(nodes, size=(2, dataset.edges))
    return Graph(
        name="uniform",
        adjacency=undirected(sources, targets, nodes),
        features=identity_features(nodes),
        labels=np.zeros(nodes, np.int64),
        classes=("0",),
        treatment={"kind": "identity"},
    )
