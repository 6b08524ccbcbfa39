"""Small graphs on which neighbours share their labels, for each problem."""

import numpy as np
import torch
from torch_geometric.data import Data
from torch_geometric.utils import to_undirected

PROBLEMS = ["classification", "regression", "multilabel"]
NODES = 120
GROUPS = 3


def village(problem="classification", seed=0):
    """Three groups with weak features. The last node has no edges. Half the nodes train, and a quarter validate."""
    rng = np.random.default_rng(seed)
    group = rng.integers(GROUPS, size=NODES)
    chance = np.where(group[:, None] == group, 0.12, 0.008)
    joined = np.triu(rng.random((NODES, NODES)) < chance, 1)
    joined[:, -1] = False
    features = rng.standard_normal((NODES, 5)) + 0.8 * np.eye(5)[group]
    labels = {
        "classification": group,
        "regression": 100.0 + 10 * group + rng.standard_normal(NODES),
        "multilabel": np.column_stack([group == 0, group <= 1, group == 2]).astype(np.int64),
    }
    quarter = torch.arange(NODES) % 4
    return Data(
        x=torch.tensor(features, dtype=torch.float32),
        edge_index=to_undirected(torch.tensor(np.array(joined.nonzero()))),
        y=torch.tensor(labels[problem]),
        train_mask=quarter <= 1,
        val_mask=quarter == 2,
        test_mask=quarter == 3,
    )


def dense_adjacency(graph):
    adjacency = np.zeros((graph.num_nodes, graph.num_nodes))
    adjacency[tuple(graph.edge_index.numpy())] = 1
    return adjacency
