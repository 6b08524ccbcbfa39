"""A predictor made of others: μ = Σ_m w_m μ_m, where μ_m are the means that z_m / T_m stand for.

z_m are member m's outputs. Its temperature T_m keeps it from outvoting the others merely by being surer of itself.
A member may serve only some of the splits, which is how each split gets the winner of a search of its own.
"""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from gcn_runner.data.features import rescaled
from gcn_runner.data.graph import Split
from gcn_runner.errors import UserError
from gcn_runner.predictors.interface import Advance, Predictor, Setup
from gcn_runner.results.checkpoint import Checkpoint, TrainedRun
from gcn_runner.settings.model import Design
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter
from gcn_runner.targets.families import Family, Probabilities
from gcn_runner.targets.reliability import best_temperature
from gcn_runner.targets.target import Target
from gcn_runner.training.records import Chunk

# The names of a run's weights, which have an entry for each member.
SHARES = "shares"  # its w. That is 0 if it does not serve the run's split, or has diverged
SPLITS = "splits"  # the number that it gives the run's split, among its own
TEMPERATURES = "temperatures"  # its T


def temperature_of(target: Target, val_outputs: np.ndarray, val_values: np.ndarray) -> float:
    """A member's T. It is 1 unless the outputs stand for probabilities."""
    if not target.gives_probabilities():
        return 1.0
    assert isinstance(target.family, Probabilities)
    return best_temperature(target.family, val_outputs, val_values)


def blended(family: Family | None, outputs: Sequence[np.ndarray], shares: Sequence[float]) -> np.ndarray:
    """`[items, outputs]`, from the members' outputs of that shape. The `shares` sum to 1."""
    if len(outputs) == 1:
        return outputs[0]
    assert family is not None
    means = [family.means(of_member.astype(np.float64)) for of_member in outputs]
    return family.outputs(np.average(means, axis=0, weights=shares))


class Voice(NamedTuple):
    """A member's part in one run."""

    predictor: Predictor
    run: TrainedRun
    share: float
    temperature: float

    def outputs(self, items: np.ndarray) -> np.ndarray:
        return self.predictor.outputs(self.run, items) / self.temperature


class Ensemble(Predictor):
    """A stored ensemble. `assembly/ensembling.py` trains one."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        assert setup.checkpoint is not None
        self._members = [StoredMember(checkpoint, setup) for checkpoint in setup.checkpoint.members]

    @classmethod
    def check(cls, design: Design, filter: Filter | None, settings: Settings, target: Target) -> None:
        raise UserError("Only a search can choose the members of an ensemble. Use model=auto, or tune.ensemble=true.")

    @classmethod
    def train(
        cls, on_split: Callable[[Split], Self], splits: list[Split], seeds: np.ndarray, advance: Advance
    ) -> Generator[Chunk, None, None]:
        raise NotImplementedError("Its members are trained one by one.")

    def outputs(self, run: TrainedRun, items: np.ndarray) -> np.ndarray:
        voices = self._voices(run)
        outputs = [voice.outputs(items) for voice in voices]
        return blended(self.setup.target.family, outputs, [voice.share for voice in voices])

    def embeddings(self, run: TrainedRun, items: np.ndarray) -> np.ndarray:
        """Those of the first member that has any."""
        *earlier, last = self._voices(run)
        for voice in earlier:
            with suppress(UserError):
                return voice.predictor.embeddings(voice.run, items)
        return last.predictor.embeddings(last.run, items)

    def _voices(self, run: TrainedRun) -> list[Voice]:
        shares = run.weights[SHARES].tolist()
        splits = run.weights[SPLITS].tolist()
        temperatures = run.weights[TEMPERATURES].tolist()
        if len(shares) != len(self._members):
            raise UserError("The ensemble's checkpoint does not list all its members. Restore it, or train again.")
        voices = []
        for member, share, split, temperature in zip(self._members, shares, splits, temperatures, strict=True):
            if share:
                voices.append(Voice(member.predictor_on(split), member.runs[split, run.seed], share, temperature))
        return voices


class StoredMember:
    """One member, on the graph of its ensemble's `setup`, with the features scaled as they were for it.

    Attributes:
        runs: By its own number of the split, and the seed.
    """

    def __init__(self, checkpoint: Checkpoint, setup: Setup) -> None:
        self._checkpoint = checkpoint
        self._setup = setup
        self._target = replace(setup.target, graph=rescaled(setup.target.graph, checkpoint.treatment))
        self._predictors: dict[int, Predictor] = {}
        self.runs: dict[tuple[int, int], TrainedRun] = {}
        if not checkpoint.all_diverged:
            self.runs = {(run.split, run.seed): run for run in checkpoint.trained_runs()}

    def predictor_on(self, split: int) -> Predictor:
        from gcn_runner.assembly.inference import module_for, restored  # which imports this file

        checkpoint = self._checkpoint
        settings = self._setup.settings
        if not checkpoint.holds_its_graph:  # then all splits share one predictor
            split = 0
        if split not in self._predictors:
            module = self._setup.module or module_for(checkpoint, settings)
            self._predictors[split] = restored(
                checkpoint, self._target, settings, module, split, self._setup.is_passing
            )
            self._predictors[split].require_memory()
        return self._predictors[split]
