"""Splits whose items are pairs of nodes. The training items are edges, and the others are half edges, half not."""

import numpy as np

from gcn_runner.data import pairs
from gcn_runner.data.graph import Graph, Split
from gcn_runner.data.wording import counted
from gcn_runner.errors import UserError
from gcn_runner.settings.splits import AutoSplit, FractionSplit, KFoldSplit, Splitting

TRAIN_SHARE = 0.85
VAL_SHARE = 0.05
FEWEST_EDGES = 3  # one for each part
NON_EDGE_STREAM = 3  # keeps these random numbers apart from those that divide the edges


def resolve(settings: Splitting) -> Splitting:
    """`split=auto` is Kipf and Welling's shares. A graph's own split is of its nodes, and so of no use."""
    if isinstance(settings, AutoSplit):
        train = TRAIN_SHARE if settings.train is None else settings.train
        val = VAL_SHARE if settings.val is None else settings.val
        return FractionSplit(name="fraction", train=train, val=val, seed=settings.seed, count=settings.count)
    if not isinstance(settings, FractionSplit | KFoldSplit):
        raise UserError(
            f"split={settings.name} divides labelled nodes, and problem=links divides edges.\n"
            "Leave it out and set split.train and split.val, or use split=kfold."
        )
    return settings


def require_enough_edges(graph: Graph, edges: int, settings: Splitting) -> None:
    least = max(FEWEST_EDGES, settings.count) if isinstance(settings, KFoldSplit) else FEWEST_EDGES
    if edges < least:
        raise UserError(f"{graph.name} has {counted(edges, 'edge')}, and this split of them needs {least}.")


def with_non_edges(graph: Graph, of_edges: list[Split], seed: int) -> list[Split]:
    """Validation and test each get as many non-edges as they have edges, and share none of them."""
    non_edges = pairs.NonEdges.of(graph.adjacency)
    splits = []
    for number, split in enumerate(of_edges):
        generator = np.random.default_rng(np.random.SeedSequence([seed, number], spawn_key=[NON_EDGE_STREAM]))
        drawn = _distinct(graph, non_edges, len(split.val) + len(split.test), generator)
        for_val, for_test = np.split(drawn, [len(split.val)])
        splits.append(Split(split.train, np.union1d(split.val, for_val), np.union1d(split.test, for_test)))
    return splits


def _distinct(graph: Graph, non_edges: pairs.NonEdges, count: int, generator: np.random.Generator) -> np.ndarray:
    """In a random order. Each pair has two numbers, so twice as many numbers hold enough different pairs."""
    if 2 * count > non_edges.total:
        raise UserError(
            f"{graph.name} has {counted(non_edges.total // 2, 'pair')} of nodes with no edge, and this split needs "
            f"{count:,}: one for each edge that it holds out.\nRaise split.train, or drop the weakest edges."
        )
    numbers = generator.choice(non_edges.total, 2 * count, replace=False)
    codes = pairs.codes_of(*pairs.ends_of(non_edges.codes(numbers), graph.nodes), graph.nodes)
    _, first_places = np.unique(codes, return_index=True)
    return codes[np.sort(first_places)[:count]]
