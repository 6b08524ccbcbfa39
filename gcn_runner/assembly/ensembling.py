"""Trains the members of an ensemble, and scores what they say together. Each of its runs has one run of each member."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gcn_runner.assembly.ensembles import SHARES, SPLITS, TEMPERATURES, blended, temperature_of
from gcn_runner.assembly.models import Blueprint
from gcn_runner.assembly.training import Trained, TrainedMember, Training
from gcn_runner.assembly.verification import sample_of
from gcn_runner.data.features import can_rescale
from gcn_runner.data.graph import Split
from gcn_runner.files import Arrays, fingerprint
from gcn_runner.results.finished import Circumstances
from gcn_runner.results.metrics import Seconds
from gcn_runner.training.records import Chunk, Outcome


class Member(NamedTuple):
    """Its training has the ensemble's splits, or some of them."""

    training: Training
    weight: float


class MemberRun(NamedTuple):
    """One run of the member at this `place`, with its outputs by part."""

    place: int
    outcome: Outcome
    outputs: Arrays


@dataclass(frozen=True, eq=False)
class Ensembling(Training):
    """The first member on each split is its *leader*, which lends the runs there its epochs and its history."""

    members: Sequence[Member] = ()

    def __post_init__(self) -> None:
        """The members have been checked."""

    @classmethod
    def of(cls, job: Training, members: Sequence[Member]) -> "Ensembling":
        """It reads the graph with features from which those of every member can be made."""
        trainings = [member.training for member in members]
        reader = next(one for one in trainings if all(can_rescale(one.graph, other.graph) for other in trainings))
        design = job.blueprint.design.model_copy(update={"predictor": "ensemble"})
        return cls(
            settings=trainings[0].settings.model_copy(update={"dataset": reader.settings.dataset}),
            blueprint=Blueprint(design, module=job.blueprint.module, code_hash=job.blueprint.code_hash),
            target=reader.target,
            splits=job.splits,
            load_seconds=job.load_seconds,
            members=members,
        )

    @cached_property
    def configuration(self) -> str:
        return fingerprint([(member.training.configuration, member.weight) for member in self.members], self.search)

    def run(self, keep: Callable[[Chunk], None]) -> Trained:
        trained_members = [_trained(member.training) for member in self.members]
        outcomes = []
        leaders = []
        sample = None
        constants = {}
        for (split, _), runs in sorted(self._by_split_and_seed(trained_members).items()):
            chunk = self._together(split, runs)
            keep(chunk)
            sample = sample or sample_of(chunk, self.splits)
            outcomes += [replace(outcome, history=np.empty(0)) for outcome in chunk.outcomes]
            leader = runs[0]
            leaders.append(replace(leader.outcome, split=split))
            constants[split] = trained_members[leader.place].trained.constants[leader.outcome.split]
        return Trained(
            outcomes=outcomes,
            circumstances=self._circumstances(trained_members),
            binding=None,
            constants=list(constants.values()),
            sample=sample,
            members=trained_members,
            leaders=leaders,
        )

    def _by_split_and_seed(self, trained_members: Sequence[TrainedMember]) -> dict[tuple[int, int], list[MemberRun]]:
        runs = defaultdict(list)
        for place, member in enumerate(trained_members):
            for chunk in member.chunks:
                for row, outcome in enumerate(chunk.outcomes):
                    split = self.splits.index(member.training.splits[outcome.split])
                    outputs = {part: values[row] for part, values in chunk.outputs.items()}
                    runs[split, outcome.seed].append(MemberRun(place, outcome, outputs))
        return runs

    def _together(self, split: int, runs: Sequence[MemberRun]) -> Chunk:
        """One run of the ensemble. It does without the members that diverged, unless all of them did."""
        leader = runs[0]
        usable = [run for run in runs if not run.outcome.diverged] or [leader]
        places = [run.place for run in usable]
        weights = np.array([self.members[place].weight for place in places])
        shares = np.zeros(len(self.members))
        shares[places] = weights / weights.sum()
        own_splits = np.zeros(len(self.members), np.int64)
        own_splits[places] = [run.outcome.split for run in usable]
        temperatures = np.ones(len(self.members))
        if len(usable) > 1:
            temperatures[places] = [self._temperature(run, self.splits[split]) for run in usable]

        outputs = {}
        for part in leader.outputs:
            of_members = [run.outputs[part] / float(temperatures[run.place]) for run in usable]
            outputs[part] = blended(self.target.family, of_members, shares[places].tolist())
        outcome = replace(leader.outcome, split=split)
        if not usable[0].outcome.diverged:
            outcome = outcome.assessed(self.target, self.splits[split], outputs)
        return Chunk.of_one(outcome, {SHARES: shares, SPLITS: own_splits, TEMPERATURES: temperatures}, outputs)

    def _temperature(self, run: MemberRun, split: Split) -> float:
        values = self.target.label_values(split.val, run.outcome.calibration)
        return temperature_of(self.target, run.outputs["val"], values)

    def _circumstances(self, trained_members: Sequence[TrainedMember]) -> Circumstances:
        """The first member's, but with the seconds of all, and the parameters of all on the first split."""
        by_member = [member.trained.circumstances for member in trained_members]
        seconds = Seconds(
            load=self.load_seconds,
            prepare=sum(circumstances.seconds.prepare for circumstances in by_member),
            compile=sum(circumstances.seconds.compile for circumstances in by_member),
            train=sum(circumstances.seconds.train for circumstances in by_member),
        )
        on_first_split = [member for member in trained_members if self.splits[0] in member.training.splits]
        parameters = sum(member.trained.circumstances.parameters for member in on_first_split)
        return replace(by_member[0], seconds=seconds, parameters=parameters)


def _trained(training: Training) -> TrainedMember:
    chunks: list[Chunk] = []
    return TrainedMember(training, training.run(chunks.append), chunks)
