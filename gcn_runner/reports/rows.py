"""Pools runs into a row for each distinct configuration, and ranks the rows."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from gcn_runner.reports.labels import Labels, labels_of, setting_values
from gcn_runner.results.metrics import Metrics, Run
from gcn_runner.results.record import observations
from gcn_runner.results.statistics import Spread, standard_error, summarise
from gcn_runner.results.sweeps import Ticket
from gcn_runner.targets.measure import Measure

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

POOLED_BY = ("dataset", "model", "configuration", "measure", "tune", "tune.trials")
DIVERGED = "Every run diverged. Lower train.lr."


class TrainedJob(NamedTuple):
    folder: Path
    metrics: Metrics


@dataclass(frozen=True, eq=False)
class Labelled:
    labels: Labels

    @property
    def dataset(self) -> str:
        return self.labels["dataset"]

    @property
    def model(self) -> str:
        return self.labels["model"]

    @property
    def name(self) -> str:
        """Its labels, but for the data set."""
        return self.name_by(key for key in self.labels if key not in ("dataset", "model"))

    def name_by(self, keys: Iterable[str]) -> str:
        return " ".join([self.model, *self.words_for(keys)])

    def words_for(self, keys: Iterable[str]) -> list[str]:
        return [f"{key}={self.labels[key]}" for key in keys if self.labels[key]]


@dataclass(frozen=True, eq=False)
class Row(Labelled):
    """One configuration, and the jobs that ran it."""

    jobs: list[TrainedJob]

    @property
    def metrics(self) -> Metrics:
        """The first job's. The others differ from it only in their runs."""
        return self.jobs[0].metrics

    @property
    def measure(self) -> Measure:
        return self.metrics.ranked_by

    @property
    def ranking_group(self) -> tuple[str, ...]:
        """Rows are ranked together if they predict the same thing on one data set, and go by the same measure."""
        problem_words = self.words_for(key for key in self.labels if key.startswith("problem."))
        return self.dataset, self.metrics.problem, *problem_words, self.measure.title

    @cached_property
    def runs(self) -> list[Run]:
        """A seed that several jobs trained counts once."""
        distinct: dict[tuple[int, int], Run] = {}
        for job in self.jobs:
            distinct |= {(run.split, run.seed): run for run in job.metrics.runs}
        return [distinct[key] for key in sorted(distinct)]

    @property
    def diverged(self) -> int:
        return sum(run.diverged for run in self.runs)

    @property
    def stopped_early(self) -> int:
        return sum(run.stopped_early for run in self.runs)

    @property
    def scored(self) -> int:
        return len(self.runs) - self.diverged

    @property
    def seconds_per_run(self) -> float:
        seconds = sum(job.metrics.seconds.train for job in self.jobs)
        return seconds / sum(len(job.metrics.runs) for job in self.jobs)

    @cached_property
    def validation(self) -> Spread:
        return self.spread(self.measure.val)

    @cached_property
    def test(self) -> Spread:
        return self.spread(self.measure.test)

    def spread(self, score: str) -> Spread:
        """Of the score with this name, such as `val_mae`. One run has no deviation."""
        spread = summarise(observations(self.runs, score))
        return spread if self.scored > 1 else spread._replace(std=None)

    def standard_error(self, score: str) -> float | None:
        return standard_error(observations(self.runs, score))


@dataclass(frozen=True, eq=False)
class Failure(Labelled):
    """A configuration without scores. It has a `row` if its jobs finished, with every run diverged."""

    cause: str
    row: Row | None = None


class Ranking(NamedTuple):
    """The rows come by their `ranking_group`, and within it from the best on validation to the worst."""

    rows: list[Row]
    failures: list[Failure]


def rank(jobs: Sequence[TrainedJob], failed_tickets: Sequence[Ticket] = (), swept: Sequence[str] = ()) -> Ranking:
    pools = list(grouped(jobs, _pool_of).values())
    keys, labels = labels_of([pool[0].metrics for pool in pools], swept)
    rows = [Row(row_labels, pool) for row_labels, pool in zip(labels, pools, strict=True)]
    failures = [Failure(row.labels, DIVERGED, row) for row in rows if not row.scored]
    failures += _distinct_failures(failed_tickets, keys)
    return Ranking(
        rows=sorted((row for row in rows if row.scored), key=_place_in_ranking),
        failures=sorted(failures, key=lambda failure: (failure.dataset, failure.name)),
    )


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def measure_titles(rows: Iterable[Row]) -> str:
    return " or ".join(dict.fromkeys(row.measure.title for row in rows))


def _pool_of(job: TrainedJob) -> tuple[str, ...]:
    values = setting_values(job.metrics)
    return tuple(values[key] for key in POOLED_BY)


def _place_in_ranking(row: Row) -> tuple[tuple[str, ...], float, str]:
    return row.ranking_group, -row.measure.merit(row.validation.mean), row.name


def _distinct_failures(tickets: Sequence[Ticket], keys: Sequence[str]) -> list[Failure]:
    """Jobs that differ only in their seeds, and failed alike, count once."""
    failures = {}
    for ticket in tickets:
        labels = {key: ticket.labels.get(key, "") for key in keys}
        failures[*labels.values(), ticket.cause] = Failure(labels, str(ticket.cause))
    return list(failures.values())
