"""Writes the tables and figures of a set of finished and failed jobs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from gcn_runner.reports import autoencoders, defferrard, experiments, task_tables
from gcn_runner.reports.records import PRESETS
from gcn_runner.reports.rows import Ranking, Row, TrainedJob, rank
from gcn_runner.reports.searches import search_notes
from gcn_runner.reports.study import study_table, unknown_reference
from gcn_runner.reports.summary import summary_table
from gcn_runner.reports.table import Table
from gcn_runner.results.sweeps import Ticket

# The experiments that have a table of their own, which is named after them.
EXPERIMENT_TABLES: dict[str | None, Callable[[Sequence[Row]], Table]] = {
    "table2": experiments.table2,
    "table3": experiments.table3,
    "depth": experiments.depth,
    "filters": experiments.filters,
    autoencoders.NAME: autoencoders.table,
    defferrard.NAME: defferrard.table,
    **{name: preset.table for name, preset in PRESETS.items()},
}


@dataclass(frozen=True, eq=False)
class Presentation:
    """Some jobs of one task, and how they were asked for.

    Attributes:
        results: Those of the finished jobs, by their folders. Each is the record of this `task`.
        failed: The tickets of the others.
        swept: The keys that had several values.
        against: The model that the others are tested against, if any.
    """

    task: str
    results: Mapping[Path, Any]
    failed: Sequence[Ticket] = ()
    swept: Sequence[str] = ()
    experiment: str | None = None
    against: str | None = None

    @cached_property
    def ranking(self) -> Ranking:
        """Only training is ranked, but any task has failures."""
        trained = []
        if self.task == "train":
            trained = [TrainedJob(folder, metrics) for folder, metrics in self.results.items()]
        return rank(trained, self.failed, self.swept)

    @cached_property
    def _failure_lines(self) -> list[str]:
        return [f"{failure.dataset} {failure.name} failed: {failure.cause}" for failure in self.ranking.failures]

    @cached_property
    def mistake(self) -> str | None:
        """What is wrong with `against`, if anything. The tables are then written without it."""
        if self.against is None or not self.ranking.rows:
            return None
        return unknown_reference(self.ranking, self.against)

    @property
    def problems(self) -> list[str]:
        return [*self._failure_lines, self.mistake] if self.mistake else self._failure_lines

    def write(self, folder: Path) -> str:
        """Returns the tables to show."""
        if self.task != "train" and self.results:
            return self._write_other_task(folder).text()
        shown = summary_table(self.ranking)
        self._write_table(shown, folder / "summary")
        rows = self.ranking.rows
        if not rows:
            return shown.text()

        if self.experiment in EXPERIMENT_TABLES:
            shown = EXPERIMENT_TABLES[self.experiment](rows)
            shown = replace(shown, notes=[*shown.notes, *search_notes(rows)])
            self._write_table(shown, folder / str(self.experiment))
        texts = [shown.text()]
        study = study_table(self.ranking, None if self.mistake else self.against)
        if study.rows:
            study.write(folder / "table")
            if self._shows_the_study():
                texts.append(study.text())
        self._draw(folder)
        return "\n\n".join(texts)

    def _write_table(self, table: Table, stem: Path) -> None:
        replace(table, notes=[*table.notes, *self._failure_lines]).write(stem)

    def _shows_the_study(self) -> bool:
        """With one model or one data set, the summary has said it all."""
        if self.against is not None:
            return True
        datasets = {row.dataset for row in self.ranking.rows}
        models = {row.model for row in self.ranking.rows}
        return self.experiment not in EXPERIMENT_TABLES and len(datasets) > 1 and len(models) > 1

    def _draw(self, folder: Path) -> None:
        from gcn_runner.reports.plots import paper, sweeps  # matplotlib is slow to load

        if self.experiment == "depth":
            paper.plot_depth(folder / "depth.png", self.ranking.rows)
        sweeps.plot_ranking(folder / "summary.png", self.ranking.rows)
        sweeps.plot_numbers(folder, self.ranking.rows)

    def _write_other_task(self, folder: Path) -> Table:
        """Its one table is its summary too."""
        from gcn_runner.reports.plots import paper

        results = list(self.results.values())
        if self.task == "describe":
            name = "table1"
            table = task_tables.table1(results)
        elif self.task == "timing":
            name = "scaling"
            table = task_tables.scaling(results)
            paper.plot_scaling(folder / "scaling.png", results)
        elif self.task == "karate":
            name = "karate"
            table = task_tables.karate(results)
            paper.plot_karate(folder, results[0])
        else:
            name = "spectra"
            table = task_tables.spectra(self.results)
        self._write_table(table, folder / name)
        self._write_table(table, folder / "summary")
        return table
