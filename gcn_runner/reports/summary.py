"""Pools runs into a row for each distinct configuration, and ranks the rows."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from gcn_runner.reports.table import Percent, Table
from gcn_runner.results.statistics import summarise
from gcn_runner.results.sweeps import Ticket

ALWAYS = ("dataset", "model", "K")
POOLED = ("seed", "runs")
DIVERGED = "Every run diverged. Lower train.lr."


@dataclass(frozen=True, eq=False)
class StoredResult:
    """A finished job's folder, and its result file."""

    folder: Path
    result: dict[str, Any]

    @cached_property
    def values(self) -> dict[str, str]:
        """Each setting that took effect, by its key on the command line."""
        result = self.result
        values: dict[str, Any] = {}
        for group, settings in result["settings"].items():
            values |= {group: settings["name"]} | {f"{group}.{key}": value for key, value in settings.items()}
        values |= {key: result[key] for key in ALWAYS}
        values |= {"data_hash": result["data"]["hash"], "split_hash": result["split"]["hash"]}
        values["configuration"] = result["configuration"]
        return {key: "" if v is None else v if isinstance(v, str) else json.dumps(v) for key, v in values.items()}


@dataclass(eq=False)
class Row:
    """One configuration: the jobs that ran it, or the cause of its failure."""

    jobs: list[StoredResult]
    cause: str | None = None
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def first(self) -> dict[str, Any]:
        return self.jobs[0].result

    @property
    def model(self) -> dict[str, Any]:
        return self.first["settings"]["model"]

    @cached_property
    def runs(self) -> list[dict[str, Any]]:
        """A seed that several jobs trained counts once."""
        distinct = {(run["split"], run["seed"]): run for job in self.jobs for run in job.result["runs"]}
        return [distinct[key] for key in sorted(distinct)]

    @property
    def name(self) -> str:
        """Its labels, but for the data set."""
        others = [f"{key}={value}" for key, value in self.labels.items() if value and key not in ALWAYS[:2]]
        return " ".join([self.labels["model"], *others])

    @property
    def seconds_per_run(self) -> float:
        results = [job.result for job in self.jobs]
        return sum(result["seconds"]["train"] for result in results) / sum(len(result["runs"]) for result in results)

    def score(self, key: str, statistic: str = "mean") -> Percent | None:
        return Percent.of(summarise(self.runs, key)[statistic])

    def count(self, key: str) -> int:
        return sum(run[key] for run in self.runs)


def rank(jobs: Sequence[StoredResult], failures: Sequence[Ticket], swept: Sequence[str]) -> list[Row]:
    """The rows by data set, and within one by validation accuracy. Failures come last."""
    pooled = defaultdict(list)
    for job in jobs:
        pooled[job.result["dataset"], job.result["configuration"]].append(job)
    rows = [Row(own) for own in pooled.values()]
    keys = _label_keys([row.jobs[0] for row in rows], swept)
    for row in rows:
        job = row.jobs[0]
        row.labels = {key: job.values.get(key, job.result["overrides"].get(key, "")) for key in keys}
        row.cause = DIVERGED if row.score("test_acc") is None else None
    failed = dict.fromkeys((tuple(ticket.labels.get(key, "") for key in keys), ticket.cause) for ticket in failures)
    rows += [Row([], cause, dict(zip(keys, labels, strict=True))) for labels, cause in failed]
    return sorted(rows, key=lambda r: (bool(r.cause), r.labels["dataset"], -(r.score("val_acc") or 0), r.name))


def _label_keys(jobs: list[StoredResult], swept: Sequence[str]) -> list[str]:
    """The swept keys, the typed ones that vary, and as many more as it takes to tell the rows apart."""
    keys = [key for key in dict.fromkeys([*ALWAYS, *swept]) if key not in POOLED]
    if any(job.result["approximate"] for job in jobs) and "model.rank" not in keys:
        keys.append("model.rank")

    def distinct(chosen: Iterable[str]) -> int:
        return len({tuple(job.values.get(key) for key in chosen) for job in jobs})

    typed = sorted({key for job in jobs for key in job.result["overrides"]} - set(keys))
    keys += [key for key in typed if distinct(["dataset", key]) > distinct(["dataset"])]
    for key in dict.fromkeys(key for job in jobs for key in job.values):
        if distinct([*keys, key]) > distinct(keys):
            keys.append(key)
    return keys


def summary_table(rows: Sequence[Row]) -> Table:
    cells = [
        row.labels
        | {"runs": len(row.runs), "val_acc_mean": row.score("val_acc")}
        | {f"test_acc_{statistic}": row.score("test_acc", statistic) for statistic in ("mean", "std")}
        | {"status": "failed" if row.cause else "ok"}
        | {f"test_acc_{statistic}": row.score("test_acc", statistic) for statistic in ("median", "ci95")}
        | {"test_f1_mean": row.score("test_f1")}
        | {key: row.count(key) for key in ("stopped_early", "diverged")}
        | {"folder": " ".join(sorted(job.folder.name for job in row.jobs)), "cause": row.cause}
        for row in rows
    ]
    notes = ["Ranked by validation accuracy within each data set."]
    if any(row.jobs and row.first["approximate"] for row in rows):
        notes.append("Rows with a model.rank are approximate: they keep the lowest frequencies only.")
    notes += [
        f"{row.labels['dataset']} {row.name}: {row.count('diverged')} diverged, left out."
        for row in rows
        if row.count("diverged") and not row.cause
    ]
    details = (
        "test_acc_median",
        "test_acc_ci95",
        "test_f1_mean",
        "stopped_early",
        "diverged",
        "folder",
        "cause",
    )
    return Table(cells, notes, details)
