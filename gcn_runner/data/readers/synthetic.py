"""Graphs that need no download."""

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.features import Treatment, of_word_counts
from gcn_runner.data.graph import Graph, Split, identity_features, undirected
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory
from gcn_runner.settings.datasets import Sbm, Uniform

ON_TOPIC = 0.25  # the share of a node's words that come from its own class's vocabulary
SKEW = 1.5  # a uniform number is raised to this power, so that early nodes and words are drawn more often

# The memory that making a graph takes, in bytes.
SBM_BYTES_PER_EDGE = 80
SBM_BYTES_PER_WORD = 60
UNIFORM_BYTES_PER_EDGE = 100


def karate() -> Graph:
    """Zachary's karate club as PyG ships it: four communities, with one labelled member each.

    The other 30 members alternate between validation and test.
    """
    from torch_geometric.datasets import KarateClub

    club = KarateClub()[0]
    sources, targets = club.edge_index.numpy()
    is_training = club.train_mask.numpy()
    others = np.flatnonzero(~is_training)
    split = Split(train=np.flatnonzero(is_training), val=others[::2], test=others[1::2])
    return Graph(
        name="karate",
        adjacency=undirected(sources, targets, club.num_nodes),
        features=identity_features(club.num_nodes),
        labels=club.y.numpy(),
        label_names=("0", "1", "2", "3"),
        splits=(split,),
        treatment={"kind": "identity"},
    )


def sbm(dataset: Sbm, treatment: Treatment | None = None) -> Graph:
    """A stochastic block model that resembles a citation graph: uneven degrees and bags of words.

    Node i, and likewise word i, belongs to class i mod `classes`.
    """
    if min(dataset.nodes, dataset.features) < dataset.classes:
        raise UserError(f"dataset.nodes and dataset.features must be at least dataset.classes={dataset.classes}.")
    edges = round(dataset.nodes * dataset.degree / 2)
    needed = SBM_BYTES_PER_EDGE * edges + SBM_BYTES_PER_WORD * dataset.nodes * dataset.words
    require_memory(needed, "This graph", "Lower dataset.nodes.")

    rng = np.random.default_rng(dataset.seed)
    labels = np.arange(dataset.nodes) % dataset.classes
    adjacency = _citations(dataset, edges, labels, rng)
    words = _bags_of_words(dataset, labels, rng)
    features, treatment = of_word_counts(words, "sbm", dataset.scaling, treatment)
    return Graph(
        name="sbm",
        adjacency=adjacency,
        features=features,
        labels=labels,
        label_names=tuple(str(label) for label in range(dataset.classes)),
        treatment=treatment,
    )


def _citations(dataset: Sbm, edges: int, labels: np.ndarray, rng: np.random.Generator) -> sp.csr_array:
    sources = rng.integers(dataset.nodes, size=edges)
    targets = _draw(dataset.nodes, dataset.classes, labels[sources], dataset.homophily, rng)
    is_loop = sources == targets
    return undirected(sources[~is_loop], targets[~is_loop], dataset.nodes)


def _bags_of_words(dataset: Sbm, labels: np.ndarray, rng: np.random.Generator) -> sp.csr_array:
    """`[nodes, features]` counts."""
    authors = np.repeat(np.arange(dataset.nodes), dataset.words)
    words = _draw(dataset.features, dataset.classes, labels[authors], ON_TOPIC, rng)
    ones = np.ones(len(words), np.float32)
    return sp.csr_array((ones, (authors, words)), shape=(dataset.nodes, dataset.features))


def _draw(count: int, classes: int, wanted_classes: np.ndarray, chance: float, rng: np.random.Generator) -> np.ndarray:
    """An item below `count` for each wanted class. With `chance` it is moved to a nearby one of that class."""
    draws = len(wanted_classes)
    items = (count * rng.random(draws) ** SKEW).astype(np.int64)
    # Items come in blocks with one of each class. An incomplete last block gives way to the first.
    blocks = (items // classes) % (count // classes)
    items_of_class = blocks * classes + wanted_classes
    return np.where(rng.random(draws) < chance, items_of_class, items)


def uniform(dataset: Uniform) -> Graph:
    """The paper's timing graph: N nodes, 2N edges drawn uniformly, identity features, one dummy label."""
    require_memory(UNIFORM_BYTES_PER_EDGE * dataset.edges, "This graph", "Lower dataset.edges.")
    nodes = dataset.edges // 2
    rng = np.random.default_rng(dataset.seed)
    sources, targets = rng.integers(nodes, size=(2, dataset.edges))
    return Graph(
        name="uniform",
        adjacency=undirected(sources, targets, nodes),
        features=identity_features(nodes),
        labels=np.zeros(nodes, np.int64),
        label_names=("0",),
        treatment={"kind": "identity"},
    )
