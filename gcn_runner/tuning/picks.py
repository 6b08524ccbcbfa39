"""What a search takes from its finished trials."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from gcn_runner.assembly.ensembles import temperature_of
from gcn_runner.assembly.ensembling import Member
from gcn_runner.data.features import can_rescale
from gcn_runner.errors import UserError
from gcn_runner.tuning.selection import select
from gcn_runner.tuning.trials import Bench, Trial

MOST_MEMBERS = 6
MEMBERS_SHARE = 0.6  # of the trials' estimated seconds: the most that the members may add to those of the best one


@dataclass(frozen=True, eq=False)
class Pick:
    """`weights` are those of the trials to train again. The `best` single one comes first, and may be the only one."""

    bench: Bench
    best: Trial
    weights: dict[Trial, float]

    @classmethod
    def of(cls, bench: Bench) -> "Pick":
        best = bench.best
        if best is None:
            raise UserError(f"Every trial failed. The first: {bench.trials[0].cause}")
        if not bench.job.settings.tune.ensemble:
            return cls(bench, best, {best: 1.0})
        return cls(bench, best, _ensemble_with(best, bench))

    @property
    def members(self) -> list[Member]:
        """They train as their trials did, except that the best one gets all its epochs even if it was only screened."""
        members = []
        for trial, weight in self.weights.items():
            if trial is self.best:
                trial = trial.whole()
            members.append(Member(self.bench.training(trial.applied), weight))
        return members

    @property
    def weights_by_name(self) -> dict[str, float]:
        return {self.bench.name_of(trial): weight for trial, weight in self.weights.items()}

    @property
    def without_graph(self) -> Trial | None:
        """The best trial that ignores the edges, with all its epochs."""
        best = self.bench.best_of(trial for trial in self.bench.trials if trial.ignores_graph)
        return None if best is None else best.whole()


def _ensemble_with(best: Trial, bench: Bench) -> dict[Trial, float]:
    family = bench.job.target.family
    if family is None:
        return {best: 1.0}
    values = _validation_values(bench)
    outputs = {}
    for trial in bench.trials:
        if trial.outputs is not None and _can_share_a_graph(bench, trial, best):
            outputs[trial] = trial.outputs / temperature_of(bench.job.target, trial.outputs, values)
    trials = list(outputs)
    seconds = [bench.seconds_of(trial) for trial in trials]
    most_seconds = bench.seconds_of(best) + MEMBERS_SHARE * sum(seconds)

    def is_affordable(places: Collection[int]) -> bool:
        return len(places) <= MOST_MEMBERS and sum(seconds[place] for place in places) <= most_seconds

    weights = select(family, list(outputs.values()), values, trials.index(best), is_affordable)
    return {trials[place]: weight for place, weight in weights.items()}


def _can_share_a_graph(bench: Bench, one: Trial, other: Trial) -> bool:
    """A stored ensemble reads its graph once, and makes each member's features from those."""
    graph = bench.graph_for(one.applied)
    other_graph = bench.graph_for(other.applied)
    return can_rescale(graph, other_graph) or can_rescale(other_graph, graph)


def _validation_values(bench: Bench) -> np.ndarray:
    """The truth for a trial's `outputs`."""
    target = bench.job.target
    values = []
    for split in bench.splits:
        values += [target.label_values(split.val, target.calibrate(split, None))] * len(bench.seeds)
    return np.concatenate(values)
