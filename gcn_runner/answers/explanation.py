"""What moved one node's prediction. Each possible cause is taken out in turn, and the model is asked again."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import scipy.sparse as sp

from gcn_runner.answers.alterations import usual_values, with_values, without_edges_of
from gcn_runner.answers.probe import Probe
from gcn_runner.answers.shortlist import shortlist
from gcn_runner.data.graph import Graph
from gcn_runner.propagation.hops import hop_order
from gcn_runner.results.explanations import Explanation, FeatureEffect, Neighbour

MOST_TRIED = 32  # causes of one kind that are taken out alone
MOST_DRAWN = 20  # neighbours, besides those through which they are reached
SIGNIFICANT_DIGITS = 3  # of the spread of the predictions over the nodes. A smaller effect counts as none

Effects = dict[int, float]  # by column, or by node


@dataclass(frozen=True, eq=False)
class Inquiry:
    """Into one output of one node. `predictions` are those of every node, for that output."""

    probe: Probe
    node: int
    output: int
    predictions: np.ndarray

    def explanation(self) -> Explanation:
        graph = self.probe.graph
        effects = self._effects(self._around, self._without_nodes)
        parents = self._tree(effects)
        drawn = list(parents)
        neighbours = []
        for node, parent in parents.items():
            place = None if parent is None else drawn.index(parent)
            neighbours.append(Neighbour(graph.node_ids[node], place, float(self.predictions[node]), effects.get(node)))
        among_drawn = sp.triu(graph.adjacency[drawn][:, drawn], k=1, format="coo")
        return Explanation(
            id=graph.node_ids[self.node],
            heading=self.probe.target.prediction_columns[self.output],
            prediction=float(self.predictions[self.node]),
            decimals=self._decimals,
            features=self._feature_effects(),
            neighbours=neighbours,
            edges=np.column_stack([among_drawn.row, among_drawn.col]),
            degree=len(self._direct),
        )

    # Measuring effects

    @cached_property
    def _decimals(self) -> int:
        spread = self.predictions.std() or 1.0
        return max(0, SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(spread)))

    @cached_property
    def _unaltered(self) -> float:
        return self._prediction_on(self.probe.graph)

    def _prediction_on(self, graph: Graph) -> float:
        return float(self.probe.prediction(graph, self.node)[self.output])

    def _effects(self, suspects: np.ndarray, without: Callable[[np.ndarray], Graph]) -> Effects:
        """`without` gives the graph that lacks some of the suspects."""

        def effect(group: np.ndarray) -> float:
            return self._unaltered - self._prediction_on(without(group))

        tried = shortlist(suspects, lambda group: abs(effect(group)), MOST_TRIED)
        return {suspect: effect(np.array([suspect])) for suspect in tried.tolist()}

    def _is_noticeable(self, effect: float) -> bool:
        return round(effect, self._decimals) != 0

    # Features

    @cached_property
    def _usual(self) -> np.ndarray:
        return usual_values(self.probe.graph)

    def _feature_effects(self) -> list[FeatureEffect]:
        columns = self.probe.columns
        if not columns.names:
            return []
        itself = self._mask(np.array([self.node]))
        own = self._effects(self._unusual_columns(np.array([self.node])), partial(self._without_columns, itself))
        of_others = self._effects(self._unusual_columns(self._around), partial(self._without_columns, ~itself))

        features = []
        for column, effect in own.items():
            features.append(FeatureEffect(columns.names[column], True, columns.cell(self.node, column), effect))
        for column, effect in of_others.items():
            features.append(FeatureEffect(columns.names[column], False, "", effect))
        noticeable = [feature for feature in features if self._is_noticeable(feature.effect)]
        return sorted(noticeable, key=lambda feature: abs(feature.effect), reverse=True)

    def _unusual_columns(self, nodes: np.ndarray) -> np.ndarray:
        """Those in which these nodes may differ from the usual values. That leaves out the words that none has."""
        if not len(nodes):
            return nodes
        is_present = (self.probe.graph.features[nodes] != 0).sum(axis=0) > 0
        return np.unique(self.probe.columns.of_feature[is_present | (self._usual != 0)])

    def _without_columns(self, nodes: np.ndarray, columns: np.ndarray) -> Graph:
        return with_values(self.probe.graph, nodes, self.probe.columns.features_in(columns), self._usual)

    # Neighbours

    @cached_property
    def _direct(self) -> np.ndarray:
        return self._within(1)

    @cached_property
    def _around(self) -> np.ndarray:
        return self._within(2)

    def _within(self, hops: int) -> np.ndarray:
        """The other nodes, nearest first."""
        nodes, _ = hop_order(self.probe.graph.adjacency, np.array([self.node]), hops)
        return nodes[1:]

    def _without_nodes(self, nodes: np.ndarray) -> Graph:
        """Other edges would need another eigenbasis each time, so a model that has one only loses their features."""
        graph = self.probe.graph
        if self.probe.uses_eigenbasis:
            return with_values(graph, self._mask(nodes), np.ones(len(self._usual), bool), self._usual)
        return without_edges_of(graph, self._mask(nodes))

    def _mask(self, nodes: np.ndarray) -> np.ndarray:
        return np.isin(np.arange(self.probe.graph.nodes), nodes)

    def _tree(self, effects: Effects) -> dict[int, int | None]:
        """The nodes to draw, each with the direct neighbour through which it is reached, if it is none itself."""

        def strength(node: int) -> float:
            return abs(effects.get(node, 0.0))

        direct = self._direct.tolist()
        noticeable = [node for node in effects if self._is_noticeable(effects[node])]
        strongest = sorted(dict.fromkeys([*noticeable, *direct]), key=strength, reverse=True)[:MOST_DRAWN]
        parents: dict[int, int | None] = {}
        for node in strongest:
            if node in direct:
                parents[node] = None
                continue
            shared = np.intersect1d(self.probe.graph.adjacency[[node]].indices, self._direct)
            parent = max(shared.tolist(), key=strength)
            parents[parent] = None
            parents[node] = parent
        return parents
