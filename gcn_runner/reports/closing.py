"""What the user is told at the end of a run."""

import textwrap
from typing import Any

import numpy as np

from gcn_runner.data.wording import counted
from gcn_runner.reports.cautions import is_users_data
from gcn_runner.reports.scores import spread_text
from gcn_runner.reports.table import Number, Table
from gcn_runner.results.finished import FinishedTraining
from gcn_runner.results.metrics import Metrics
from gcn_runner.results.statistics import Spread
from gcn_runner.spectral.learned import NUMBERS

MOST_LABELS_SHOWN = 20
INDENT = "  "


def closing_text(finished: FinishedTraining) -> str:
    metrics = finished.metrics
    if metrics.all_diverged:
        return f"{_title(metrics)}: no score, because training diverged"
    findings = finished.findings
    lines = [
        f"{_title(metrics)}: {_main_score(metrics)}",
        INDENT + ", ".join([*_other_scores(metrics), *findings.yardsticks]),
    ]
    if metrics.is_ensemble:
        lines.append(f"{INDENT}the best single model alone: {_scores_of_best_single(metrics)}")
    if learned := _learned_arguments(metrics):
        lines.append(f"{INDENT}learned {', '.join(learned)}")
    if tried := [run.smoothing for run in metrics.runs if run.smoothing]:
        kept = sum(any(strengths.values()) for strengths in tried)
        lines.append(f"{INDENT}Correct and Smooth gained on validation in {kept} of {counted(len(tried), 'run')}")
    if is_users_data(finished.settings) and 0 < len(findings.rows) <= MOST_LABELS_SHOWN:
        by_label = Table([_with_percentages(row) for row in findings.rows])
        lines.append(textwrap.indent(by_label.text(), INDENT))
    lines.append(f"Trained in {metrics.seconds.train:.1f} s on {metrics.device}.")
    return "\n".join(lines)


def _title(metrics: Metrics) -> str:
    title = metrics.model
    if metrics.is_ensemble:
        title += ", an ensemble,"
    elif metrics.K is not None and not metrics.searched_each_split:
        title += f" K={metrics.K}"
    title += f" on {metrics.dataset}"
    if metrics.rank is not None:
        title += f", approximate (the {metrics.rank} lowest frequencies)"
    if metrics.fit is not None:
        title += f", approximate (fitted at order {metrics.fit.order}, error {metrics.fit.error:.2g})"
    return f"{title}, {counted(len(metrics.runs), 'run')}"


def _main_score(metrics: Metrics) -> str:
    measure = metrics.default_measure
    test = metrics.spread(measure.test)
    text = f"test {measure.title} {spread_text(measure, test)}"
    if len(metrics.runs) > 2 and test.median is not None:
        text += f" (median {measure.text(test.median)})"
    return text


def _other_scores(metrics: Metrics) -> list[str]:
    """The main measure on validation, the others on test, and on validation the one that ranks the run."""
    main, *others = metrics.measures
    scores = [("validation", main, main.val)]
    scores += [("test", measure, measure.test) for measure in others]
    if metrics.ranked_by != main:
        scores.append(("validation", metrics.ranked_by, metrics.ranked_by.val))

    phrases = []
    for part, measure, score in scores:
        spread = metrics.spread(score)
        if spread.mean is not None:
            phrases.append(f"{part} {measure.title} {spread_text(measure, spread)}")
    return phrases


def _scores_of_best_single(metrics: Metrics) -> str:
    assert metrics.best_single is not None
    phrases = []
    for measure in dict.fromkeys([metrics.default_measure, metrics.ranked_by]):
        spread = Spread(**metrics.best_single[measure.test])
        phrases.append(f"test {measure.title} {spread_text(measure, spread)}")
    return ", ".join(phrases)


def _learned_arguments(metrics: Metrics) -> list[str]:
    """The mean ± deviation of each of the filter's arguments that is one number."""
    runs = [run.learned for run in metrics.runs if run.learned and None not in run.learned.values()]
    if not runs:
        return []
    phrases = []
    for name in runs[0]:
        values = np.array([learned[name] for learned in runs])
        if name == NUMBERS or values.ndim > 1:
            continue
        deviation = f" ± {values.std(ddof=1):.2g}" if len(values) > 1 else ""
        phrases.append(f"{name} = {values.mean():.3g}{deviation}")
    return phrases


def _with_percentages(row: dict[str, Any]) -> dict[str, Any]:
    """In a target's findings, a float is a share."""
    shares = {key: Number(value, f"{value:.1%}") for key, value in row.items() if isinstance(value, float)}
    return row | shares
