"""Ranks the feature columns by what shuffling each among the nodes costs (Breiman, 2001)."""

from typing import NamedTuple

import numpy as np

from gcn_runner.answers.alterations import with_shuffled
from gcn_runner.answers.probe import Probe
from gcn_runner.answers.shortlist import shortlist
from gcn_runner.data.graph import Graph
from gcn_runner.data.wording import counted
from gcn_runner.results.explanations import Cost, Importance
from gcn_runner.targets.measure import mean_of_defined
from gcn_runner.targets.target import calibrated

MOST_COLUMNS = 100  # that are shuffled alone
SHUFFLES = 3


class Marks(NamedTuple):
    loss: float
    score: float | None


class Shuffler:
    """Scores altered graphs with the runs of the first split, on items that none of them was trained on."""

    def __init__(self, probe: Probe, items: np.ndarray) -> None:
        self._probe = probe
        self._items = items
        self._runs = [run for run in probe.runs if run.split == probe.runs[0].split]
        self._measure = probe.target.measures[0]
        generator = np.random.default_rng(0)
        self._orders = [generator.permutation(probe.graph.nodes) for _ in range(SHUFFLES)]
        self._unshuffled = self._marks(probe.graph)

    def loss_with_shuffled(self, columns: np.ndarray) -> float:
        return self._shuffled(columns, self._orders[0]).loss

    def cost(self, column: int) -> Cost:
        loss, score = _mean([self._shuffled(np.array([column]), order) for order in self._orders])
        score_cost = None
        if score is not None:
            score_cost = self._measure.merit(self._unshuffled.score) - self._measure.merit(score)
        return Cost(self._probe.columns.names[column], loss - self._unshuffled.loss, score_cost)

    def _shuffled(self, columns: np.ndarray, order: np.ndarray) -> Marks:
        features = self._probe.columns.features_in(columns)
        return self._marks(with_shuffled(self._probe.graph, features, order))

    def _marks(self, graph: Graph) -> Marks:
        target = self._probe.target
        assert target.family is not None
        predictor = self._probe.predictor_on(graph)
        by_run = []
        for run in self._runs:
            outputs = predictor.outputs(run, self._items)
            loss = target.family.loss(outputs, target.label_values(self._items, run.calibration))
            score = self._measure.compute(calibrated(outputs, run.calibration), target.truth(self._items))
            by_run.append(Marks(loss, score))
        return _mean(by_run)


def importance_of(probe: Probe) -> Importance | None:
    """On the validation nodes or, on another graph, on all that have labels. Without any, there is none."""
    items = probe.target.known_items
    noun = "labelled node"
    if probe.checkpoint.has_nodes_of(probe.graph):
        items = np.intersect1d(items, probe.checkpoint.splits[probe.runs[0].split].val)
        noun = "validation node"
    if not len(items):
        return None

    shuffler = Shuffler(probe, items)
    count = len(probe.columns.names)
    columns = shortlist(np.arange(count), shuffler.loss_with_shuffled, MOST_COLUMNS)
    costs = [shuffler.cost(column) for column in columns.tolist()]
    costs.sort(key=lambda cost: cost.loss, reverse=True)
    return Importance(costs, count, counted(len(items), noun))


def _mean(marks: list[Marks]) -> Marks:
    losses, scores = zip(*marks, strict=True)
    return Marks(float(np.mean(losses)), mean_of_defined(scores))
