"""A checkpoint's scores for pairs of nodes, on a graph with all its known edges."""

from itertools import groupby
from operator import attrgetter

import numpy as np

from gcn_runner.assembly.inference import Retest, restored
from gcn_runner.data import pairs
from gcn_runner.errors import UserError
from gcn_runner.predictors.interface import Module
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.settings.run import Settings
from gcn_runner.targets.links.shortlist import ScoredPairs, best_of_each_node, shortlist
from gcn_runner.targets.target import Target

MOST_NODES = 200_000  # to find the best links of, which takes an inner product for every pair
SHORTLISTED = 3  # times as many pairs as are wanted, by each rule


class Linker:
    """A pair's logit is the mean over the runs."""

    def __init__(self, checkpoint: Checkpoint, target: Target, settings: Settings, module: Module | None) -> None:
        self.graph = target.graph
        self.runs = list(checkpoint.trained_runs())
        self._predictor = restored(checkpoint, target, settings, module, split=0)
        self._predictor.require_memory()

    def embeddings(self, run: int = 0) -> np.ndarray:
        """`[nodes, latent]`."""
        return self._predictor.embeddings(self.runs[run], np.arange(self.graph.nodes))

    def scored(self, sources: np.ndarray, targets: np.ndarray) -> ScoredPairs:
        return ScoredPairs(sources, targets, self._logits(pairs.codes_of(sources, targets, self.graph.nodes)))

    def best(self, top: int) -> ScoredPairs:
        """Each node's best non-edges. Side by side, the runs' embeddings give the sum of their inner products."""
        embeddings = np.hstack([self.embeddings(run) for run in range(len(self.runs))])
        codes = shortlist(embeddings, self.graph.adjacency, SHORTLISTED * top)
        return best_of_each_node(codes, self._logits(codes), self.graph.nodes, top)

    def _logits(self, codes: np.ndarray) -> np.ndarray:
        total = np.zeros(len(codes))
        if not len(codes):
            return total
        for run in self.runs:
            total += self._predictor.outputs(run, codes)[:, 0]
        return total / len(self.runs)


def require_searchable(nodes: int) -> None:
    if nodes > MOST_NODES:
        raise UserError(
            f"Finding each node's best links compares all pairs, so it stops at {MOST_NODES:,} nodes, and the graph "
            f"has {nodes:,}.\nScore your own candidates with pairs=, or set top=0 embeddings=true."
        )


def retests(checkpoint: Checkpoint, target: Target, settings: Settings, module: Module | None) -> list[Retest]:
    """Each run's test scores, with its held-out edges hidden again. On another graph there are none."""
    if not checkpoint.is_own(target.graph):
        return [Retest(run.seed, run.split, {}) for run in checkpoint.trained_runs()]
    results = []
    for number, runs in groupby(checkpoint.trained_runs(), attrgetter("split")):
        split = checkpoint.splits[number]
        predictor = restored(checkpoint, target.as_tested(split), settings, module, number)
        for run in runs:
            results.append(Retest(run.seed, number, target.score(predictor.outputs(run, split.test), split.test)))
    return results
