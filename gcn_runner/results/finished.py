"""A training job as it ends, and the way from there to its `Metrics`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gcn_runner.data.graph import Split
from gcn_runner.results.formats import versions
from gcn_runner.results.metrics import (
    CalibrationRecord,
    Data,
    FitRecord,
    Metrics,
    Run,
    Seconds,
    Splits,
    Tuning,
    Verdict,
)
from gcn_runner.results.record import spreads
from gcn_runner.settings.run import Settings
from gcn_runner.targets.measure import Measure
from gcn_runner.targets.target import Findings, Target
from gcn_runner.training.records import Outcome

PARTS = ("test", "val", "train")


@dataclass(frozen=True)
class Circumstances:
    """Facts that only training could tell. `rank` is how many frequencies were kept, if not all."""

    seconds: Seconds
    parameters: int
    lambda_max: float | None
    rank: int | None
    device: str
    threads: int
    fit: FitRecord | None = None


@dataclass(frozen=True, eq=False)
class FinishedTraining:
    """
    Attributes:
        measure: The one that ranks it.
        configuration: A hash of all that decides its scores but the seeds.
        leaders: For each run of an ensemble, how the best single model of its search did alone.
    """

    settings: Settings
    target: Target
    splits: list[Split]
    outcomes: list[Outcome]
    circumstances: Circumstances
    measure: Measure
    split_hash: str
    configuration: str
    tuning: Tuning | None = None
    leaders: Sequence[Outcome] = ()
    calibration: CalibrationRecord | None = None
    verdict: Verdict | None = None

    @cached_property
    def findings(self) -> Findings:
        breakdowns = [outcome.breakdown for outcome in self.outcomes if not outcome.diverged]
        return self.target.findings(self.settings, self.splits, breakdowns)

    @cached_property
    def metrics(self) -> Metrics:
        settings = self.settings
        graph = self.target.graph
        circumstances = self.circumstances
        runs = [_run_of(outcome, self.target.measures) for outcome in self.outcomes]
        sizes = self.target.part_sizes(self.splits[0])
        return Metrics(
            dataset=graph.name,
            model=settings.model.name,
            K=settings.effective_model.K,
            problem=self.target.problem.name,
            measure=self.measure.key,
            **spreads(runs),
            **self.findings.fields,
            stopped_early=sum(run.stopped_early for run in runs),
            diverged=sum(run.diverged for run in runs),
            **_those_present(tuning=self.tuning, best_single=self._best_single(), fit=circumstances.fit),
            **_those_present(calibration=self.calibration, verdict=self.verdict),
            seconds=circumstances.seconds,
            parameters=circumstances.parameters,
            lambda_max=circumstances.lambda_max,
            rank=circumstances.rank,
            approximate=circumstances.rank is not None or circumstances.fit is not None,
            device=circumstances.device,
            threads=circumstances.threads,
            split=Splits(name=settings.split.name, hash=self.split_hash, count=len(self.splits), **sizes),
            data=Data(hash=graph.hash, **graph.facts),
            versions=versions(),
            configuration=self.configuration,
            settings=_in_effect(settings),
            overrides=settings.given,
            runs=runs,
        )

    def _best_single(self) -> dict[str, Any] | None:
        """An ensemble of one model has no leaders, and is its own best."""
        if not self.settings.tune.ensemble or self.tuning is None:
            return None
        return spreads([_run_of(outcome, self.target.measures) for outcome in self.leaders or self.outcomes])


def _run_of(outcome: Outcome, measures: Sequence[Measure]) -> Run:
    scores: dict[str, Any] = {}
    for measure in measures:
        for part in PARTS:
            scores[f"{part}_{measure.field}"] = outcome.score(part, measure.field)
    return Run(
        seed=outcome.seed,
        split=outcome.split,
        epochs=outcome.epochs,
        kept_epoch=outcome.kept_epoch,
        diverged=outcome.diverged,
        stopped_early=outcome.stopped_early,
        **_those_present(learned=outcome.learned, smoothing=outcome.smoothing),
        **scores,
    )


def _those_present(**optional_fields: Any) -> dict[str, Any]:
    """The file has these fields only where they have a value."""
    return {name: value for name, value in optional_fields.items() if value is not None}


def _in_effect(settings: Settings) -> dict[str, Any]:
    groups = settings.record()
    if isinstance(groups["model"].get("space"), dict):  # what a search may try is no part of the model
        del groups["model"]["space"]
    return groups | {"device": settings.device.model_dump()}
