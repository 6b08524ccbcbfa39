"""Writes the tables and figures of a set of finished and failed jobs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gcn_runner.reports import experiments
from gcn_runner.reports.summary import StoredResult, rank, summary_table
from gcn_runner.results.sweeps import Ticket

OF_ROWS = {
    "table2": experiments.table2,
    "table3": experiments.table3,
    "depth": experiments.depth,
    "filters": experiments.filters,
}
OF_TASKS = {
    "describe": ("table1", experiments.table1),
    "timing": ("scaling", experiments.scaling),
    "karate": ("karate", experiments.karate),
    "spectrum": ("spectra", experiments.spectra),
}


def present(
    folder: Path,
    task: str,
    experiment: str | None,
    jobs: Sequence[StoredResult],
    failures: Sequence[Ticket],
    swept: Sequence[str],
) -> tuple[str, list[str]]:
    """Returns the table to show, and a line for each failure."""
    from gcn_runner.reports.plots import paper, sweeps

    rows = rank(jobs if task == "train" else [], failures, swept)
    problems = [f"{row.labels['dataset']} {row.name} failed: {row.cause}" for row in rows if row.cause]
    summary = table = summary_table(rows)
    finished = [row for row in rows if not row.cause]
    if finished:
        sweeps.plot_ranking(folder / "summary.png", finished)
        if experiment in OF_ROWS:
            table = OF_ROWS[experiment](finished)
            replace(table, notes=[*table.notes, *problems]).write(folder / experiment)
        if experiment == "depth":
            paper.plot_depth(folder / "depth.png", table.rows)
    elif task != "train" and jobs:
        name, tabulate = OF_TASKS[task]
        summary = table = tabulate(jobs)
        replace(table, notes=[*table.notes, *problems]).write(folder / name)
        if task == "timing":
            paper.plot_scaling(folder / "scaling.png", table.rows)
        if task == "karate":
            paper.plot_karate(folder, jobs[0].result)
    replace(summary, notes=[*summary.notes, *problems]).write(folder / "summary")
    return table.text(), problems
