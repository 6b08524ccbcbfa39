"""The training labels, for the predictors that read them to predict. A run keeps them among its weights."""

import json
from typing import NamedTuple

import numpy as np

from gcn_runner.data.graph import Split
from gcn_runner.data.signals import Signals
from gcn_runner.errors import UserError
from gcn_runner.files import Arrays
from gcn_runner.predictors.interface import Setup
from gcn_runner.results.checkpoint import TrainedRun
from gcn_runner.targets.target import Target

NODES = "labels/nodes"
IDS = "labels/ids"  # of those nodes, as the bytes of a JSON list
TRUTH = "labels/truth"


class Labels(NamedTuple):
    """`values` is `[nodes, outputs]`, with NaN for a blank."""

    nodes: np.ndarray
    values: np.ndarray

    def put_into(self, estimates: np.ndarray) -> np.ndarray:
        """The estimates for all nodes, with these values in the place of theirs."""
        merged = estimates.copy()
        merged[self.nodes] = np.where(np.isnan(self.values), estimates[self.nodes], self.values)
        return merged


def require_labelled_nodes(target: Target, subject: str) -> None:
    """`subject` starts the refusal, by saying what needs them."""
    if target.family is None or target.items_are_pairs:
        raise UserError(f"{subject}, and under problem={target.problem.name} no node has a label.")
    if isinstance(target.graph, Signals):
        raise UserError(f"{subject}, and {target.graph.name} has labels for whole signals, which no edges join.")


def label_weights(target: Target, split: Split) -> Arrays:
    ids = json.dumps([target.graph.node_ids[node] for node in split.train.tolist()])
    return {NODES: split.train, IDS: np.frombuffer(ids.encode(), np.uint8), TRUTH: target.truth(split.train)}


def labels_of(run: TrainedRun, setup: Setup) -> Labels | None:
    """The run's training labels on the graph at hand, or None if that has other nodes.

    On a graph that has changed, they are found by id. Unrelated graphs share ids too, so the labels have to agree.
    """
    target = setup.target
    truth = run.weights[TRUTH]
    if setup.checkpoint is None or setup.checkpoint.has_nodes_of(target.graph):
        return Labels(run.weights[NODES], target.values_of(truth, run.calibration))

    node_of = {name: node for node, name in enumerate(target.graph.node_ids)}
    training_ids = json.loads(run.weights[IDS].tobytes())
    nodes = np.array([node_of[name] for name in training_ids if name in node_of], np.int64)
    truth = truth[[name in node_of for name in training_ids]]
    if not len(nodes) or not np.array_equal(target.truth(nodes), truth, equal_nan=True):
        return None
    return Labels(nodes, target.values_of(truth, run.calibration))
