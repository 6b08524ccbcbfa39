"""Notes on the ways in which the cells of a study were not treated alike."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gcn_runner.data.wording import counted
from gcn_runner.reports.grid import Column
from gcn_runner.reports.rows import Row, grouped


class Cell(NamedTuple):
    contender: str
    title: str
    row: Row


def _protocol(row: Row) -> str:
    """How long it trained, and which weights were tested. Rates and penalties count as the model's own."""
    train = row.metrics.settings["train"]
    stop = train.get("stop")
    epochs_waited = train.get(stop, "")  # `window` and `patience` name both a rule and its length
    rule = "no stopping" if stop == "none" else f"stop={stop} {epochs_waited}".strip()
    return f"{train['name']}, {train.get('epochs')} epochs, {rule}"


def _split(row: Row) -> str:
    return counted(row.metrics.split.count, f"{row.metrics.split.name} split")


def _runs(row: Row) -> str:
    return str(row.scored)


def _budget(row: Row) -> str:
    tuning = row.metrics.tuning
    if tuning is None:
        return "no search"
    if tuning.capped:
        return f"{tuning.trials} of {tuning.budget} trials, cut short by tune.minutes"
    return f"{tuning.trials} trials"


ASPECTS: dict[str, Callable[[Row], str]] = {
    "protocol": _protocol,
    "split": _split,
    "runs": _runs,
    "tuning budget": _budget,
}


def unequal_treatment(columns: dict[str, Column]) -> list[str]:
    cells = []
    for title, column in columns.items():
        cells += [Cell(contender, title, row) for contender, row in column.items()]

    notes = []
    for aspect, describe in ASPECTS.items():
        treatments = _treatments(cells, describe)
        if len(treatments) > 1:
            notes.append(f"Cells differ in {aspect}: {'; '.join(treatments)}.")
    for title, column in columns.items():
        if len({row.metrics.split.hash for row in column.values()}) > 1:
            notes.append(f"{title}: the models differ in the nodes of their splits.")
        if len({row.metrics.data.hash for row in column.values()}) > 1:
            notes.append(f"{title}: the models differ in the graph or its features.")
    return notes


def _treatments(cells: Sequence[Cell], describe: Callable[[Row], str]) -> list[str]:
    """Each description, with the cells that it fits."""
    groups = grouped(cells, lambda cell: describe(cell.row))
    return [f"{description} ({_briefly(groups[description], cells)})" for description in sorted(groups)]


def _briefly(some: Sequence[Cell], cells: Sequence[Cell]) -> str:
    """Names some of the cells, as whole lines or whole columns of the table where it can."""
    others = [cell for cell in cells if cell not in some]
    contenders = {cell.contender for cell in some}
    if not any(cell.contender in contenders for cell in others):
        return ", ".join(sorted(contenders))
    titles = {cell.title for cell in some}
    if not any(cell.title in titles for cell in others):
        return ", ".join(sorted(titles))
    return ", ".join(sorted(f"{cell.contender} on {cell.title}" for cell in some))
