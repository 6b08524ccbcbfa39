"""The tables of `explain=`, for the terminal and as CSV files."""

import textwrap
from collections.abc import Sequence
from typing import Any

from gcn_runner.console import printable
from gcn_runner.reports.scores import scale_of
from gcn_runner.reports.table import Number, Table
from gcn_runner.results.explanations import Explanation, Importance
from gcn_runner.targets.measure import Measure

MOST_PRINTED = 5  # features, and neighbours, of one prediction
MOST_COLUMNS_PRINTED = 10
INDENT = "  "

Row = dict[str, Any]


def explanations_table(explanations: Sequence[Explanation]) -> Table:
    rows = []
    for explanation in explanations:
        subject = {"id": explanation.id, "output": explanation.heading, "prediction": explanation.prediction}
        rows += [subject | row for row in [*_feature_rows(explanation), *_neighbour_rows(explanation)]]
    return Table(rows)


def explanation_text(explanation: Explanation) -> str:
    opening = printable(
        f"{explanation.id}: {explanation.heading} is {number_text(explanation, explanation.prediction)}"
    )
    rows = _feature_rows(explanation)[:MOST_PRINTED] + _neighbour_rows(explanation)[:MOST_PRINTED]
    if not rows:
        return f"{opening}, and no single feature or neighbour moves it."
    return f"{opening}\n{textwrap.indent(Table(rows).text(), INDENT)}"


def number_text(explanation: Explanation, number: float, sign: str = "") -> str:
    return f"{number:{sign},.{explanation.decimals}f}"


def _feature_rows(explanation: Explanation) -> list[Row]:
    rows = []
    for feature in explanation.features:
        kind = "own feature" if feature.is_own else "neighbours' feature"
        rows.append(_row(explanation, kind, feature.column, feature.cell, feature.effect))
    return rows


def _neighbour_rows(explanation: Explanation) -> list[Row]:
    """A neighbour's value is its own prediction."""
    rows = []
    for neighbour in explanation.neighbours:
        if neighbour.effect is not None and round(neighbour.effect, explanation.decimals):
            kind = "neighbour" if neighbour.parent is None else "second neighbour"
            value = f"{neighbour.prediction:.{explanation.decimals}f}"
            rows.append(_row(explanation, kind, neighbour.id, value, neighbour.effect))
    return sorted(rows, key=lambda row: abs(row["effect"]), reverse=True)


def _row(explanation: Explanation, kind: str, name: str, value: str, effect: float) -> Row:
    return {"kind": kind, "name": name, "value": value, "effect": Number(effect, number_text(explanation, effect, "+"))}


def importance_table(importance: Importance, measure: Measure) -> Table:
    rows = [{"column": column, "loss": loss, measure.field: score} for column, loss, score in importance.costs]
    return Table(rows)


def score_cost_title(measure: Measure) -> str:
    return f"{measure.title} (points)" if measure.percent else measure.title


def importance_text(importance: Importance, measure: Measure) -> str:
    if not importance.has_costs:
        return f"Shuffling a column changes nothing on the {importance.items}."
    rows = []
    for cost in importance.costs[:MOST_COLUMNS_PRINTED]:
        score = None if cost.score is None else Number(cost.score, _score_cost_text(measure, cost.score))
        rows.append(
            {"column": cost.column, "loss": Number(cost.loss, f"{cost.loss:.4f}"), score_cost_title(measure): score}
        )
    lines = [f"What shuffling a column costs, on the {importance.items}:", textwrap.indent(Table(rows).text(), INDENT)]
    if len(importance.costs) < importance.columns:
        lines.append(
            f"{INDENT}The {importance.columns:,} columns were shuffled in groups, "
            f"and the {len(importance.costs)} from the costliest groups one by one."
        )
    return "\n".join(lines)


def _score_cost_text(measure: Measure, cost: float) -> str:
    return f"{scale_of(measure) * cost:.1f}" if measure.percent else f"{cost:.4f}"
