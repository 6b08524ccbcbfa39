"""Whether two configurations really differ, and `comparison.*`, which asks that of the best and each other one."""

from collections.abc import Sequence
from typing import Any

from gcn_runner.reports.rows import Row, grouped, measure_titles
from gcn_runner.reports.scores import score_cell
from gcn_runner.reports.table import Table
from gcn_runner.results.statistics import Observation, TTest, t_test
from gcn_runner.targets.measure import Measure

TIE = "no clear difference"
HEADINGS = {"low": "95% interval, from", "high": "to"}


def paired_differences(row: Row, other: Row) -> list[Observation]:
    """The row's test score minus the other's, on each split and seed that they share."""
    if row.metrics.split.hash != other.metrics.split.hash:
        return []
    score = row.measure.test
    other_scores = {(run.split, run.seed): run.score(score) for run in other.runs}
    differences = []
    for run in row.runs:
        ours = run.score(score)
        theirs = other_scores.get((run.split, run.seed))
        if ours is not None and theirs is not None:
            differences.append(Observation(run.split, ours - theirs))
    return differences


def paired_test(row: Row, other: Row) -> TTest | None:
    return t_test(paired_differences(row, other))


def direction(measure: Measure, difference: float) -> str:
    return "better" if measure.merit(difference) > 0 else "worse"


def comparison_table(ranked: Sequence[Row]) -> Table:
    lines = []
    for best, *others in grouped(ranked, lambda row: (row.ranking_group, row.metrics.data.hash)).values():
        if best.validation.mean is not None:
            lines += [_line(best, other) for other in others]
    titles = measure_titles(ranked)
    notes = [
        f"The best is chosen on validation {titles}. A difference is in test {titles}, paired by split and seed,",
        "with a 95% t interval for that one comparison. On one split, it speaks of that split only.",
    ]
    return Table(lines, notes, headings=HEADINGS)


def _line(best: Row, other: Row) -> dict[str, Any]:
    differences = paired_differences(best, other)
    line: dict[str, Any] = {"dataset": best.dataset, "best": best.name, "other": other.name, "pairs": len(differences)}
    test = t_test(differences)
    if test is None:
        same_splits = best.metrics.split.hash == other.metrics.split.hash
        verdict = "too few shared seeds" if same_splits else "not comparable: other splits"
        return line | {"difference": None, "low": None, "high": None, "verdict": verdict}
    return line | {
        "difference": score_cell(best.measure, test.mean),
        "low": score_cell(best.measure, test.mean - test.margin),
        "high": score_cell(best.measure, test.mean + test.margin),
        "verdict": f"best is {direction(best.measure, test.mean)}" if test.is_clear else TIE,
    }
