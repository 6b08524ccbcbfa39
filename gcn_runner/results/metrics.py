"""The record of a finished run, and its form in `metrics.json`."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from gcn_runner.data.graph import Graph, Split
from gcn_runner.results.formats import FORMAT, versions
from gcn_runner.results.statistics import summarise
from gcn_runner.settings.run import Settings
from gcn_runner.training.records import Outcome

SCORES = ("test_acc", "val_acc", "train_acc", "test_f1", "test_roc_auc", "val_f1", "val_roc_auc")


@dataclass(frozen=True)
class Circumstances:
    """Facts that only training could tell. `rank` is how many frequencies were kept, if not all."""

    seconds: dict[str, float]
    parameters: int
    lambda_max: float | None
    rank: int | None
    device: str
    threads: int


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
    parts = (key.partition("_") for key in SCORES)
    scores = {f"{part}_{name}": getattr(outcome.scores.get(part), name, None) for part, _, name in parts}
    course = {key: getattr(outcome, key) for key in ("epochs", "kept_epoch", "diverged", "stopped_early")}
    return {"seed": outcome.seed, "split": outcome.split} | scores | course


@dataclass(frozen=True, eq=False)
class Metrics:
    settings: Settings
    graph: Graph
    splits: list[Split]
    outcomes: list[Outcome]
    circumstances: Circumstances
    measure: str
    split_hash: str
    configuration: str
    tuning: Tuning | None = None

    def json(self) -> dict[str, Any]:
        settings, graph, runs = self.settings, self.graph, [entry(outcome) for outcome in self.outcomes]
        counts = np.array(
            [np.bincount(graph.labels[split.test], minlength=len(graph.classes)) for split in self.splits]
        )
        sizes = {part: len(getattr(self.splits[0], part)) for part in ("train", "val", "test")}
        record = settings.record()
        if isinstance(record["model"].get("space"), dict):  # it is no part of the model
            del record["model"]["space"]
        return {
            "format": FORMAT,
            "dataset": graph.name,
            "model": settings.model.name,
            "K": settings.effective_model.K,
            "measure": self.measure,
            **{key: summarise(runs, key) for key in SCORES},
            "majority_acc": float(np.mean(counts.max(axis=1) / counts.sum(axis=1))),
            "per_class": self._per_class(counts.mean(axis=0)),
            **{key: sum(run[key] for run in runs) for key in ("stopped_early", "diverged")},
            **({"tuning": asdict(self.tuning)} if self.tuning else {}),
            **asdict(self.circumstances),
            "approximate": self.circumstances.rank is not None,
            "split": {"name": settings.split.name, "hash": self.split_hash, "count": len(self.splits), **sizes},
            "data": {"hash": graph.hash, **graph.facts},
            "versions": versions(),
            "configuration": self.configuration,
            "settings": record | {"device": settings.device.model_dump()},
            "overrides": settings.given,
            "runs": runs,
        }

    def _per_class(self, test_nodes: np.ndarray) -> dict[str, dict[str, float | None]]:
        tests = [outcome.scores["test"] for outcome in self.outcomes if not outcome.diverged]
        means = {
            name: np.mean([getattr(test, key) for test in tests], axis=0).tolist()
            if tests
            else [None] * len(test_nodes)
            for name, key in (("precision", "precision"), ("recall", "recall"), ("f1", "class_f1"))
        } | {"test_nodes": test_nodes.tolist()}
        return {name: {key: means[key][i] for key in means} for i, name in enumerate(self.graph.classes)}
