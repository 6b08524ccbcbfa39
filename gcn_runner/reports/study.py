"""`table.*`, a paper's table: a line for each contender, and a column for each benchmark (see `grid.py`)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gcn_runner.reports import against
from gcn_runner.reports.against import Contrast
from gcn_runner.reports.comparison import paired_test
from gcn_runner.reports.fairness import unequal_treatment
from gcn_runner.reports.grid import Column, ablated_keys, benchmarks, column_of, usual_measure
from gcn_runner.reports.rows import Ranking, Row
from gcn_runner.reports.scores import decimals_for, plus_minus
from gcn_runner.reports.searches import search_notes
from gcn_runner.reports.table import Number, Table

MODEL = "model"
MEAN_RANK = "mean_rank"
DETAILS = ("std", "runs", "mark", "configuration")  # each follows a benchmark's title, in the CSV file
MARKS_NOTE = (
    "The best mean is bold. ≈ marks those that a paired t test cannot tell from it (95%, paired by split and seed)."
)


@dataclass(frozen=True, eq=False)
class Standings:
    """How the contenders did on one benchmark. `reference` is the value of `against=`."""

    title: str
    column: Column
    reference: str | None

    @cached_property
    def best(self) -> Row:
        return max(self.column.values(), key=_merit)

    @cached_property
    def marks(self) -> dict[str, str]:
        return {contender: self._mark(row) for contender, row in self.column.items()}

    @cached_property
    def contrasts(self) -> dict[str, Contrast]:
        return against.contrasts_with(self.reference, self.column) if self.reference else {}

    def place(self, contender: str) -> float:
        """1 is the best, and equals share the mean of their places."""
        merit = _merit(self.column[contender])
        merits = [_merit(row) for row in self.column.values()]
        better = sum(other > merit for other in merits)
        return better + (merits.count(merit) + 1) / 2

    def cells(self, contender: str) -> dict[str, Any]:
        score = None
        details: dict[str, Any] = dict.fromkeys(DETAILS)
        if row := self.column.get(contender):
            score = self._score(contender)
            details = {
                "std": row.test.std,
                "runs": row.scored,
                "mark": self.marks[contender],
                "configuration": row.name,
            }
        if self.reference:
            details |= self.contrasts.get(contender, Contrast()).cells()
        return {self.title: score} | {f"{self.title}_{name}": value for name, value in details.items()}

    def headings(self) -> dict[str, str]:
        """Of those of its `cells` that people see."""
        return {self.title: self.title, f"{self.title}_p_holm": "p (Holm)"}

    def notes(self) -> list[str]:
        if self.reference:
            return [against.column_note(self.title, self.reference, self.contrasts)]
        untested = sorted(contender for contender, mark in self.marks.items() if mark == "untested")
        if untested:
            return [f"{self.title}: too few runs shared with the best to test {', '.join(untested)}."]
        return []

    def _mark(self, row: Row) -> str:
        if _merit(row) == _merit(self.best):
            return "best"
        test = paired_test(self.best, row)
        if test is None:
            return "untested"
        return "" if test.is_clear else "tied"

    def _score(self, contender: str) -> Number | None:
        row = self.column[contender]
        if row.test.mean is None:  # the measure is not defined on these test items
            return None
        decimals = decimals_for(row.measure, self.best.test.mean or 0)
        text = plus_minus(row.measure, row.test.mean, row.test.std, decimals)
        if self.contrasts.get(contender, Contrast()).is_significant:
            text = f"≠ {text}"
        if not self.reference and self.marks[contender] == "tied":
            text = f"≈ {text}"
        return Number(row.test.mean, text, bold=self.marks[contender] == "best")


def study_table(ranking: Ranking, reference: str | None = None) -> Table:
    """It has no lines if no configuration can be chosen. With a `reference`, the others are tested against it."""
    by_title = benchmarks(ranking.rows)
    ablated = ablated_keys(by_title)
    standings = []
    for title, rows in by_title.items():
        if column := column_of(rows, ablated):
            free_title = f"{title} (data set)" if title in (MODEL, MEAN_RANK) else title
            standings.append(Standings(free_title, column, reference))

    contenders = sorted({contender for benchmark in standings for contender in benchmark.column})
    complete = [benchmark for benchmark in standings if len(benchmark.column) == len(contenders)]
    lines = [_line(contender, standings, complete) for contender in contenders]
    lines.sort(key=lambda line: line[MEAN_RANK] or 0)

    notes = [_cells_note(ranking.rows, bool(ablated)), against.method_note(reference) if reference else MARKS_NOTE]
    notes += unequal_treatment({benchmark.title: benchmark.column for benchmark in standings})
    notes += search_notes([row for benchmark in standings for row in benchmark.column.values()])
    headings = {MODEL: "Model", MEAN_RANK: "Mean rank"}
    for benchmark in standings:
        notes += benchmark.notes()
        headings |= benchmark.headings()
    if len(complete) < len(standings):
        notes.append("The mean rank counts only the columns in which every model has a score.")
    if failed := sorted({f"{failure.model} on {failure.dataset}" for failure in ranking.failures}):
        notes.append(f"Some or all jobs failed, and are left out, for {', '.join(failed)}.")
    csv_only = {key for line in lines for key in line if key not in headings}
    return Table(lines, notes, sorted(csv_only), headings)


def unknown_reference(ranking: Ranking, reference: str) -> str | None:
    """What to tell a user whose `against=` names no model, and no variant, that has a score."""
    by_title = benchmarks(ranking.rows)
    ablated = ablated_keys(by_title)
    names = {row.model for row in ranking.rows}
    for rows in by_title.values():
        names.update(column_of(rows, ablated))
    if reference in names:
        return None
    return f"against={reference} names no model that has a score. There are {', '.join(sorted(names))}."


def _line(contender: str, standings: list[Standings], complete: list[Standings]) -> dict[str, Any]:
    line: dict[str, Any] = {MODEL: contender}
    for benchmark in standings:
        line |= benchmark.cells(contender)
    line[MEAN_RANK] = None
    if complete:
        mean_place = float(np.mean([benchmark.place(contender) for benchmark in complete]))
        line[MEAN_RANK] = Number(mean_place, f"{mean_place:.2f}")
    return line


def _merit(row: Row) -> float:
    """Of its test score. It is rounded, so that equal means are equal in whatever order they were summed."""
    return round(row.measure.merit(row.test.mean), 12)


def _cells_note(rows: list[Row], is_ablation: bool) -> str:
    measures = {row.measure.title: row.measure for row in rows}
    shares = [title for title, measure in measures.items() if measure.percent]
    unit = ""
    if len(shares) == len(measures):
        unit = ", in percent"
    elif shares:
        unit = f", with {' and '.join(shares)} in percent"
    whose = "each variant" if is_ablation else "each model's best configuration on validation"
    note = (
        f"Test {usual_measure(rows).title}, or the measure named{unit}: the mean ± deviation over the runs of {whose}."
    )
    if errors := [title for title, measure in measures.items() if not measure.higher_is_better]:
        note += f" Lower is better for {' and '.join(errors)}."
    return note
