"""Correct and Smooth (Huang et al. 2021): a step after any predictor, which spreads its errors and the labels."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.graph import Split, divide_rows
from gcn_runner.errors import UserError
from gcn_runner.files import Arrays
from gcn_runner.predictors.interface import Advance, Predictor
from gcn_runner.predictors.labels import Labels, label_weights, labels_of, require_labelled_nodes
from gcn_runner.predictors.propagation import spread
from gcn_runner.results.checkpoint import TrainedRun
from gcn_runner.settings.model import Design
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter
from gcn_runner.targets.families import Family
from gcn_runner.targets.target import Target
from gcn_runner.training.records import Chunk

log = logging.getLogger(__name__)

STEPS = 50
PREFIX = "smoothing/"  # of the weights that this step adds to a run's
STRENGTHS = "strengths"


class Strengths(NamedTuple):
    correction: float
    smoothing: float


SKIPPED = Strengths(0.0, 0.0)
CORRECTIONS = (0.0, 0.5, 1.0)
SMOOTHINGS = (0.0, 0.5, 0.8)


def averaging(adjacency: sp.csr_array) -> sp.csr_array:
    """P = D⁻¹ A, which keeps a mean on its scale. A node with no edges counts as its own neighbour."""
    is_alone = adjacency.sum(axis=1) == 0
    return divide_rows(sp.csr_array(adjacency + sp.diags_array(is_alone.astype(np.float32))))


def spread_errors(operator: sp.csr_array, means: np.ndarray, labels: Labels) -> np.ndarray:
    """E ← P E, from 0, with the training rows held at their errors Y - μ. All are `[nodes, outputs]`."""
    known_errors = Labels(labels.nodes, labels.values - means[labels.nodes])
    errors = known_errors.put_into(np.zeros_like(means))
    for _ in range(STEPS):
        errors = known_errors.put_into(operator @ errors)
    return errors


def smoothed(
    operator: sp.csr_array, family: Family, outputs: np.ndarray, labels: Labels, choices: Sequence[Strengths]
) -> Iterator[np.ndarray]:
    """The outputs for all nodes, under each choice of a correction c and a smoothing s.

    G₀ = μ + c E, with the training labels put in. Then G ← s P G + (1 - s) G₀.
    """
    means = family.means(outputs.astype(np.float64))
    errors = spread_errors(operator, means, labels)
    for correction, smoothing in choices:
        estimates = labels.put_into(means + correction * errors)
        if smoothing:
            estimates = spread(operator, estimates, 1 - smoothing, STEPS)
        yield family.outputs(estimates).astype(outputs.dtype)


class Smoothed(Predictor):
    """Each run takes the strengths that score best on validation, and skips the step if none beats its own score."""

    def __init__(self, base: Predictor) -> None:
        super().__init__(base.setup)
        self.base = base
        self.propagator = base.propagator
        self._operator = averaging(base.setup.graph.adjacency)
        self._nodes = np.arange(base.setup.graph.nodes)
        self._has_warned = False

    @classmethod
    def check(cls, design: Design, filter: Filter | None, settings: Settings, target: Target) -> None:
        require_labelled_nodes(target, "model.smooth spreads the training labels along the edges")

    @classmethod
    def train(
        cls, on_split: Callable[[Split], Self], splits: list[Split], seeds: np.ndarray, advance: Advance
    ) -> Generator[Chunk, None, None]:
        if not all(len(split.val) for split in splits):
            raise UserError(
                "model.smooth chooses on validation nodes, and the split has none. Add some with split.val."
            )
        step = on_split(splits[0])  # labelled nodes see one graph on every split
        # A torch module holds the seed that is training, so the runs that have ended need a predictor of their own.
        trainee = type(step.base)(step.setup)
        with closing(trainee.train(lambda split: trainee, splits, seeds, advance)) as chunks:
            for chunk in chunks:
                step.parameters = trainee.parameters
                split = splits[chunk.outcomes[0].split]
                yield on_split(split)._after(chunk, split)

    def _after(self, chunk: Chunk, split: Split) -> Chunk:
        """The chunk with this step's weights, and with its outputs and scores in the runs that keep it."""
        target = self.setup.target
        outputs_by_part = {part: outputs.copy() for part, outputs in chunk.outputs.items()}
        strengths = np.zeros((len(chunk.outcomes), len(SKIPPED)))
        outcomes = list(chunk.outcomes)
        for place, outcome in enumerate(chunk.outcomes):
            if outcome.diverged:
                continue
            weights = {name: values[place] for name, values in chunk.weights.items()}
            run = TrainedRun(outcome.seed, outcome.split, weights, outcome.calibration)
            chosen, outputs = self._best(run, split.without_test())
            strengths[place] = chosen
            if chosen != SKIPPED:
                by_part = {part: outputs[split.parts[part]] for part in outputs_by_part}
                for part, values in by_part.items():
                    outputs_by_part[part][place] = values
                outcome = outcome.assessed(target, split, by_part)
            outcomes[place] = replace(outcome, smoothing=chosen._asdict())

        added = {PREFIX + STRENGTHS: strengths}
        for name, values in label_weights(target, split).items():
            added[PREFIX + name] = np.stack([values] * len(outcomes))
        return Chunk(outcomes, chunk.weights | added, outputs_by_part)

    def _best(self, run: TrainedRun, split: Split) -> tuple[Strengths, np.ndarray]:
        """The strengths, and the outputs that they give all nodes. The weaker ones win a tie."""
        target = self.setup.target
        measure = target.ranked_by(self.setup.settings)

        def merit(outputs: np.ndarray) -> float:
            return measure.merit(target.validation_score(measure, split, outputs[split.val]))

        labels = Labels(split.train, target.label_values(split.train, run.calibration))
        choices = [Strengths(correction, smoothing) for correction in CORRECTIONS for smoothing in SMOOTHINGS]
        choices.remove(SKIPPED)
        plain = self.base.outputs(run, self._nodes)
        candidates = zip(choices, smoothed(self._operator, self.family, plain, labels, choices), strict=True)
        strengths, outputs = max(candidates, key=lambda candidate: merit(candidate[1]))
        if merit(outputs) > merit(plain):
            return strengths, outputs
        return SKIPPED, plain

    def outputs(self, run: TrainedRun, items: np.ndarray) -> np.ndarray:
        of_base, of_step = _divided(run)
        strengths = Strengths(*of_step.weights[STRENGTHS].tolist())
        if strengths == SKIPPED:
            return self.base.outputs(of_base, items)
        labels = labels_of(of_step, self.setup)
        if labels is None:
            self._warn_of_other_nodes()
            return self.base.outputs(of_base, items)
        plain = self.base.outputs(of_base, self._nodes)
        (outputs,) = smoothed(self._operator, self.family, plain, labels, [strengths])
        return outputs[items]

    def _warn_of_other_nodes(self) -> None:
        if not self._has_warned:
            log.warning("This graph lacks the training nodes or their labels, so Correct and Smooth is left out.")
        self._has_warned = True

    def embeddings(self, run: TrainedRun, items: np.ndarray) -> np.ndarray:
        of_base, _ = _divided(run)
        return self.base.embeddings(of_base, items)

    def require_memory(self) -> None:
        self.base.require_memory()

    @property
    def device(self) -> str:
        return self.base.device


def _divided(run: TrainedRun) -> tuple[TrainedRun, TrainedRun]:
    """The run with the weights of the base alone, and with those of this step alone."""
    of_base: Arrays = {}
    of_step: Arrays = {}
    for name, values in run.weights.items():
        if name.startswith(PREFIX):
            of_step[name.removeprefix(PREFIX)] = values
        else:
            of_base[name] = values
    return run._replace(weights=of_base), run._replace(weights=of_step)
