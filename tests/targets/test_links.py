"""Splits of edges, the non-edges beside them, and the loss."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from graphs import DOUBLE, random_graph
from hypothesis import given
from hypothesis import strategies as st

from gcn_runner.data.graph import Graph, identity_features
from gcn_runner.data.pairs import NonEdges, codes_of, ends_of
from gcn_runner.settings.problem import Problem
from gcn_runner.settings.splits import FractionSplit
from gcn_runner.targets.catalog import target_of
from gcn_runner.training.objectives.links import AgainstDrawn

NODES = 30


def links_of(adjacency):
    nodes = adjacency.shape[0]
    graph = Graph("test", sp.csr_array(adjacency, dtype=np.float32), identity_features(nodes), np.full(nodes, -1), ())
    return target_of(Problem(name="links"), graph)


def shares(seed=0):
    return FractionSplit(name="fraction", train=0.7, val=0.1, seed=seed, count=1)


@given(st.integers(0, 1000))
def test_a_split_hides_its_edges_both_ways_and_its_non_edges_are_none(seed):
    adjacency = random_graph(NODES, 6, seed, weighted=True) + np.diag(np.arange(NODES) % 7 == 0)
    target = links_of(adjacency)
    (split,) = target.draw_splits(shares(seed))

    items = np.concatenate(list(split.parts.values()))
    lower, higher = ends_of(items, NODES)
    assert len(set(items)) == len(items) and (lower < higher).all()
    assert (target.truth(items) == (adjacency[lower, higher] > 0)).all()
    assert target.truth(items).sum() == np.count_nonzero(np.triu(adjacency, 1))
    assert [target.truth(part).mean() for part in split.parts.values()] == [1, 0.5, 0.5]

    expected = adjacency.copy()
    lower, higher = ends_of(np.concatenate([split.val, split.test]), NODES)
    expected[lower, higher] = 0
    expected[higher, lower] = 0
    assert (target.graph_seen(split).adjacency.toarray() == expected).all()


@given(st.integers(0, 1000))
def test_the_numbered_non_edges_are_the_empty_cells_off_the_diagonal(seed):
    adjacency = random_graph(NODES, 10, seed)
    non_edges = NonEdges.of(sp.csr_array(adjacency))
    assert (non_edges.codes(np.arange(non_edges.total)) == np.flatnonzero(adjacency + np.eye(NODES) == 0)).all()


def test_a_split_takes_no_memory_for_all_pairs():
    nodes = 500_000  # a bit for each pair would be 31 GB
    ring = sp.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(nodes, nodes))
    (split,) = links_of(ring).draw_splits(shares())
    assert len(split.test) == pytest.approx(0.4 * nodes, abs=4)


def test_drawing_every_non_edge_gives_the_loss_of_kipf_and_welling():
    labels = random_graph(8, 3) + np.eye(8)
    embeddings = np.random.default_rng(0).standard_normal((8, 3))
    logits = embeddings @ embeddings.T
    ones = labels.sum()
    weighted = torch.nn.functional.binary_cross_entropy_with_logits(
        torch.tensor(logits), torch.tensor(labels), pos_weight=torch.tensor((64 - ones) / ones)
    )
    theirs = weighted * 64 / (2 * (64 - ones))

    lower, higher = np.triu(labels).nonzero()
    of_non_edges = np.tile(logits[labels == 0], (len(lower), 1))
    outputs = torch.tensor(np.column_stack([logits[lower, higher], of_non_edges]))
    entries = np.where(lower == higher, 1.0, 2.0)
    objective = AgainstDrawn(codes_of(lower, higher, 8), entries, of_non_edges.shape[1], DOUBLE)
    ours = objective.loss(None, lambda draw: outputs[None], None)
    assert ours[0].item() == pytest.approx(theirs.item())
