"""Pools runs into a row for each distinct configuration, and ranks the rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from gcn_runner.reports.labels import ALWAYS, label_keys, setting_values
from gcn_runner.reports.table import Percent, Table
from gcn_runner.results.measures import MEASURES, Measure, measure_of
from gcn_runner.results.statistics import summarise
from gcn_runner.results.sweeps import Ticket

POOLED_BY = ("dataset", "model", "configuration", "measure", "tune", "tune.trials")
DIVERGED = "Every run diverged. Lower train.lr."


@dataclass(frozen=True, eq=False)
class StoredResult:
    """A finished job's folder, and its result file."""

    folder: Path
    result: dict[str, Any]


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

    @property
    def measure(self) -> Measure:
        return measure_of(self.first if self.jobs else {})

    @cached_property
    def validation(self) -> Percent | None:
        return self.score(self.measure.val)

    @cached_property
    def test(self) -> Percent | None:
        return self.score(self.measure.test)

    @property
    def scored(self) -> int:
        return len(self.runs) - self.count("diverged")

    def score(self, key: str, statistic: str = "mean") -> Percent | None:
        """One run has no deviation."""
        return None if statistic == "std" and self.scored < 2 else Percent.of(summarise(self.runs, key)[statistic])

    def count(self, key: str) -> int:
        return sum(run[key] for run in self.runs)


def rank(jobs: Sequence[StoredResult], failures: Sequence[Ticket], swept: Sequence[str]) -> list[Row]:
    """The rows by data set and measure, and within those by their score on validation. Failures come last."""
    pooled = defaultdict(list)
    for job in jobs:
        values = setting_values(job.result)
        pooled[tuple(values[key] for key in POOLED_BY)].append(job)
    rows = [Row(own) for own in pooled.values()]
    keys = label_keys([row.first for row in rows], swept)
    for row in rows:
        values = row.first["overrides"] | setting_values(row.first)
        row.labels = {key: values.get(key, "") for key in keys}
        row.cause = DIVERGED if row.score("test_acc") is None else None
    failed = dict.fromkeys((tuple(ticket.labels.get(key, "") for key in keys), ticket.cause) for ticket in failures)
    rows += [Row([], cause, dict(zip(keys, labels, strict=True))) for labels, cause in failed]
    return sorted(rows, key=lambda r: (bool(r.cause), r.labels["dataset"], r.measure, -(r.validation or 0), r.name))


def measures_text(rows: Sequence[Row]) -> str:
    return " or ".join(dict.fromkeys(row.measure.title for row in rows if row.jobs)) or MEASURES["acc"].title


def summary_table(rows: Sequence[Row]) -> Table:
    """Every measure is in the CSV file. Those beside accuracy are shown where some row goes by them."""
    cells = [
        row.labels
        | {"runs": len(row.runs)}
        | _scores(row, "val_acc_mean", "test_acc_mean", "test_acc_std")
        | {"status": "failed" if row.cause else "ok"}
        | _scores(row, "test_acc_median", "test_acc_ci95", "test_f1_mean")
        | {key: row.count(key) for key in ("stopped_early", "diverged")}
        | {"folder": " ".join(sorted(job.folder.name for job in row.jobs)), "cause": row.cause}
        | _scores(row, "test_f1_std", "val_f1_mean", "val_roc_auc_mean", "test_roc_auc_mean", "test_roc_auc_std")
        | {"measure": row.first.get("measure", "acc") if row.jobs else None}
        for row in rows
    ]
    used = {row.measure for row in rows if row.jobs}
    details = ["test_acc_median", "test_acc_ci95", "stopped_early", "diverged", "folder", "cause"]
    details += ["measure"] * (len(used) < 2)
    for unused in set(MEASURES.values()) - used - {MEASURES["acc"]}:
        details += [f"{unused.val}_mean", f"{unused.test}_mean", f"{unused.test}_std"]
    notes = [f"Ranked by validation {measures_text(rows)} within each data set."]
    if any(row.jobs and row.first["approximate"] for row in rows):
        notes.append("Rows with a model.rank are approximate: they keep the lowest frequencies only.")
    notes += [
        f"{row.labels['dataset']} {row.name}: {row.count('diverged')} diverged, left out."
        for row in rows
        if row.count("diverged") and not row.cause
    ]
    return Table(cells, notes, details)


def _scores(row: Row, *columns: str) -> dict[str, Percent | None]:
    return {column: row.score(*column.rsplit("_", 1)) for column in columns}
