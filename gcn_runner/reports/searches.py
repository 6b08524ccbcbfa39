"""What a table has to say of the searches behind its scores."""

from collections.abc import Callable, Sequence

from gcn_runner.reports.rows import Row
from gcn_runner.results.metrics import Metrics

NOTES: dict[str, Callable[[Metrics], bool]] = {
    "An ensemble of several models, and no single one": lambda metrics: metrics.is_ensemble,
    "A search for each split, blind to its test set": lambda metrics: metrics.searched_each_split,
    "One search for all splits, which may have validated on what another split tests": (
        lambda metrics: metrics.tuning is not None and metrics.split.count > 1 and not metrics.searched_each_split
    ),
}


def search_notes(rows: Sequence[Row]) -> list[str]:
    notes = []
    for phrase, holds_for in NOTES.items():
        marked = [row for row in rows if holds_for(row.metrics)]
        if marked:
            notes.append(f"{phrase}: {', '.join(_names(marked, rows))}.")
    return notes


def _names(marked: Sequence[Row], rows: Sequence[Row]) -> list[str]:
    """A model's name stands for all its rows, if all are marked."""
    models_of_others = {row.model for row in rows if row not in marked}
    names = set()
    for row in marked:
        names.add(f"{row.name} on {row.dataset}" if row.model in models_of_others else row.model)
    return sorted(names)
