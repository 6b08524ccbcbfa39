"""`against=MODEL`: tests each contender on a benchmark against one reference, with Holm's correction."""

from dataclasses import dataclass
from typing import Any

from gcn_runner.reports.comparison import TIE, direction, paired_test
from gcn_runner.reports.grid import Column
from gcn_runner.reports.rows import Row, grouped
from gcn_runner.reports.table import Number
from gcn_runner.results.statistics import LEVEL, holm

REFERENCE = "reference"
UNTESTED = "untested"
SMALLEST_P_SHOWN = 0.001
# How a note introduces the contenders that have each verdict.
PHRASES = {"better": "Better", "worse": "Worse", TIE: "No clear difference", UNTESTED: "Too few shared runs to test"}


@dataclass(frozen=True)
class Contrast:
    """How a contender fares against the reference. `difference` is its mean test score minus the reference's."""

    verdict: str | None = None
    difference: float | None = None
    p_value: float | None = None
    corrected_p_value: float | None = None

    @property
    def is_significant(self) -> bool:
        return self.verdict in ("better", "worse")

    def cells(self) -> dict[str, Any]:
        return {
            "p_holm": _p_cell(self.corrected_p_value),
            "p": self.p_value,
            "difference": self.difference,
            "verdict": self.verdict,
        }


def answers_to(name: str, contender: str, row: Row) -> bool:
    return name in (contender, row.model)


def contrasts_with(name: str, column: Column) -> dict[str, Contrast]:
    """By contender. If `name` is a model with several variants, its best on validation is the reference."""
    candidates = [contender for contender, row in column.items() if answers_to(name, contender, row)]
    if not candidates:
        return {}
    reference = name if name in column else candidates[0]  # a column is in the order of the ranking
    contrasts = {reference: Contrast(REFERENCE)}
    tests = {}
    for contender, row in column.items():
        if contender == reference:
            continue
        if test := paired_test(row, column[reference]):
            tests[contender] = test
        else:
            contrasts[contender] = Contrast(UNTESTED)

    corrected = holm({contender: test.p_value for contender, test in tests.items()})
    for contender, test in tests.items():
        verdict = direction(column[contender].measure, test.mean) if corrected[contender] < LEVEL else TIE
        contrasts[contender] = Contrast(verdict, test.mean, test.p_value, corrected[contender])
    return contrasts


def method_note(name: str) -> str:
    return (
        f"The best mean is bold. ≠ marks those that differ from {name} at 5%, by a two-sided t test paired by split "
        "and seed. The p-values have Holm's correction for the tests in their column."
    )


def column_note(title: str, name: str, contrasts: dict[str, Contrast]) -> str:
    if not contrasts:
        return f"{title}: {name} has no score, so nothing is tested."
    by_verdict = grouped(sorted(contrasts), lambda contender: contrasts[contender].verdict)
    (reference,) = by_verdict[REFERENCE]
    sentences = [f"{title}, against {reference}."]
    for verdict, phrase in PHRASES.items():
        if verdict in by_verdict:
            sentences.append(f"{phrase}: {', '.join(by_verdict[verdict])}.")
    return " ".join(sentences)


def _p_cell(p_value: float | None) -> Number | None:
    if p_value is None:
        return None
    if p_value < SMALLEST_P_SHOWN:
        return Number(p_value, f"< {SMALLEST_P_SHOWN}")
    return Number(p_value, f"{p_value:.3f}")
