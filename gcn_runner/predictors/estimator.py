"""A predictor that fits one run at a time, in NumPy."""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from typing import ClassVar, NamedTuple, Self

import numpy as np

from gcn_runner.data.graph import Split
from gcn_runner.files import Arrays
from gcn_runner.predictors.interface import Advance, Predictor
from gcn_runner.predictors.likelihood import Likelihood
from gcn_runner.results.checkpoint import TrainedRun
from gcn_runner.settings.model import Design
from gcn_runner.settings.run import Settings
from gcn_runner.settings.train import Train
from gcn_runner.training.records import Chunk, Outcome, Row, history_columns, history_of

ALWAYS_READ = ("model.name", "model.predictor", "model.smooth", "model.space", "train.name", "train.monitor")


class Attempt(NamedTuple):
    """One run to fit. `split` has no test items, and `tick` takes the epochs done."""

    split: Split
    seed: int
    threads: int
    tick: Advance


class Fit(NamedTuple):
    """What one run has learned. Without epochs, it has no rows."""

    weights: Arrays
    parameters: int = 0
    rows: Sequence[Row] = ()
    kept_epoch: int = 0


class Estimator(Predictor):
    """Its runs are stored and scored here, so a subclass has only to `fit` one and give its `outputs`.

    Attributes:
        description: What it does, to follow its name in a sentence.
        reads: The keys of `model` and `train` that bear on it, besides its own arguments.
    """

    description: ClassVar[str]
    reads: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def fit(self, attempt: Attempt) -> Fit:
        """Several threads may call it at once."""

    @classmethod
    def idle_settings(cls, settings: Settings) -> dict[str, str]:
        keys = [f"model.{key}" for key in Design.model_fields] + [f"train.{key}" for key in Train.model_fields]
        idle = [key for key in keys if key not in (*ALWAYS_READ, *cls.reads)]
        reasons = dict.fromkeys(idle, f"{settings.model.name} {cls.description}")
        if settings.device.name == "cuda":
            reasons["device"] = f"{settings.model.name} runs on the CPU"
        return reasons

    def likelihood(self, split: Split, items: np.ndarray) -> Likelihood:
        """Of some items of the split."""
        target = self.setup.target
        calibration = target.calibrate(split, None)
        values = target.label_values(items, calibration)
        if self.setup.settings.train.class_weight == "none":
            return Likelihood.of(self.family, values)
        weights = self.family.balancing(values, target.label_values(split.train, calibration))
        return Likelihood.of(self.family, values, weights)

    @classmethod
    def train(
        cls, on_split: Callable[[Split], Self], splits: list[Split], seeds: np.ndarray, advance: Advance
    ) -> Generator[Chunk, None, None]:
        """The runs share out the threads. Each is a chunk of its own, since their weights differ in size."""
        from gcn_runner.training.workers import result_of, workers

        threads = on_split(splits[0]).setup.backend.threads
        at_once = min(threads, len(splits) * len(seeds))
        with workers(at_once, 1, advance) as pool:
            pending: deque[Future[Chunk]] = deque()
            for number, split in enumerate(splits):
                estimator = on_split(split)
                for seed in seeds.tolist():
                    attempt = Attempt(split.without_test(), seed, threads // at_once, pool.tick)
                    pending.append(pool.submit(estimator._scored, attempt, number, split))
                    if len(pending) > at_once:
                        yield result_of(pending.popleft())
            while pending:
                yield result_of(pending.popleft())

    def _scored(self, attempt: Attempt, number: int, split: Split) -> Chunk:
        target = self.setup.target
        rules = self.setup.settings.train
        fit = self.fit(attempt)
        attempt.tick(rules.epochs - len(fit.rows))
        self.parameters = max(self.parameters, fit.parameters)

        parts = {part: items for part, items in split.parts.items() if len(items)}
        run = TrainedRun(attempt.seed, number, fit.weights, target.calibrate(split, None))
        together = self.outputs(run, np.concatenate(list(parts.values())))
        ends = np.cumsum([len(items) for items in parts.values()])
        outputs = dict(zip(parts, np.split(together, ends[:-1]), strict=True))

        history = history_of(fit.rows, history_columns(target, rules).values())
        unscored = Outcome(attempt.seed, number, history, len(fit.rows), fit.kept_epoch, scores={})
        return Chunk.of_one(unscored.assessed(target, split, outputs), fit.weights, outputs)
