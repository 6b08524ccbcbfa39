"""`summary.*`: a line for each configuration, with its scores in every measure."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gcn_runner.reports.rows import Ranking, Row, measure_titles
from gcn_runner.reports.scores import PART_NAMES, score_cell
from gcn_runner.reports.searches import search_notes
from gcn_runner.reports.table import Number, Table
from gcn_runner.results.metrics import DEFAULT_PROBLEM
from gcn_runner.targets.catalog import measures_of
from gcn_runner.targets.measure import Measure

DETAILS = ("stopped_early", "diverged", "folder", "cause")


class ScoreColumn(NamedTuple):
    """Such as `test_mae_std`. The `statistic` is a field of `Spread`."""

    part: str
    measure: Measure
    statistic: str

    @property
    def name(self) -> str:
        return f"{self.part}_{self.measure.field}_{self.statistic}"

    @property
    def heading(self) -> str:
        if self.statistic == "std":
            return "Deviation"
        return f"{PART_NAMES[self.part].capitalize()} {self.measure.title}"

    def cell(self, row: Row | None) -> Number | None:
        if row is None:
            return None
        spread = row.spread(f"{self.part}_{self.measure.field}")
        return score_cell(self.measure, getattr(spread, self.statistic))


def summary_table(ranking: Ranking) -> Table:
    """Every measure is in the CSV file. People see each problem's default one, and those that some row goes by."""
    finished = [*ranking.rows, *(failure.row for failure in ranking.failures if failure.row)]
    columns = _columns(_measures_of_rows(finished))
    lines = [row.labels | _cells(columns, row, cause=None) for row in ranking.rows]
    lines += [failure.labels | _cells(columns, failure.row, failure.cause) for failure in ranking.failures]

    scores = [column for column in columns if isinstance(column, ScoreColumn)]
    shown_fields = {scores[0].measure.field}
    for row in finished:
        shown_fields |= {row.metrics.default_measure.field, row.measure.field}
    csv_only = list(DETAILS)
    for column in scores:
        if column.statistic in ("median", "ci95") or column.measure.field not in shown_fields:
            csv_only.append(column.name)
    if len({row.measure.field for row in finished}) < 2:
        csv_only.append("measure")
    return Table(lines, _notes(finished), csv_only, headings={column.name: column.heading for column in scores})


def _measures_of_rows(rows: Sequence[Row]) -> list[Measure]:
    by_field: dict[str, Measure] = {}
    for problem in sorted({row.metrics.problem for row in rows}) or [DEFAULT_PROBLEM]:
        for measure in measures_of(problem):
            by_field.setdefault(measure.field, measure)
    return list(by_field.values())


def _columns(measures: Sequence[Measure]) -> list[str | ScoreColumn]:
    """Scripts may read these by position. So the second measure's test mean stays apart from its other columns."""
    first, *others = measures
    columns: list[str | ScoreColumn] = ["runs", *_usual_columns(first), "status"]
    columns += [ScoreColumn("test", first, "median"), ScoreColumn("test", first, "ci95")]
    if not others:
        return [*columns, *DETAILS, "measure"]
    second, *rest = others
    validation_mean, test_mean, test_deviation = _usual_columns(second)
    columns += [test_mean, *DETAILS, test_deviation, validation_mean]
    for measure in rest:
        columns += _usual_columns(measure)
    return [*columns, "measure"]


def _usual_columns(measure: Measure) -> list[ScoreColumn]:
    return [
        ScoreColumn("val", measure, "mean"),
        ScoreColumn("test", measure, "mean"),
        ScoreColumn("test", measure, "std"),
    ]


def _cells(columns: Sequence[str | ScoreColumn], row: Row | None, cause: str | None) -> dict[str, Any]:
    facts: dict[str, Any] = {"runs": 0, "stopped_early": 0, "diverged": 0, "folder": "", "measure": None}
    if row is not None:
        facts = {
            "runs": len(row.runs),
            "stopped_early": row.stopped_early,
            "diverged": row.diverged,
            "folder": " ".join(sorted(job.folder.name for job in row.jobs)),
            "measure": row.measure.key,
        }
    facts["status"] = "failed" if cause else "ok"
    facts["cause"] = cause

    cells = {}
    for column in columns:
        if isinstance(column, ScoreColumn):
            cells[column.name] = column.cell(row)
        else:
            cells[column] = facts[column]
    return cells


def _notes(rows: Sequence[Row]) -> list[str]:
    if not rows:
        return []
    notes = [f"Ranked by validation {measure_titles(rows)} within each data set."]
    if any(row.metrics.rank is not None for row in rows):
        notes.append("Rows with a model.rank are approximate: they keep the lowest frequencies only.")
    if fitted := sorted({row.model for row in rows if row.metrics.fit}):
        notes.append(f"Approximate, with a polynomial fitted to the response: {', '.join(fitted)}.")
    notes += search_notes(rows)
    for row in rows:
        if row.diverged and row.scored:
            notes.append(f"{row.dataset} {row.name}: {row.diverged} diverged, left out.")
    return notes
