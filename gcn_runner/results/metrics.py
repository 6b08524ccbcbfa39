"""The record of a finished run, and its form in `metrics.json`."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from gcn_runner.data.graph import Split
from gcn_runner.results.formats import FORMAT, versions
from gcn_runner.results.statistics import summarise
from gcn_runner.settings.run import Settings
from gcn_runner.targets.target import Findings, Target
from gcn_runner.training.records import Outcome


@dataclass(frozen=True)
class FitRecord:
    """A fitted filter's order, and its largest error as a share of the response's size."""

    order: int
    error: float


@dataclass(frozen=True)
class Circumstances:
    """Facts that only training could tell. `rank` is how many frequencies were kept, if not all."""

    seconds: dict[str, float]
    parameters: int
    lambda_max: float | None
    rank: int | None
    device: str
    threads: int
    fit: FitRecord | None = None


@dataclass(frozen=True)
class Tuning:
    """How a search went. `budget` is the trials that it planned, and `capped` says that time ran out first."""

    name: str
    trials: int
    budget: int
    capped: bool
    chosen: dict[str, Any]


def entry(outcome: Outcome) -> dict[str, Any]:
    """A seed on a split, as an item of `runs`."""
    scores = {f"{part}_{field}": score for part in outcome.scores for field, score in outcome.scores[part].items()}
    course = {key: getattr(outcome, key) for key in ("epochs", "kept_epoch", "diverged", "stopped_early")}
    if outcome.learned is not None:
        course["learned"] = outcome.learned
    return {"seed": outcome.seed, "split": outcome.split} | scores | course


@dataclass(frozen=True, eq=False)
class Metrics:
    settings: Settings
    target: Target
    splits: list[Split]
    outcomes: list[Outcome]
    circumstances: Circumstances
    measure: str
    split_hash: str
    configuration: str
    tuning: Tuning | None = None

    @cached_property
    def findings(self) -> Findings:
        breakdowns = [outcome.breakdown for outcome in self.outcomes if not outcome.diverged]
        return self.target.findings(self.settings, self.splits, breakdowns)

    def json(self) -> dict[str, Any]:
        settings = self.settings
        graph = self.target.graph
        keys = [f"{part}_{measure.field}" for measure in self.target.measures for part in ("test", "val", "train")]
        runs = [dict.fromkeys(keys) | entry(outcome) for outcome in self.outcomes]
        sizes = {part: len(items) for part, items in self.splits[0].parts.items()}
        record = settings.record()
        if isinstance(record["model"].get("space"), dict):  # it is no part of the model
            del record["model"]["space"]
        circumstances = asdict(self.circumstances)
        if self.circumstances.fit is None:
            del circumstances["fit"]
        return {
            "format": FORMAT,
            "dataset": graph.name,
            "model": settings.model.name,
            "K": settings.effective_model.K,
            "measure": self.measure,
            **{key: summarise(runs, key) for key in keys},
            **self.findings.fields,
            **{key: sum(run[key] for run in runs) for key in ("stopped_early", "diverged")},
            **({"tuning": asdict(self.tuning)} if self.tuning else {}),
            **circumstances,
            "approximate": self.circumstances.rank is not None or self.circumstances.fit is not None,
            "split": {"name": settings.split.name, "hash": self.split_hash, "count": len(self.splits), **sizes},
            "data": {"hash": graph.hash, **graph.facts},
            "versions": versions(),
            "configuration": self.configuration,
            "settings": record | {"device": settings.device.model_dump()},
            "overrides": settings.given,
            "runs": runs,
        }
