"""An item is a pair of nodes, its truth is whether an edge joins them, and its one output is the logit of that."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from gcn_runner.data import pairs
from gcn_runner.data.graph import Graph, Split
from gcn_runner.data.signals import Signals
from gcn_runner.errors import UserError
from gcn_runner.settings.problem import Problem
from gcn_runner.settings.run import Settings
from gcn_runner.settings.splits import Splitting
from gcn_runner.settings.train import Train
from gcn_runner.targets.families import Bernoulli
from gcn_runner.targets.links import splits as edge_splits
from gcn_runner.targets.links.labels import NoLabels
from gcn_runner.targets.links.measures import HITS, HITS_AT, MEASURES, ROC_AUC
from gcn_runner.targets.measure import Measure, mean_of_defined
from gcn_runner.targets.splits import Strata, draw_splits, one_stratum
from gcn_runner.targets.target import Calibration, Description, Findings, Target

OUTPUT = "link"
PAIRS_AT_ONCE = 2**14  # whose neighbours are in memory together
MOST_DESCRIBED = 10_000  # edges


class Links(Target):
    measures = MEASURES
    items_are_pairs = True
    family = Bernoulli()

    @classmethod
    def label_reader(cls, problem: Problem) -> NoLabels:
        return NoLabels()

    @classmethod
    def of(cls, problem: Problem, graph: Graph) -> Self:
        if isinstance(graph, Signals):
            raise UserError(f"problem=links predicts the edges of a graph, and {graph.name} has many signals on one.")
        return cls(problem, graph, (OUTPUT,), graph.labels)

    @classmethod
    def restored(cls, problem: Problem, graph: Graph, names: Sequence[str]) -> Self:
        return cls.of(problem, graph)

    @property
    def item_noun(self) -> str:
        return "pair"

    @cached_property
    def known_items(self) -> np.ndarray:
        """The edges."""
        return pairs.edge_codes(self.graph.adjacency)

    def truth(self, items: np.ndarray) -> np.ndarray:
        return pairs.is_among(items, self.known_items)

    def label_values(self, items: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        return self.truth(items)[:, None].astype(np.float64)

    def strata(self, splitting: Splitting) -> Strata:
        """Of the edges, by their places among the `known_items`."""
        edge_splits.require_enough_edges(self.graph, len(self.known_items), splitting)
        return one_stratum(np.ones(len(self.known_items), bool))

    def resolve_split(self, splitting: Splitting) -> Splitting:
        return edge_splits.resolve(splitting)

    def resolved(self, settings: Settings) -> Settings:
        """A model that brings a consistency loss of its own goes without it."""
        if not {"train", "train.consistency"} & set(settings.given):
            settings = settings.model_copy(update={"train": settings.train.model_copy(update={"consistency": 0.0})})
        return super().resolved(settings)

    def draw_splits(self, splitting: Splitting) -> list[Split]:
        splitting = self.resolve_split(splitting)
        edges = self.known_items
        of_places = draw_splits(splitting, self.graph, self.strata(splitting))
        of_edges = [Split(edges[split.train], edges[split.val], edges[split.test]) for split in of_places]
        return edge_splits.with_non_edges(self.graph, of_edges, splitting.seed)

    def part_sizes(self, split: Split) -> dict[str, int]:
        """In edges, as the shares are."""
        return {part: int(self.truth(items).sum()) for part, items in split.parts.items()}

    def graph_seen(self, split: Split) -> Graph:
        """It has the training edges alone, so no degree, spectrum or loss can tell of another."""
        return replace(self.graph, adjacency=pairs.with_only(self.graph.adjacency, split.train))

    def as_tested(self, split: Split) -> Self:
        return replace(self, graph=self.graph_seen(split))

    def check(self, train: Train, splits: Sequence[Split]) -> None:
        if train.class_weight != "none":
            raise UserError("train.class_weight weighs classes. Edges and non-edges weigh alike already. Leave it out.")
        if train.consistency:
            raise UserError(
                "train.consistency learns from the nodes without a label, and problem=links has no labels.\n"
                "Set train.consistency=0."
            )
        super().check(train, splits)

    def require_defined(self, measure: Measure, splits: Sequence[Split]) -> None:
        non_edges = min(len(split.val) // 2 for split in splits)
        if measure is HITS and non_edges < HITS_AT:
            raise UserError(
                f"{HITS.title} needs {HITS_AT} non-edges to validate on, and the split has {non_edges}.\n"
                "Raise split.val, or set train.monitor=auc."
            )

    def breakdown(self, outputs: np.ndarray, items: np.ndarray) -> float | None:
        return ROC_AUC.compute(outputs, self.truth(items))

    def trivial_outputs(self, split: Split, items: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        counts, adamic_adar = _overlaps(self.graph_seen(split), items)
        yield "common neighbours", counts[:, None]
        yield "Adamic-Adar", adamic_adar[:, None]

    def findings(self, settings: Settings, splits: Sequence[Split], breakdowns: Sequence[float | None]) -> Findings:
        findings = self.against_baselines(settings, splits, mean_of_defined(breakdowns))
        baselines = findings.fields["baselines"]
        hits = [
            f"{title} {HITS.title} {HITS.text(scores[HITS.test])}"
            for title, scores in baselines.items()
            if HITS.test in scores
        ]
        return replace(findings, yardsticks=findings.yardsticks + hits)

    def describe(self) -> Description:
        edges = self.known_items
        if not len(edges):
            return Description({"density": 0.0, "in_triangles": None}, [])
        nodes = self.graph.nodes
        density = len(edges) / (nodes * (nodes - 1) / 2)
        sample = np.random.default_rng(0).permutation(edges)[:MOST_DESCRIBED]
        counts, _ = _overlaps(self.graph, sample)
        in_triangles = float(np.mean(counts > 0))
        of_which = "the edges" if len(sample) == len(edges) else f"{len(sample):,} random edges"
        sentences = [
            f"One pair of nodes in {1 / density:,.0f} is an edge.",
            f"The ends of {in_triangles:.1%} of {of_which} have a common neighbour.",
        ]
        return Description({"density": density, "in_triangles": in_triangles}, sentences)

    def predictions(self, outputs: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        """p = 1 / (1 + exp(-z)), for the logit z."""
        return Bernoulli().means(outputs.astype(np.float64))

    def outputs_of(self, predictions: np.ndarray, calibration: Calibration | None) -> np.ndarray:
        return Bernoulli().outputs(predictions)

    @property
    def prediction_columns(self) -> list[str]:
        return ["score"]

    def answers(self, outputs: np.ndarray) -> dict[str, Sequence[str]]:
        """A score says all there is, since where to cut it depends on how rare links are."""
        return {}

    def true_answers(self) -> dict[str, Sequence[str]]:
        return {}


def _overlaps(graph: Graph, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, Σ_w 1 and Σ_w 1 / ln(degree of w), over its common neighbours w."""
    neighbours = pairs.neighbourhoods(graph.adjacency)
    worths = np.stack([np.ones(graph.nodes), pairs.rarities(neighbours)], axis=1)
    sums = np.empty((len(items), 2))
    for start in range(0, len(items), PAIRS_AT_ONCE):
        rows = slice(start, start + PAIRS_AT_ONCE)
        sums[rows] = pairs.common_neighbours(neighbours, *pairs.ends_of(items[rows], graph.nodes)) @ worths
    return sums[:, 0], sums[:, 1]
