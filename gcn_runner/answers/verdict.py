"""The end of `model=auto`: its test score, and that of the best model without the graph, each with an interval."""

from typing import NamedTuple

import numpy as np

from gcn_runner.answers.intervals import Resampled, Tested, resampled
from gcn_runner.assembly.training import Training
from gcn_runner.results.metrics import Rival, Verdict
from gcn_runner.targets.target import calibrated
from gcn_runner.training.records import Chunk


class Yardstick(NamedTuple):
    """A model that ignores the edges, ready to train on the job's own seeds and splits."""

    title: str
    training: Training


class TestOutputs:
    """Gathers those of one training, a chunk at a time."""

    def __init__(self, training: Training) -> None:
        self.training = training
        self._runs: list[Tested] = []

    def add(self, chunk: Chunk) -> None:
        if "test" not in chunk.outputs:
            return
        for outcome, outputs in zip(chunk.outcomes, chunk.outputs["test"], strict=True):
            if not outcome.diverged:
                items = self.training.splits[outcome.split].test
                truth = self.training.target.truth(items)
                self._runs.append(Tested(items, calibrated(outputs, outcome.calibration), truth))

    @property
    def pool(self) -> np.ndarray:
        return np.unique(np.concatenate([split.test for split in self.training.splits]))

    def resampled(self) -> Resampled | None:
        return resampled(self.training.measure, self._runs, self.pool)


def verdict_on(chosen: TestOutputs, yardstick: Yardstick) -> Verdict | None:
    """There is none without a test score."""
    ours = chosen.resampled()
    if ours is None:
        return None
    return Verdict(items=len(chosen.pool), chosen=ours.interval(), without_graph=_rival(yardstick, ours))


def _rival(yardstick: Yardstick, ours: Resampled) -> Rival | None:
    outputs = TestOutputs(yardstick.training)
    yardstick.training.run(outputs.add)
    theirs = outputs.resampled()
    if theirs is None:
        return None
    return Rival(model=yardstick.title, test=theirs.interval(), difference=ours.minus(theirs).interval())
