"""A paper's table: a row for each model, and a column for each benchmark."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from gcn_runner.reports.comparison import TIE, paired
from gcn_runner.reports.grid import benchmarks, by_model, chosen, grouped
from gcn_runner.reports.summary import Row
from gcn_runner.reports.table import Rank, Score, Table

Column = dict[str, Row]  # each model's chosen configuration

MODEL, RANK = "model", "mean_rank"
NOTES = (
    "Test accuracy, or the measure named, in percent: the mean ± deviation over the runs of each model's best "
    "configuration on validation.",
    "The best mean is bold. ≈ marks those that a paired t test cannot tell from it (95%, paired by split and seed).",
)
DETAILS = ("std", "runs", "mark", "configuration")


def study_table(ranked: Sequence[Row]) -> Table:
    """It has no rows if no configuration can be chosen."""
    finished = [row for row in ranked if not row.cause]
    columns = {
        f"{title} (data set)" if title in (MODEL, RANK) else title: column
        for title, rows in benchmarks(finished).items()
        if (column := {model: row for model, own in by_model(rows).items() if (row := chosen(own))})
    }
    models = sorted({model for column in columns.values() for model in column})
    full = [column for column in columns.values() if len(column) == len(models)]
    marks = {title: _marks(column) for title, column in columns.items()}
    lines = []
    for model in models:
        line: dict[str, Any] = {MODEL: model}
        for title, column in columns.items():
            line |= _cells(title, column.get(model), marks[title].get(model))
        lines.append(line | {RANK: Rank(np.mean([_rank(model, column) for column in full])) if full else None})

    notes = [*NOTES, *_differences(columns)]
    for title, own in marks.items():
        if untested := sorted(model for model, mark in own.items() if mark == "untested"):
            notes.append(f"{title}: too few runs shared with the best to test {', '.join(untested)}.")
    if len(full) < len(columns):
        notes.append("The mean rank counts only the columns in which every model has a score.")
    if failed := sorted({f"{row.labels['model']} on {row.labels['dataset']}" for row in ranked if row.cause}):
        notes.append(f"Some or all jobs failed, and are left out, for {', '.join(failed)}.")
    details = [f"{title}_{detail}" for title in columns for detail in DETAILS]
    return Table(sorted(lines, key=lambda line: line[RANK] or 0), notes, details, booktabs=True)


def _test(row: Row) -> float:
    """Rounded, so that equal means are equal in whatever order they were summed."""
    return round(row.test or 0, 12)


def _marks(column: Column) -> dict[str, str]:
    best = max(column.values(), key=_test)

    def mark(row: Row) -> str:
        if _test(row) == _test(best):
            return "best"
        outcome = paired(best, row)
        return "untested" if outcome["difference"] is None else "tied" if outcome["verdict"] == TIE else ""

    return {model: mark(row) for model, row in column.items()}


def _cells(title: str, row: Row | None, mark: str | None) -> dict[str, Any]:
    keys = [title, *(f"{title}_{detail}" for detail in DETAILS)]
    if row is None:
        return dict.fromkeys(keys)
    std = row.score(row.measure.test, "std")
    score = Score(row.test or 0, std, before="≈ " * (mark == "tied"), bold=mark == "best")
    return dict(zip(keys, [score, std, row.scored, mark, row.name], strict=True))


def _rank(model: str, column: Column) -> float:
    """1 is the best, and equals share the mean of their places."""
    own, scores = _test(column[model]), [_test(row) for row in column.values()]
    return sum(score > own for score in scores) + (scores.count(own) + 1) / 2


def _protocol(row: Row) -> str:
    """How long it trained, and which weights were tested. Rates and penalties count as the model's own."""
    train = row.first["settings"]["train"]
    stop = train.get("stop")
    rule = "no stopping" if stop == "none" else f"stop={stop} {train.get(stop, '')}".strip()
    return f"{train['name']}, {train.get('epochs')} epochs, {rule}"


def _split(row: Row) -> str:
    split = row.first["split"]
    return f"{split['count']} {split['name']} split{'s' * (split['count'] > 1)}"


def _budget(row: Row) -> str:
    if not (tuning := row.first.get("tuning")):
        return "no search"
    if tuning.get("capped"):
        return f"{tuning['trials']} of {tuning.get('budget')} trials, cut short by tune.minutes"
    return f"{tuning['trials']} trials"


def _differences(columns: dict[str, Column]) -> Iterator[str]:
    """A note for each way in which the cells were not treated alike."""
    aspects: dict[str, Callable[[Row], str]] = {
        "protocol": _protocol,
        "split": _split,
        "runs": lambda row: str(row.scored),
        "tuning budget": _budget,
    }
    for aspect, describe in aspects.items():
        groups = grouped((row for column in columns.values() for row in column.values()), describe)
        if len(groups) > 1:
            parts = [f"{text} ({_cells_text(rows, columns)})" for text, rows in sorted(groups.items())]
            yield f"Cells differ in {aspect}: {'; '.join(parts)}."
    for title, column in columns.items():
        for key, what in (("split", "the nodes of their splits"), ("data", "the graph or its features")):
            if len({row.first[key]["hash"] for row in column.values()}) > 1:
                yield f"{title}: the models differ in {what}."


def _cells_text(rows: Sequence[Row], columns: dict[str, Column]) -> str:
    """Names some cells briefly: whole rows or whole columns of the table where it can."""
    cells = {(model, title): row in rows for title, column in columns.items() for model, row in column.items()}
    own = sorted(cell for cell, inside in cells.items() if inside)
    for side in (0, 1):
        names = dict.fromkeys(cell[side] for cell in own)
        if all(inside for cell, inside in cells.items() if cell[side] in names):
            return ", ".join(names)
    return ", ".join(f"{model} on {title}" for model, title in own)
