"""Writes the tables and figures of a set of finished and failed jobs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gcn_runner.reports import experiments, records
from gcn_runner.reports.labels import ALWAYS
from gcn_runner.reports.study import study_table
from gcn_runner.reports.summary import StoredResult, rank, summary_table
from gcn_runner.reports.table import Table
from gcn_runner.results.sweeps import Ticket

OF_ROWS = {
    "table2": experiments.table2,
    "table3": experiments.table3,
    "depth": experiments.depth,
    "filters": experiments.filters,
} | {name: preset.table for name, preset in records.PRESETS.items()}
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
    finished, shown = [row for row in rows if not row.cause], []

    def write(table: Table, name: str) -> None:
        replace(table, notes=[*table.notes, *problems]).write(folder / name)

    if task != "train" and jobs:
        name, tabulate = OF_TASKS[task]
        summary = table = tabulate(jobs)
        write(table, name)
        if task == "timing":
            paper.plot_scaling(folder / "scaling.png", table.rows)
        if task == "karate":
            paper.plot_karate(folder, jobs[0].result)
    write(summary, "summary")
    if finished:
        if experiment in OF_ROWS:
            write(table := OF_ROWS[experiment](finished), experiment)
        if (study := study_table(rows)).rows:
            study.write(folder / "table")
            if experiment not in OF_ROWS and all(len({row.labels[key] for row in finished}) > 1 for key in ALWAYS[:2]):
                shown.append(study.text())
        if experiment == "depth":
            paper.plot_depth(folder / "depth.png", table.rows)
        sweeps.plot_ranking(folder / "summary.png", finished)
        sweeps.plot_numbers(folder, finished)
    return "\n\n".join([table.text(), *shown]), problems
