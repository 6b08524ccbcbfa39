"""The MNIST table of Defferrard, Bresson and Vandergheynst, NeurIPS 2016 (arXiv 1606.09375), beside ours."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from gcn_runner.reports.experiments import Line, departures
from gcn_runner.reports.rows import Row
from gcn_runner.reports.table import Number, Table

NAME = "defferrard"


class Cell(NamedTuple):
    model: str
    filter: str
    random_graph: bool = False


class Figures(NamedTuple):
    """The published test accuracy in percent, and roughly how many minutes one core takes to train ours."""

    published: float
    minutes: int


CELLS = {
    Cell("gc10", "nonparam"): Figures(95.75, 14),
    Cell("gc10", "spline"): Figures(97.26, 14),
    Cell("gc10", "chebyshev"): Figures(97.48, 6),
    Cell("chebnet", "nonparam"): Figures(96.28, 60),
    Cell("chebnet", "spline"): Figures(97.15, 60),
    Cell("chebnet", "chebyshev"): Figures(99.14, 27),
    Cell("chebnet", "chebyshev", random_graph=True): Figures(95.39, 27),
}
ARCHITECTURES = {"gc10": "GC10", "chebnet": "GC32-P4-GC64-P4-FC512"}
FILTERS = {"nonparam": "Non-Param", "spline": "Spline", "chebyshev": "Chebyshev"}
EPOCHS = 20
MEASURE = "acc"
SOURCE = "Test accuracy in percent. Published figures are from Defferrard, Bresson and Vandergheynst (2016)."

Job = Mapping[str, str]  # the text of each value that its words set


def is_wanted(job: Job) -> bool:
    """The paper tries a random graph with one model only."""
    cell = _cell_of_job(job)
    return cell in CELLS or not cell.random_graph


def forecast(jobs: Sequence[Job], runs: int) -> str:
    """What to say before starting."""
    minutes = runs * sum(_minutes(job) for job in jobs)
    return (
        f"This will take about {max(1, round(minutes)):,} minutes on one core, and less on more. "
        "Add model=gc10 for the quick row alone. Ctrl-C keeps the runs that have finished."
    )


def _minutes(job: Job) -> float:
    """A job that is no cell counts as the slowest one."""
    slowest = max(CELLS.values(), key=attrgetter("minutes"))
    minutes = CELLS.get(_cell_of_job(job), slowest).minutes
    typed_epochs = job.get("train.epochs", "")
    if typed_epochs.isdecimal():
        return minutes * int(typed_epochs) / EPOCHS
    return minutes


def _cell_of_job(job: Job) -> Cell:
    random_graph = job.get("dataset.random_graph", "").lower() == "true"
    return Cell(job.get("model", ""), job.get("model.filter", ""), random_graph)


def _cell_of_row(row: Row) -> Cell:
    settings = row.metrics.settings
    return Cell(row.model, settings["model"]["filter"], settings["dataset"].get("random_graph", False))


def table(rows: Sequence[Row]) -> Table:
    """A line for each run, and one with no figure of ours for each cell that was not run."""
    rows_by_cell: dict[Cell, list[Row]] = {cell: [] for cell in CELLS}
    for row in rows:
        rows_by_cell.setdefault(_cell_of_row(row), []).append(row)
    lines = []
    for cell, rows_of_cell in rows_by_cell.items():
        lines += [_line(cell, row) for row in rows_of_cell]
        if not rows_of_cell:
            lines.append(_line(cell, None))
    changes = departures(rows, swept=("model.filter",))
    return Table(lines, [*changes, SOURCE])


def _line(cell: Cell, row: Row | None) -> Line:
    line: Line = {
        "architecture": ARCHITECTURES.get(cell.model, cell.model),
        "graph": "random" if cell.random_graph else "grid",
        "filter": FILTERS.get(cell.filter, cell.filter),
        "runs": 0,
        "ours": None,
        "published": _percent(CELLS[cell].published / 100) if cell in CELLS else None,
    }
    if row is None:
        return line
    measure = row.metrics.default_measure
    mean = row.spread(measure.test).mean
    line["runs"] = len(row.runs)
    if mean is not None and measure.key == MEASURE:
        line["ours"] = _percent(mean)
    return line


def _percent(share: float) -> Number:
    """With the paper's two decimals."""
    return Number(round(share, 4), f"{100 * share:.2f}")
